// Checks outputs against a reference that does not come from lanes.
import type { Sessions } from './sessions.ts';
import { workloadOf, type Task } from './workloads/index.ts';
import type { Values } from './workloads/workload.ts';

export interface Difference {
  absolute: number;
  /** Over the largest magnitude in the same output of the reference. */
  relative: number;
}

const UNRELATED: Difference = { absolute: Infinity, relative: Infinity };

/** @param range stands for the largest magnitude, if it is larger. */
export function differenceOf(expected: Values, actual?: Values, range = 0): Difference {
  if (actual?.length !== expected.length) return UNRELATED;
  let [absolute, largest] = [0, range];
  for (let i = 0; i < expected.length; i++) {
    if (Number.isFinite(expected[i])) largest = Math.max(largest, Math.abs(expected[i]));
    if (Object.is(actual[i], expected[i])) continue;
    absolute = Math.max(absolute, Math.abs(actual[i] - expected[i]));
  }
  return Number.isNaN(absolute)
    ? UNRELATED
    : { absolute, relative: absolute && absolute / largest };
}

/**
 * @param anyOrder pairs each output of the side that has fewer with its nearest: formats order a
 * model's outputs differently, and one may have a head more.
 */
export function largestDifference(
  expected: Values[],
  actual: Values[],
  anyOrder = false,
): Difference {
  const nearest = (candidates: Difference[]) =>
    candidates.reduce((best, next) => (next.relative < best.relative ? next : best));
  const differences = !anyOrder
    ? expected.map((values, i) => differenceOf(values, actual[i]))
    : actual.length < expected.length
      ? actual.map((ours) => nearest(expected.map((values) => differenceOf(values, ours))))
      : expected.map((values) => nearest(actual.map((ours) => differenceOf(values, ours))));
  return {
    absolute: Math.max(...differences.map(({ absolute }) => absolute)),
    relative: Math.max(...differences.map(({ relative }) => relative)),
  };
}

/** Two engines can give such outputs alike, and yet neither has computed anything. */
export function whyUnproven(outputs: Values[]): string | undefined {
  const filled = outputs.filter(({ length }) => length);
  if (!filled.length) return 'the outputs are empty';
  const lost = filled.filter((values) => values.every(Number.isNaN)).length;
  if (lost === filled.length) return 'the outputs are all NaN';
  if (lost) return `${lost} of ${outputs.length} outputs ${lost > 1 ? 'are' : 'is'} all NaN`;
  if (!filled.some((values) => values.some(Number.isFinite))) return 'no output is finite';
}

export interface Reference {
  name: string;
  outputs: Values[];
}

/**
 * The workload's float64 form, or LiteRT's outputs for a .tflite file; else what `wasm` gives on
 * one thread, or `cpu` where it cannot.
 */
export async function referenceFor(sessions: Sessions, task: Task): Promise<Reference | undefined> {
  const workload = workloadOf(task);
  if (workload.kind === 'op' && workload.exact) {
    const worker = sessions.spawn();
    const outputs = await worker
      .call((api) => api.exactOutputs(task))
      .finally(() => worker.close());
    return { name: 'float64', outputs };
  }
  const from = (engine: 'wasm' | 'cpu' | 'litert', binary?: string) =>
    sessions.using({ engine, threads: 1, binary, task }, async (loaded) => ({
      name: engine,
      outputs: (await loaded.outputs())!,
    }));
  // Its relaxed SIMD rounds by the CPU. On x86 that put the mask of pose_landmark_full further from a
  // float64 run than the tolerance; plain SIMD was 2e-4 from it, and lanes 3e-4.
  if (workload.kind === 'tflite') return from('litert', 'simd').catch(() => undefined);
  return from('wasm')
    .catch(() => from('cpu'))
    .catch(() => undefined);
}
