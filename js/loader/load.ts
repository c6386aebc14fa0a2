/** Loads the one instance of this realm. */
import createSingleGlue from '#glue/single';
import createThreadedGlue from '#glue/threaded';
import type { Instance } from './instance';

export const state = { binary: null as string | null, threads: 0, error: null, reasons: [] };
const isNode = typeof process === 'object' && typeof process.versions?.node === 'string';
const nodeImport = (name: string) => import(/* @vite-ignore */ 'node:' + name);
let loading: Promise<Instance> | undefined;

async function start(binary: string): Promise<Instance> {
  const url = new URL(`./lanes-${binary}.wasm`, import.meta.url);
  const module = isNode
    ? await WebAssembly.compile((await nodeImport('fs')).readFileSync(url))
    : await WebAssembly.compileStreaming(fetch(url));
  const shared = binary.endsWith('threads');
  let memory = new WebAssembly.Memory({ initial: 32, maximum: 65536, shared });
  const workerUrl = new URL('./lanes-worker.js', import.meta.url);
  const NodeWorker = isNode ? (await nodeImport('worker_threads')).Worker : null;
  const native = await (shared ? createThreadedGlue : createSingleGlue)({
    wasmMemory: memory,
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: object) => void) {
      void WebAssembly.instantiate(module, imports).then((instance) => {
        memory = (instance.exports.memory as WebAssembly.Memory | undefined) ?? memory;
        done(instance);
      });
    },
    onThreadCreated(thread: object) {
      const worker = isNode ? new NodeWorker(workerUrl, { execArgv: [] }) : new Worker(workerUrl);
      worker.postMessage({ module, memory, ...thread });
      worker.unref?.();
    },
  });
  state.binary = binary;
  state.threads = shared ? state.threads || 2 : 1;
  for (let i = 1; i < state.threads; i++) native.startWorker();
  return { native, memory };
}

export function load(binary: string): Promise<Instance> {
  return (loading ??= start(binary));
}
