// onnxruntime-lanes. It shares the engine that the backend has started, with its binary and its threads.
import * as ort from 'onnxruntime-lanes';
import type { DecoderWorkload, OnnxWorkload, OwnOnnxWorkload } from '../workloads/workload.ts';
import { prepareDecoder } from './decoder.ts';
import type { Prepared } from './engine.ts';
import { prepareOnnx } from './onnx-session.ts';
import { prepareOwnOnnx } from './own-onnx.ts';

type AnyOnnxWorkload = OnnxWorkload | DecoderWorkload | OwnOnnxWorkload;

function prepare(workload: AnyOnnxWorkload): Promise<Prepared> {
  if (workload.kind === 'decoder') return prepareDecoder(ort, workload);
  return workload.kind === 'onnx' ? prepareOnnx(ort, workload) : prepareOwnOnnx(ort, workload);
}

export async function prepareOnLanes(
  backend: string,
  workload: AnyOnnxWorkload,
): Promise<Prepared> {
  if (backend !== 'lanes') throw new Error('it cannot read ONNX files');
  const prepared = await prepare(workload);
  async function jobs() {
    const { jobs, outsideMs } = await ort.profile(prepared.run);
    return { jobs, outsideMs };
  }
  return { ...prepared, jobs };
}
