/**
 * Joins a module to its memory, in the place of Emscripten's glue: see "The loader" in
 * docs/architecture.md.
 */
import { growHeap } from './heap';
import type { Instance, Native, Thread } from './instance';
import { becomeThread, importsFor, type Exports, type Import } from './linkage';

const OPENING_BRACKET = 40;

/** The name in a signature of cc/bindings: "name" or "name(first, second)", and then a zero. */
function nameAt(bytes: Uint8Array, address: number): string {
  let name = '';
  for (let at = address; bytes[at] !== 0 && bytes[at] !== OPENING_BRACKET; at++) {
    name += String.fromCharCode(bytes[at]);
  }
  return name;
}

const ignore = (): void => {};

/** `onThreadCreated` is called inside each `native.startWorker()` that succeeds. */
export async function instantiate(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  onThreadCreated?: (thread: Thread) => void,
): Promise<Instance> {
  const functions: [name: string, target: unknown][] = [];
  const initialBytes = new Uint8Array(memory.buffer);
  const provided: Record<string, Import | undefined> = {
    _embind_register_function(signature, _count, _types, _codes, _invoker, target) {
      const name = nameAt(initialBytes, signature);
      functions.push([name, exports.__indirect_function_table.get(target)]);
    },
    emscripten_resize_heap: (bytes) => growHeap(memory, bytes >>> 0),
    emscripten_get_now: () => performance.now(),
    _emscripten_init_main_thread_js: (thread) => becomeThread(exports, thread, true),
    // Nothing is sent between threads.
    _emscripten_thread_mailbox_await: ignore,
    __pthread_create_js(thread, _attributes, routine, argument) {
      onThreadCreated?.({ thread, routine, argument });
      return 0;
    },
  };
  // Only numbers cross, which the engine converts, so Embind's types need no record.
  const provide = (name: string): Import | undefined =>
    provided[name] ?? (name.startsWith('_embind_register_') ? ignore : undefined);
  const instance = await WebAssembly.instantiate(module, importsFor(module, memory, provide));
  const exports = instance.exports as unknown as Exports;
  exports.__wasm_call_ctors();
  // Made at once: V8 turns an object that grows key by key into a slower dictionary.
  return { native: Object.fromEntries(functions) as unknown as Native, memory };
}
