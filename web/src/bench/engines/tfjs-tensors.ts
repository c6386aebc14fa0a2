import * as tf from '@tensorflow/tfjs-core';
import type { Values } from '../workloads/workload.ts';
import type { Job } from './engine.ts';

export function readAndDispose(tensors: tf.Tensor[]): Values[] {
  const values = tensors.map((tensor) => tensor.dataSync());
  for (const tensor of tensors) tensor.dispose();
  return values;
}

/** Times each kernel through `tf.profile`, which keeps a backend from fusing them. */
export async function kernelsOf(compute: () => tf.Tensor[] | Promise<tf.Tensor[]>): Promise<Job[]> {
  tf.env().set('CHECK_COMPUTATION_FOR_ERRORS', false);
  const { kernels, result } = await tf.profile(compute);
  tf.dispose(result);
  return kernels.map(({ name, outputShapes, kernelTimeMs }) => ({
    name,
    shape: outputShapes[0] ?? [],
    ms: kernelTimeMs as number,
  }));
}

/** Times each job as it really runs: fused on lanes, kernel by kernel elsewhere. */
export async function jobsOf(compute: () => tf.Tensor[]): Promise<Job[]> {
  if (tf.getBackend() !== 'lanes') return kernelsOf(compute);
  let results: tf.Tensor[] = [];
  tf.env().set('LANES_PROFILE', true);
  try {
    const timing = await tf.time(() => void (results = compute()));
    return (timing as unknown as { jobs: Job[] }).jobs;
  } finally {
    tf.env().set('LANES_PROFILE', false);
    tf.dispose(results);
  }
}
