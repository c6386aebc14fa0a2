// onnxruntime-lanes. It shares the engine that the backend has started, with its binary and its threads.
import * as ort from 'onnxruntime-lanes';
import type { DecoderWorkload, OnnxWorkload } from '../workloads/workload.ts';
import { prepareDecoder } from './decoder.ts';
import type { Prepared } from './engine.ts';
import { prepareOnnx } from './onnx-session.ts';

export async function prepareOnLanes(
  backend: string,
  workload: OnnxWorkload | DecoderWorkload,
): Promise<Prepared> {
  if (backend !== 'lanes') throw new Error('it cannot read ONNX files');
  const prepared = await (workload.kind === 'decoder'
    ? prepareDecoder(ort, workload)
    : prepareOnnx(ort, workload));
  async function jobs() {
    const { jobs, outsideMs } = await ort.profile(prepared.run);
    return { jobs, outsideMs };
  }
  return { ...prepared, jobs };
}
