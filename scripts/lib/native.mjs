/** Builds the binaries with CMake and Emscripten, each variant in a folder of its own. */
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { dropUnusedExports } from './exports.mjs';
import { fail, outputOf, root, run } from './run.mjs';

export const BINARIES = ['scalar', 'simd', 'relaxed', 'simd-threads', 'relaxed-threads'];

/** @type {string} */
export const version = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).version;

/** @param {string} variant */
const folderOf = (variant) => join(root, 'build', variant);

/** @param {string} folder @param {RegExp} pattern */
const filesIn = (folder, pattern) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => pattern.test(file))
    .map((file) => join(folder, file))
    .sort();

/** The version, and a hash of these files. @param {string[]} files */
function idOf(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(join(root, file)));
  return `${version}+${hash.digest('hex').slice(0, 8)}`;
}

const nativeSources = () => ['CMakeLists.txt', ...filesIn('cc', /\.(cc|h)$/)];

/** Names the C++ that the binaries are built from, so that the loader can refuse a stale one. */
export const buildId = () => idOf(nativeSources());

/** Names the TypeScript as well: only copies of the same code may share an engine. */
export const bundleId = () => idOf([...nativeSources(), ...filesIn('js', /(?<!\.d)\.ts$/)]);

/**
 * @param {string} variant
 * @param {{ quick: boolean, types: boolean }} options
 * @param {NodeJS.ProcessEnv} env from `toolchain()`
 */
export async function compileVariant(variant, { quick, types }, env) {
  const folder = folderOf(variant);
  const settings = { LANES_VARIANT: variant, LANES_QUICK_LINK: quick, LANES_EMIT_TYPES: types };
  const usesNinja = outputOf('ninja', ['--version'], { env }) !== null;
  const isGenerated = existsSync(join(folder, usesNinja ? 'build.ninja' : 'Makefile'));
  const cache = isGenerated ? readFileSync(join(folder, 'CMakeCache.txt'), 'utf8') : '';
  const entries = Object.entries(settings);
  if (!entries.every(([name, value]) => new RegExp(`^${name}:\\w+=${value}$`, 'm').test(cache))) {
    const generator = usesNinja ? 'Ninja' : 'Unix Makefiles';
    const definitions = entries.map(([name, value]) => `-D${name}=${value}`);
    const args = ['cmake', '-S.', '-B', folder, '-G', generator, '--log-level=WARNING'];
    await run('emcmake', [...args, ...definitions], { env });
  }
  const quiet = quick && usesNinja ? ['--', '--quiet'] : [];
  await run('cmake', ['--build', folder, `-j${availableParallelism()}`, ...quiet], { env });
  if (!quick && variant !== 'sanitized') await dropUnusedExports(join(folder, 'lanes.wasm'), env);
  if (types) copyFileSync(join(folder, 'lanes.d.ts'), join(root, 'build/lanes.d.ts'));
}

/**
 * Copies a variant's binary to `outdir`, with a custom section that js/loader/compile.ts reads.
 * @param {string} variant
 * @param {string} outdir
 * @param {string} id from `buildId()`
 */
export function publishBinary(variant, outdir, id) {
  const source = join(folderOf(variant), 'lanes.wasm');
  if (!existsSync(source)) fail(`The ${variant} variant has not been built. Leave out --js.`);
  const binary = variant === 'sanitized' ? 'simd' : variant;
  // A length below 128 takes one byte.
  const sized = (/** @type {Buffer} */ bytes) => Buffer.concat([Buffer.of(bytes.length), bytes]);
  const content = Buffer.concat([sized(Buffer.from('lanes')), Buffer.from(`${id} ${binary}`)]);
  const stamped = Buffer.concat([readFileSync(source), Buffer.of(0), sized(content)]);
  writeFileSync(join(outdir, `lanes-${binary}.wasm`), stamped);
}
