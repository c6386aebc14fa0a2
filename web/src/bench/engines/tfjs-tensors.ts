import * as tf from '@tensorflow/tfjs-core';
import { compiled, lanesInUse } from '../../shared/backends.ts';
import type { Manner, Values } from '../workloads/workload.ts';
import { MOST_CALLS_TO_REPLAY, timed, type Jobs, type Prepared } from './engine.ts';

type Compute = () => tf.Tensor[] | Promise<tf.Tensor[]>;

/** A function or a model, ready to be run. */
export type Subject<Target> = { target: Target } & Pick<Prepared, 'whyNotReplayed' | 'dispose'>;

/** Times each kernel through `tf.profile`, which keeps a backend from fusing them. */
async function kernelsOf(compute: Compute): Promise<Jobs> {
  tf.env().set('CHECK_COMPUTATION_FOR_ERRORS', false);
  const { kernels, result } = await tf.profile(compute);
  tf.dispose(result);
  // An op with a custom gradient, such as a fused convolution, is listed beside the kernel that it calls.
  const jobs = kernels
    .filter(({ name }) => tf.getKernel(name, tf.getBackend()))
    .map(({ name, inputShapes, outputShapes, kernelTimeMs }) => ({
      name,
      kind: name,
      route: null,
      shape: outputShapes[0] ?? [],
      inputs: inputShapes.filter(Boolean),
      attributes: {},
      ms: kernelTimeMs as number,
    }));
  return { jobs };
}

/** Times each job as it really runs: fused on lanes, kernel by kernel elsewhere. */
export async function jobsOf(compute: Compute): Promise<Jobs> {
  if (!lanesInUse) return kernelsOf(compute);
  const { result, jobs, outsideMs } = await lanesInUse.profile(compute);
  tf.dispose(result);
  return { jobs, outsideMs };
}

/** Compiles the function or model if the manner asks for that. */
export function inManner<Target extends object>(target: Target, manner: Manner): Subject<Target> {
  if (!manner.compiled || !lanesInUse) return { target };
  const { whyNotReplayed } = lanesInUse;
  const result = compiled(target);
  return {
    target: result,
    whyNotReplayed: () => whyNotReplayed(result) ?? undefined,
    // A model's plans go with the model.
    dispose: typeof result === 'function' ? Reflect.get(result, 'dispose') : undefined,
  };
}

/** Work whose every result is read back inside the clock. `compute` runs the subject. */
export function inference(
  compute: Compute,
  { whyNotReplayed }: Subject<object>,
  { awaited }: Manner,
): Prepared {
  async function read(): Promise<Values[]> {
    const tensors = await compute();
    const values = awaited
      ? await Promise.all(tensors.map((tensor) => tensor.data()))
      : tensors.map((tensor) => tensor.dataSync());
    for (const tensor of tensors) tensor.dispose();
    return values;
  }
  /**
   * It is a replay that gets timed, so it is a replay that gets checked. Work that is never replayed
   * may carry a state from call to call, so only its first answer can be set beside another engine's.
   */
  async function outputs(): Promise<Values[]> {
    const first = await read();
    let values = first;
    for (let calls = 1; calls < MOST_CALLS_TO_REPLAY && whyNotReplayed?.(); calls++)
      values = await read();
    return whyNotReplayed?.() ? first : values;
  }
  return { outputs, whyNotReplayed, run: () => timed(read), jobs: () => jobsOf(compute) };
}
