// What the engine has run, and what it keeps.
import { vi } from 'vitest';
import { tf } from './backend.js';

export const heapBytes = () => tf.memory().heapBytesInUse;

/**
 * Runs `action` and what it leaves pending. Gives its `result`, the `kernels` of all commands, the
 * names of the nodes that were `scheduled` one by one, and the number of `replays`.
 */
export async function watched(action) {
  const { engine } = tf.backend();
  const add = vi.spyOn(engine.scheduler, 'add');
  try {
    const { result, jobs } = await engine.timeJobs(action);
    const nodes = add.mock.results.map(({ value }) => value).filter(({ op }) => op !== 'upload');
    const scheduled = nodes.filter(({ op }) => op !== 'replay').map(({ name }) => name);
    const kernels = jobs.flatMap(([, , commands]) => commands.map(({ kernel }) => kernel));
    const names = jobs.map(([{ name }]) => name);
    return { result, kernels, names, scheduled, replays: nodes.length - scheduled.length };
  } finally {
    add.mockRestore();
  }
}

export const packingsIn = ({ kernels }) => kernels.filter((kernel) => kernel.startsWith('pack'));
