/**
 * Runs one pthread of the pool, on the web and in Node. It answers twice: with its build when it
 * has loaded, and with `true` when its thread is about to run.
 */
import type { Assignment } from './instance';
import { becomeThread, importsFor, type Exports } from './linkage';
import { nodeThreads } from './platform';

const port = (nodeThreads()?.parentPort ?? globalThis) as unknown as MessagePort;

port.onmessage = ({ data }: MessageEvent<Assignment>) => {
  // The pool's threads call no JavaScript.
  const instance = new WebAssembly.Instance(data.module, importsFor(data.module, data.memory));
  const exports = instance.exports as unknown as Exports;
  exports._emscripten_stack_restore(data.stackTop);
  becomeThread(exports, data.thread, false);
  port.postMessage(true);
  // Returns only when setThreadsCount has retired this thread.
  exports.__indirect_function_table.get(data.routine)(data.argument);
  port.close();
};
port.postMessage(BUILD_ID);
