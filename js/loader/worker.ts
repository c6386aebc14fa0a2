/** Runs one pthread of the pool. */
// eslint-disable-next-line
function run({ module, memory, thread, stackTop, routine, argument }: any): void {
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: scope, name, kind } of WebAssembly.Module.imports(module)) {
    (imports[scope] ??= {})[name] =
      kind === 'memory'
        ? memory
        : () => {
            throw new Error(`A worker called ${name}`);
          };
  }
  const exports = new WebAssembly.Instance(module, imports).exports as any;
  exports._emscripten_stack_restore(stackTop);
  exports._emscripten_thread_init(thread, 0, 0, 1, 0, 0);
  exports._emscripten_tls_init();
  exports.__indirect_function_table.get(routine)(argument);
}

if (typeof self === 'object') self.onmessage = ({ data }) => run(data);
else void import('node:' + 'worker_threads').then(({ parentPort }) => parentPort.once('message', run));
