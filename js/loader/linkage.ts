/** What a binary imports from and exports to Emscripten's runtime, for the caller and the workers. */
import { clock } from './platform';

/** The build drops all others: see scripts/lib/exports.mjs. */
export interface Exports {
  __wasm_call_ctors(): void;
  __indirect_function_table: WebAssembly.Table;
  emscripten_stack_get_current(): number;
  _emscripten_stack_restore(top: number): void;
  // Only in the threaded binaries:
  _emscripten_thread_init(thread: number, ...options: number[]): void;
  _emscripten_tls_init(): void;
}

export type Import = (...numbers: number[]) => number | boolean | void;

/** The memory, a clock and what `provide` gives. Any other function is not expected to be called, and throws. */
export function importsFor(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  provide?: (name: string) => Import | undefined,
): WebAssembly.Imports {
  const imports: WebAssembly.Imports = {};
  for (const { module: scope, name, kind } of WebAssembly.Module.imports(module)) {
    const unexpected = (): never => {
      throw new WebAssembly.RuntimeError(`The binary of tfjs-backend-lanes called ${name}`);
    };
    const call = name === 'emscripten_get_now' ? () => clock.now() : provide?.(name);
    (imports[scope] ??= {})[name] = kind === 'memory' ? memory : (call ?? unexpected);
  }
  return imports;
}

/** Makes this instance the pthread `thread`. The main one spins where a worker would sleep. */
export function becomeThread(exports: Exports, thread: number, isMain: boolean): void {
  const [ownsRuntime, canBlock] = [Number(isMain), Number(!isMain)];
  const [defaultStackSize, profiles] = [0, 0];
  exports._emscripten_thread_init(
    thread,
    Number(isMain),
    ownsRuntime,
    canBlock,
    defaultStackSize,
    profiles,
  );
  exports._emscripten_tls_init();
}
