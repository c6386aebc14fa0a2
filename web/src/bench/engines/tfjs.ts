import * as tf from '@tensorflow/tfjs-core';
import { lanesInUse, startBackend, type BackendName } from '../../shared/backends.ts';
import { threadsInWords } from '../../shared/words.ts';
import { inputValues } from '../workloads/inputs.ts';
import type {
  AppWorkload,
  Input,
  Manner,
  OpWorkload,
  PixelsWorkload,
  Workload,
} from '../workloads/workload.ts';
import type { Engine, EngineOptions, Heap, Prepared } from './engine.ts';
import { overLengths } from './tfjs-lengths.ts';
import { inference, inManner } from './tfjs-tensors.ts';

function toTensor({ shape, dtype = 'float32' }: Input, values: Float32Array): tf.Tensor {
  if (dtype !== 'complex64')
    return tf.tensor(dtype === 'float32' ? values : Array.from(values), shape, dtype);
  const part = (offset: number) =>
    tf.tensor(
      values.filter((_, i) => i % 2 === offset),
      shape,
    );
  return tf.tidy(() => tf.complex(part(0), part(1)));
}

function prepareOp(workload: OpWorkload, inputs: tf.Tensor[], manner: Manner): Prepared {
  // As in a user's function, the weights are closed over, and the rest are arguments.
  const [weights, args] = [true, false].map((is) =>
    inputs.filter((_, i) => !!workload.inputs[i].weight === is),
  );
  const subject = inManner(
    (...given: tf.Tensor[]) => [workload.run(tf, ...given, ...weights)].flat(),
    manner,
  );
  if (workload.lengths) return overLengths(subject, args[0], workload.lengths);
  const compute = () => subject.target(...args);
  async function timeOnBackend(): Promise<number> {
    // The results outlive the clock: a backend that defers work skips what nobody can read.
    let results: tf.Tensor[] = [];
    const { kernelMs } = await tf.backend().time(() => void (results = compute()));
    for (const result of results) result.dispose();
    return kernelMs as number;
  }
  const read = { ...inference(compute, subject, manner), dispose: subject.dispose };
  return manner.readBack ? read : { ...read, run: timeOnBackend };
}

async function prepareOn(
  backend: BackendName,
  inputs: tf.Tensor[],
  workload: Exclude<Workload, PixelsWorkload | AppWorkload>,
  manner: Manner,
) {
  switch (workload.kind) {
    case 'op':
      return prepareOp(workload, inputs, manner);
    case 'model':
      return (await import('./tfjs-model.ts')).prepareModel(workload, inputs, manner);
    case 'tflite':
      return (await import('./tfjs-tflite.ts')).prepareTflite(backend, workload, inputs, manner);
    case 'decoder':
    case 'onnx':
    case 'own onnx':
      return (await import('./lanes-onnx.ts')).prepareOnLanes(backend, workload);
    case 'network':
      return (await import('./tfjs-network.ts')).prepareNetwork(workload, inputs, manner);
  }
}

async function prepare(
  backend: BackendName,
  workload: Workload,
  manner: Manner,
): Promise<Prepared> {
  if (workload.kind === 'pixels')
    return (await import('./tfjs-pixels.ts')).preparePixels(workload, manner);
  if (workload.kind === 'app') return (await import('./tfjs-app.ts')).prepareApp(workload, manner);
  const values = await inputValues(workload);
  const inputs = workload.inputs.map((input, i) => toTensor(input, values[i]));
  const prepared = await prepareOn(backend, inputs, workload, manner);
  return { ...prepared, dispose: () => (prepared.dispose?.(), tf.dispose(inputs)) };
}

function lanesHeap(): Heap {
  const memory = tf.memory() as unknown as Record<string, number>;
  const { heapBytes, heapBytesInUse, peakHeapBytesInUse } = memory;
  return { bytes: heapBytes, bytesInUse: heapBytesInUse, peakBytesInUse: peakHeapBytesInUse };
}

function wasmHeap(): Heap {
  const { wasm } = tf.backend() as unknown as { wasm: { HEAPU8: Uint8Array } };
  return { bytes: wasm.HEAPU8.length };
}

export async function start(name: BackendName, options: EngineOptions): Promise<Engine> {
  const begun = performance.now();
  const { binary, threads } = await startBackend(name, options);
  if (options.timesStart) tf.tidy(() => void tf.add([1, 2], [3, 4]).dataSync());
  const startMs = performance.now() - begun;
  const hasDot = lanesInUse?.getDiagnostics().quantized?.includes('8-bit');
  return {
    startMs,
    description: `${binary}, ${threadsInWords(threads)}${hasDot ? ', 8-bit dot product' : ''}`,
    prepare: (workload, manner) => prepare(name, workload, manner),
    heap: { lanes: lanesHeap, released: lanesHeap, wasm: wasmHeap, cpu: undefined }[name],
  };
}
