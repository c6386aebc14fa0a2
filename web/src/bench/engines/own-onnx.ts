// A visitor's ONNX file on ONNX Runtime's API, with made-up inputs of any numeric type.
import type * as Ort from 'onnxruntime-web';
import { noise } from '../workloads/inputs.ts';
import { sizeOf, type MadeUpFeed, type OwnOnnxWorkload } from '../workloads/workload.ts';
import { timed, type Prepared } from './engine.ts';
import type { Runtime } from '../../shared/chosen-runtime.ts';

/** float16 is given as its bits, which a browser without Float16Array needs. */
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
};

export const canMakeUp = (type: string): boolean => Object.hasOwn(ARRAYS, type);

/** Bytes are pixels or quantised values. For wider integers, 0 and 1 are valid as any kind of id. */
const NOISE_RANGES: Record<string, number[]> = { uint8: [0, 255], int8: [-128, 127] };

function halfBits(value: number): number {
  const exponent = Math.max(Math.floor(Math.log2(Math.abs(value))), -14);
  const bits = 1024 * (exponent + 14) + Math.round(Math.abs(value) * 2 ** (10 - exponent));
  return (value < 0 ? 0x8000 : 0) | Math.min(bits, 0x7c00);
}

function halfValue(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}

function tensorOf({ Tensor }: Runtime, { type, shape, values }: MadeUpFeed, seed: number) {
  const data = new ARRAYS[type as keyof typeof ARRAYS](sizeOf(shape));
  const source = values ?? noise(data.length, seed);
  const [lowest, highest] = NOISE_RANGES[type] ?? [0, 1];
  const isScaled = !values && !type.startsWith('float');
  const stored = type === 'float16' ? halfBits : type.endsWith('int64') ? BigInt : Number;
  for (let i = 0; i < data.length; i++) {
    const value = source[i % source.length];
    data[i] = stored(
      isScaled ? Math.round(lowest + ((value + 1) / 2) * (highest - lowest)) : value,
    );
  }
  return new Tensor(type as Ort.Tensor.Type, data, shape);
}

function valuesOf({ type, data }: Ort.Tensor): Float32Array {
  if (data instanceof Float32Array) return data;
  if (type === 'float16' && data instanceof Uint16Array) return Float32Array.from(data, halfValue);
  return Float32Array.from(data as ArrayLike<unknown>, Number);
}

export async function sessionOf(
  ort: Runtime,
  { file, externalData }: Pick<OwnOnnxWorkload, 'file' | 'externalData'>,
): Promise<Ort.InferenceSession> {
  // What it would log is also in the error that it throws.
  ort.env.logLevel = 'fatal';
  const bytes = new Uint8Array(await file.arrayBuffer());
  return ort.InferenceSession.create(bytes, { externalData, logSeverityLevel: 4 });
}

export async function prepareOwnOnnx(ort: Runtime, workload: OwnOnnxWorkload): Promise<Prepared> {
  const feeds = Object.fromEntries(
    workload.feeds.map((feed, i) => [feed.name, tensorOf(ort, feed, i)]),
  );
  const session = await sessionOf(ort, workload);
  async function answer(): Promise<Ort.Tensor[]> {
    const outputs = await session.run(feeds, { logSeverityLevel: 4 });
    return session.outputNames.map((name) => outputs[name]);
  }
  return {
    // ONNX Runtime copies every output out, so the clock runs until lanes has too.
    run: () => timed(async () => (await answer()).map(({ data }) => data)),
    outputs: async () => (await answer()).map(valuesOf),
    dispose: () => session.release(),
  };
}
