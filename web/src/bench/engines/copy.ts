// A yardstick: copying, inside a WebAssembly memory, as many floats as the workload outputs.
import type { Workload } from '../workloads/workload.ts';
import { timed, type Engine, type Prepared } from './engine.ts';

const PAGE_BYTES = 65536;

async function prepare(workload: Workload): Promise<Prepared> {
  const size = workload.kind === 'op' && workload.outputSize;
  if (!size) throw new Error('the size of the output is not known');
  const memory = new WebAssembly.Memory({ initial: Math.ceil((8 * size) / PAGE_BYTES) });
  const heap = new Float32Array(memory.buffer).fill(1);
  return { run: () => timed(() => heap.copyWithin(size, 0, size)) };
}

export const start = async (): Promise<Engine> => ({ description: 'memmove, 1 thread', prepare });
