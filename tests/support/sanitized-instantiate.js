// Stands for js/loader/instantiate.ts in the sanitized build, whose reports need Emscripten's own
// JavaScript, and which brings a memory of its own.
import createGlue from '../../build/sanitized/lanes.js';

export async function instantiate(module) {
  let memory;
  const instantiateWasm = async (imports, done) => {
    const instance = await WebAssembly.instantiate(module, imports);
    ({ memory } = instance.exports);
    done(instance);
  };
  const native = await createGlue({ instantiateWasm });
  return { native, memory };
}
