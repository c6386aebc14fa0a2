/**
 * Emscripten exports what its own JavaScript needs, such as a mailbox and the names of types, which
 * bring `printf` along. The loader calls none of that, so it is taken out of the binaries that ship.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, run } from './run.mjs';

/** `Exports` of js/loader/linkage.ts. */
const USED = [
  '__wasm_call_ctors',
  '__indirect_function_table',
  'emscripten_stack_get_current',
  '_emscripten_stack_restore',
  '_emscripten_thread_init',
  '_emscripten_tls_init',
];

const EXPORT_SECTION = 7;
const HEADER_BYTES = 8;

/** All that a binary may use. wasm-opt adds none of these to one that lacks it. */
const FEATURES = [
  'simd',
  'relaxed-simd',
  'threads',
  'bulk-memory',
  'bulk-memory-opt',
  'sign-ext',
  'nontrapping-float-to-int',
  'mutable-globals',
];

/** wasm-metadce does this too, but reorders the functions, which compress 4 KB worse then. @param {Buffer} binary */
function withUsedExports(binary) {
  let at = HEADER_BYTES;
  const number = () => {
    for (let value = 0, shift = 0; ; shift += 7) {
      value |= (binary[at] & 127) << shift;
      if (binary[at++] < 128) return value;
    }
  };
  while (binary[at++] !== EXPORT_SECTION) at = number() + at;
  const start = at;
  number();
  const entries = Array.from({ length: number() }, () => {
    const [first, length] = [at, number()];
    const name = binary.toString('utf8', at, (at += length));
    // Its kind and its index.
    at++;
    number();
    return USED.includes(name) ? [binary.subarray(first, at)] : [];
  }).flat();
  const content = Buffer.concat([Buffer.of(entries.length), ...entries]);
  const size = Buffer.of(128 | (content.length & 127), content.length >> 7);
  return Buffer.concat([binary.subarray(0, start), size, content, binary.subarray(at)]);
}

/** Does nothing to a file that has been through it. @param {string} file @param {NodeJS.ProcessEnv} env from `toolchain()` */
export async function dropUnusedExports(file, env) {
  const binary = readFileSync(file);
  const trimmed = withUsedExports(binary);
  if (trimmed.length >= binary.length) return;
  const wasmOpt = join(
    outputOf('em-config', ['BINARYEN_ROOT'], { env })?.trim() ?? '',
    'bin/wasm-opt',
  );
  const input = `${file}.trimmed`;
  writeFileSync(input, trimmed);
  const passes = ['--remove-unused-module-elements', '--generate-stack-ir', '--optimize-stack-ir'];
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  await run(wasmOpt, [input, ...features, ...passes, '-o', file], { env });
}
