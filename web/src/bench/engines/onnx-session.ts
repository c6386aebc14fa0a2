// An ONNX file on ONNX Runtime's API, whether that or onnxruntime-lanes stands behind it.
import type * as Ort from 'onnxruntime-web';
import type { Runtime } from '../../shared/chosen-runtime.ts';
import { onnxBytes } from '../workloads/onnx-files.ts';
import type { Feeds, OnnxWorkload, Values } from '../workloads/workload.ts';
import { timed, type Prepared } from './engine.ts';

/** It asks for every output, as libraries do, and takes the data of those that they read. */
async function answer(
  { Tensor }: Runtime,
  session: Ort.InferenceSession,
  { reads }: OnnxWorkload,
  feeds: Feeds,
): Promise<Values[]> {
  const tensors = Object.entries(feeds).map(([name, { data, shape }]) => [
    name,
    new Tensor(data, shape),
  ]);
  const outputs = await session.run(Object.fromEntries(tensors));
  return (reads ?? session.outputNames).map((name) => outputs[name].data as Values);
}

export async function prepareOnnx(ort: Runtime, workload: OnnxWorkload): Promise<Prepared> {
  const calls = await workload.calls();
  const file = await onnxBytes(workload.path);
  const session = await ort.InferenceSession.create(workload.edited?.(file) ?? file);
  async function outputs(): Promise<Values[]> {
    const all = [];
    for (const feeds of calls) all.push(...(await answer(ort, session, workload, feeds)));
    return all;
  }
  return {
    run: async () => (await timed(outputs)) / calls.length,
    outputs,
    dispose: () => session.release(),
  };
}

/** From the import to the answer of the first call. The model is downloaded before. */
export async function firstAnswer(
  importRuntime: () => Promise<Runtime>,
  workload: OnnxWorkload,
  threads: number,
): Promise<number> {
  const [[feeds], bytes] = await Promise.all([workload.calls(), onnxBytes(workload.path)]);
  return timed(async () => {
    const ort = await importRuntime();
    Object.assign(ort.env, { logLevel: 'error' }).wasm.numThreads = threads;
    await answer(ort, await ort.InferenceSession.create(bytes), workload, feeds);
  });
}
