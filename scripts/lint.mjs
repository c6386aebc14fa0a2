/**
 * Runs prettier, ESLint, clang-format and clang-tidy on the files and folders given. With none, it
 * checks the whole checkout and its types too, which needs `npm run build` first.
 *
 *     node scripts/lint.mjs [--fix] [path...]
 */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { attempt, fail, inParallel, outputOf, root } from './lib/run.mjs';
import { clangTool, toolchain } from './lib/toolchain.mjs';

const TYPESCRIPT_PROJECTS = ['.', 'web'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { fix: { type: 'boolean', default: false } },
});
const paths = positionals.map((path) => resolve(process.env.INIT_CWD ?? '.', path));
const listing = outputOf('git', ['ls-files', '-z', '-co', '--exclude-standard', '--', ...paths]);
const files = (listing ?? '').split('\0').filter((file) => file && existsSync(join(root, file)));
if (files.length === 0) fail(`No source files in ${positionals.join(', ') || 'this checkout'}.`);

/** Commands to run. @type {string[][]} */
const checks = [];

/** @param {RegExp} pattern */
const matching = (pattern) => files.filter((file) => pattern.test(file));
/** @param {string} script @param {string[]} args */
const nodeTool = (script, ...args) => [process.execPath, `node_modules/${script}`, ...args];

/** The flags under which clang-tidy sees the variant with every feature. */
async function compilerFlags() {
  const env = await toolchain();
  const cache = outputOf('em-config', ['CACHE'], { env })?.trim();
  const resources = outputOf('emcc', ['-print-resource-dir'], { env })?.trim();
  return [
    ...['-xc++', '-std=c++20', '-Icc', '-DNDEBUG', '-fno-exceptions', '-fno-caret-diagnostics'],
    ...['-msimd128', '-mrelaxed-simd', '-pthread', '-D__EMSCRIPTEN_SHARED_MEMORY__'],
    ...['--target=wasm32-unknown-emscripten', `--sysroot=${cache}/sysroot`],
    ...[`-resource-dir=${resources}`, `-isystem${cache}/sysroot/include/c++/v1`],
    `-isystem${cache}/sysroot/include/compat`,
  ];
}

const formatted = matching(/\.(ts|m?js|json|md|html|css)$/);
if (formatted.length > 0) {
  const mode = values.fix ? '--write' : '--check';
  checks.push(nodeTool('prettier/bin/prettier.cjs', mode, '--log-level=warn', ...formatted));
}
const scripts = matching(/\.(ts|m?js)$/);
if (scripts.length > 0) {
  const flags = ['--max-warnings=0', '--no-warn-ignored', ...(values.fix ? ['--fix'] : [])];
  checks.push(nodeTool('eslint/bin/eslint.js', ...flags, ...scripts));
}
if (paths.length === 0) {
  checks.push(...TYPESCRIPT_PROJECTS.map((folder) => nodeTool('typescript/bin/tsc', '-p', folder)));
}
const cxx = matching(/\.(cc|h)$/);
if (cxx.length > 0) {
  const mode = values.fix ? ['-i'] : ['--dry-run', '--Werror'];
  checks.push([await clangTool('clang-format'), ...mode, ...cxx]);
  // A header is checked through the sources that include it.
  const [tidy, flags] = [await clangTool('clang-tidy'), await compilerFlags()];
  checks.push(...matching(/\.cc$/).map((file) => [tidy, '--quiet', file, '--', ...flags]));
}

let failures = 0;
await inParallel(checks, async ([command, ...args]) => {
  if (!(await attempt(command, args))) failures++;
});
if (failures > 0) fail(`${failures} of ${checks.length} checks failed.`);
console.log(`${files.length} files are clean.`);
