/**
 * Runs one pthread of the pool, on the web and in Node. It answers twice: with its build when it
 * has loaded, and with `true` when its thread is about to run.
 */
import type { Assignment } from './instance';
import { nodeThreads } from './platform';

interface Exports {
  _emscripten_stack_restore(top: number): void;
  _emscripten_thread_init(thread: number, ...options: number[]): void;
  _emscripten_tls_init(): void;
  __indirect_function_table: WebAssembly.Table;
}

const port = (nodeThreads()?.parentPort ?? globalThis) as unknown as MessagePort;

/** The pool's threads call no JavaScript, so the memory is the only import that is real. */
function importsFor({ module, memory }: Assignment): WebAssembly.Imports {
  const imports: WebAssembly.Imports = {};
  for (const { module: scope, name, kind } of WebAssembly.Module.imports(module)) {
    const forbidden = (): never => {
      throw new Error(`A thread of the pool called ${name}`);
    };
    (imports[scope] ??= {})[name] = kind === 'memory' ? memory : forbidden;
  }
  return imports;
}

port.onmessage = ({ data }: MessageEvent<Assignment>) => {
  const instance = new WebAssembly.Instance(data.module, importsFor(data));
  const exports = instance.exports as unknown as Exports;
  exports._emscripten_stack_restore(data.stackTop);
  const [isMain, isRuntime, canBlock, defaultStackSize, profiles] = [0, 0, 1, 0, 0];
  exports._emscripten_thread_init(
    data.thread,
    isMain,
    isRuntime,
    canBlock,
    defaultStackSize,
    profiles,
  );
  exports._emscripten_tls_init();
  port.postMessage(true);
  // Returns only when setThreadsCount has retired this thread.
  exports.__indirect_function_table.get(data.routine)(data.argument);
  port.close();
};
port.postMessage(BUILD_ID);
