/** Carries typed arrays into the heap and back, checking them on the way in. */
import { runningEngine } from '../engine/start';
import type { Builder } from '../graph/builder';
import { refuse } from '../graph/errors';
import type { DType, Value } from '../graph/types';
import { checkedSize, MAX_RANK, viewOf } from '../graph/value';
import { shown } from '../ops/common/shown';
import type { Int4Array, NdArray, TypedArray } from './types';

type TypedArrayClass<Data> = new (buffer: ArrayBufferLike) => Data;

/** Such as `Float32Array`; also for a subclass, and for an array of another realm. */
export function classNameOf(x: NdArray): string {
  const data: unknown = (x as Partial<NdArray> | null)?.data;
  if (!ArrayBuffer.isView(data) || !('length' in data) || !Array.isArray(x.shape)) {
    refuse('an array must be {data, shape}, with a typed array and a list of sizes');
  }
  expectList(x.shape, 'shape');
  return x.data[Symbol.toStringTag];
}

function classOf<Data extends TypedArray>(x: NdArray<Data>): TypedArrayClass<Data> {
  return Reflect.get(globalThis, classNameOf(x)) as TypedArrayClass<Data>;
}

export function expectClass(x: NdArray, ...allowed: string[]): void {
  const name = classNameOf(x);
  if (!allowed.includes(name)) refuse(`data must be ${allowed.join(' or ')}, not ${name}`);
}

export function expectSameClass(a: NdArray, b: NdArray): void {
  const [left, right] = [classNameOf(a), classNameOf(b)];
  if (left !== right) refuse(`the element types differ: ${left} and ${right}`);
}

export function expectList(list: readonly number[], name: string): readonly number[] {
  const given: unknown = list;
  if (!Array.isArray(given)) refuse(`${name} must be a list, not ${shown(given)}`);
  if (!given.every((item) => typeof item === 'number'))
    refuse(`${name} must hold numbers, not ${shown(given)}`);
  return list;
}

export const isInt4 = (x: NdArray): boolean => (x as Partial<Int4Array> | null)?.dtype === 'int4';

/** A copy of the data's bytes in the heap, as a flat value of dtype uint8. */
function upload(graph: Builder, x: NdArray, elementsPerItem: number): Value {
  const { data, shape } = x;
  const length = Math.ceil(checkedSize(shape, 'uint8') / elementsPerItem);
  if (data.length !== length) {
    refuse(`shape [${shape.join()}] needs data of length ${length}, not ${data.length}`);
  }
  // A detached buffer, whose arrays are empty, cannot be viewed.
  const bytes = length === 0 ? [] : new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return graph.fromElements([bytes.length], 'uint8', bytes);
}

/** Elements of any type ride as bytes, with one more axis for the bytes of each. */
export function asBytes(graph: Builder, x: NdArray): Value {
  classNameOf(x);
  if (isInt4(x)) refuse('only slice takes int4');
  const bytes = upload(graph, x, 1);
  if (x.shape.length === MAX_RANK) refuse(`rank ${MAX_RANK} is above the limit of ${MAX_RANK - 1}`);
  return viewOf(bytes, 0, [...x.shape, x.data.BYTES_PER_ELEMENT]);
}

export function asPackedInt4(graph: Builder, x: NdArray): Value {
  expectClass(x, 'Uint8Array');
  return upload(graph, x, 2);
}

export function asNumbers(graph: Builder, x: NdArray, dtype: DType): Value {
  expectClass(x, dtype === 'int32' ? 'Int32Array' : 'Float32Array');
  const bytes = asBytes(graph, x);
  if (dtype !== 'complex64') return viewOf(bytes, 0, [...x.shape], dtype);
  if (x.shape.length < 2 || x.shape[x.shape.length - 1] !== 2) {
    refuse(`a complex array must have shape [..., length, 2], not [${x.shape.join()}]`);
  }
  return viewOf(bytes, 0, x.shape.slice(0, -1), dtype);
}

/** Runs `body` as the function `name`, and copies its result out. Leaves nothing in the heap. */
export function call(name: string, body: (graph: Builder) => Value): NdArray {
  const engine = runningEngine();
  if (engine === undefined) throw new Error(`${name}: call \`await init()\` first`);
  const [result] = engine.graph.runKernel(name, false, () => body(engine.graph));
  try {
    const shape = result.dtype === 'complex64' ? [...result.shape, 2] : [...result.shape];
    return { data: engine.read(result), shape };
  } finally {
    engine.heap.release(result.storage);
  }
}

/** `call`, for a body that rearranges the bytes of `x`. */
export function callOnBytes<Data extends TypedArray>(
  name: string,
  x: NdArray<Data>,
  body: (graph: Builder, bytes: Value) => Value,
): NdArray<Data> {
  const { data, shape } = call(name, (graph) => body(graph, asBytes(graph, x)));
  return { data: new (classOf(x))(data.buffer), shape: shape.slice(0, -1) };
}
