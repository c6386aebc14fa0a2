/** Makes the memory, and joins it to a module and Emscripten's glue. */
import createSingleGlue from '#glue/single';
import createThreadedGlue from '#glue/threaded';
import type { Compiled } from './compile';
import { causeOf, NoThreadsError } from './errors';
import type { Instance, Thread } from './instance';

const PAGES_PER_MB = 16;
/** INITIAL_MEMORY in CMakeLists.txt. */
const INITIAL_MB = 2;
/** Engines reserve the maximum at once, and phones may refuse a large one. */
const MAXIMA_MB = [4096, 2048, 1024, 512, 256];

export interface Heap {
  readonly memory: WebAssembly.Memory;
  /** Says so if the heap cannot grow as far as usual. */
  readonly reasons: string[];
}

export function createHeap(shared: boolean): Heap {
  let refusal: unknown;
  for (const maximumMb of MAXIMA_MB) {
    try {
      const [initial, maximum] = [INITIAL_MB * PAGES_PER_MB, maximumMb * PAGES_PER_MB];
      const memory = new WebAssembly.Memory({ initial, maximum, shared });
      const limit = `The engine refused a larger memory, so the heap is limited to ${maximumMb} MB.`;
      return { memory, reasons: refusal ? [limit] : [] };
    } catch (error) {
      refusal = error;
    }
  }
  throw shared
    ? new NoThreadsError(
        `The engine refused a shared memory, which threads need: ${causeOf(refusal)}.`,
      )
    : new Error(`The engine refused a WebAssembly memory: ${causeOf(refusal)}.`);
}

/**
 * Sets up the glue while the binary is on its way. A threaded binary, and no other, takes
 * `onThreadCreated`, which is called inside each `native.startWorker()` that succeeds.
 */
export function instantiate(
  compiling: Promise<Compiled>,
  memory: WebAssembly.Memory,
  onThreadCreated?: (thread: Thread) => void,
): Promise<Instance> {
  return new Promise((resolve, reject) => {
    const instantiateWasm = (imports: WebAssembly.Imports, done: (it: object) => void): void => {
      compiling
        .then(({ module }) => WebAssembly.instantiate(module, imports))
        .then((instance) => {
          // The sanitized build brings a memory of its own.
          memory = (instance.exports.memory as WebAssembly.Memory | undefined) ?? memory;
          done(instance);
        })
        .catch(reject);
    };
    const createGlue = onThreadCreated ? createThreadedGlue : createSingleGlue;
    createGlue({ wasmMemory: memory, instantiateWasm, onThreadCreated }).then(
      (native) => resolve({ native, memory }),
      reject,
    );
  });
}
