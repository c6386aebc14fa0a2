// From importing a runtime to the first result of a float .tflite file or an ONNX file, with no TensorFlow.js.
import { importOrt, siteUrl } from '../shared/site.ts';
import { timed } from './engines/engine.ts';
import { firstAnswer } from './engines/onnx-session.ts';
import { noise } from './workloads/inputs.ts';
import { sizeOf, type Workload } from './workloads/workload.ts';

export type FirstRun = (
  url: string,
  input: { data: Float32Array<ArrayBuffer>; shape: number[] },
  threads: number,
) => Promise<unknown>;

const onLanes: FirstRun = async (url, input, numThreads) => {
  const { loadTFLiteModel } = await import('tfjs-backend-lanes/tflite-arrays');
  return (await loadTFLiteModel(url, { numThreads })).predict(input);
};

const onLiteRt: FirstRun = async (...given) =>
  (await import('./engines/litert.ts')).firstRun(...given);

/** Call it in a new worker. */
export function firstResult(engine: string, workload: Workload, threads: number): Promise<number> {
  if (workload.kind === 'onnx') {
    const importRuntime = engine === 'ort' ? importOrt : () => import('onnxruntime-lanes');
    return firstAnswer(importRuntime, workload, threads);
  }
  if (workload.kind !== 'tflite' || typeof workload.source !== 'string')
    throw new Error('it is no .tflite file of the site');
  const [url, [{ shape }]] = [siteUrl(workload.source), workload.inputs];
  const data = Float32Array.from(noise(sizeOf(shape), 0));
  return timed(() => (engine === 'litert' ? onLiteRt : onLanes)(url, { data, shape }, threads));
}
