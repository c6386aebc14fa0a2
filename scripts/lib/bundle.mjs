/** Bundles the entry points. Each is one file, whose only import is tfjs-core. */
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { version } from './native.mjs';
import { fail, root } from './run.mjs';

/** @typedef {{ outdir: string, sanitized: boolean, id: string, minify: boolean, complete: boolean }} Job */
/** @typedef {import('esbuild').BuildOptions} BuildOptions */

const CORE = '@tensorflow/tfjs-core';
const NOTICE = `/*! tfjs-backend-lanes ${version} | Apache-2.0 | Includes parts of TensorFlow.js (Copyright Google LLC, Apache-2.0) and Emscripten (MIT): see NOTICE */`;

/**
 * tfjs-core as an ES module that reads the global `tf`; the bundler drops the names not in use. As
 * CommonJS, its 500 exports would be copied for each file that imports it, which takes 10 ms.
 */
const coreFromGlobal = () => `
  if (!globalThis.tf) throw new Error('Load TensorFlow.js before tfjs-backend-lanes.');
  const read = (name) => globalThis.tf[name];
  ${Object.keys(createRequire(import.meta.url)(CORE))
    .map(
      (name) => `const _${name} = /* @__PURE__ */ read('${name}'); export { _${name} as ${name} };`,
    )
    .join('\n')}`;

/**
 * A format without `import.meta`, where `expression` gives the file's own URL.
 * @param {'cjs' | 'iife'} format
 * @param {string} expression
 * @returns {BuildOptions & { modules: Record<string, () => string> }}
 */
const locatedBy = (format, expression) => ({
  format,
  define: { 'import.meta.url': 'ownUrl' },
  inject: ['#own-url'],
  modules: { '#own-url': () => `export const ownUrl = ${expression};` },
});

const COMMON_JS = locatedBy('cjs', "require('node:url').pathToFileURL(__filename).href");
// In a worker, which has no current script, the files are looked for beside the worker.
const SCRIPT = locatedBy(
  'iife',
  'globalThis.document?.currentScript?.src || globalThis.location.href',
);

/**
 * Resolves the names in `modules` to generated text.
 * @param {Record<string, () => string>} modules
 * @returns {import('esbuild').Plugin}
 */
const generated = (modules) => ({
  name: 'generated',
  setup(bundler) {
    bundler.onResolve({ filter: /^[#@]/ }, ({ path }) =>
      path in modules ? { path, namespace: 'generated' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'generated' }, ({ path }) => ({
      contents: modules[path](),
    }));
  },
});

/** @type {import('esbuild').Plugin} */
const withEmscriptensGlue = {
  name: 'sanitized',
  setup(bundler) {
    const path = join(root, 'tests/support/sanitized-instantiate.js');
    bundler.onResolve({ filter: /^\.\/instantiate$/ }, () => ({ path }));
  },
};

/**
 * @param {Job} job
 * @param {string} entry
 * @param {string} file
 * @param {BuildOptions & { modules?: Record<string, () => string> }} [options]
 */
function bundle(
  { outdir, sanitized, id, minify },
  entry,
  file,
  { modules, define, ...options } = {},
) {
  const packedSimd = () => gzipSync(readFileSync(join(outdir, 'lanes-simd.wasm')), { level: 9 });
  return build({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile: join(outdir, file),
    bundle: true,
    format: 'esm',
    target: 'es2020',
    minify,
    external: [CORE, 'node:url'],
    banner: { js: NOTICE },
    legalComments: 'none',
    logLevel: 'warning',
    define: {
      PACKAGE_VERSION: JSON.stringify(version),
      BUILD_ID: JSON.stringify(id),
      IS_INLINE: String(entry === 'js/inline.ts'),
      ...define,
    },
    plugins: [
      ...(sanitized ? [withEmscriptensGlue] : []),
      generated({
        '#inline-binary': () => `export default '${packedSimd().toString('base64')}';`,
        ...modules,
      }),
    ],
    ...options,
  });
}

/** One declaration file for each entry, with nothing in it but the public types. @param {Job} job */
async function writeTypes({ outdir }) {
  const { generateDtsBundle } = await import('dts-bundle-generator');
  const output = { noBanner: true, exportReferencedTypes: false };
  const [index, arrays] = generateDtsBundle(
    ['js/index.ts', 'js/arrays/index.ts'].map((entry) => ({ filePath: join(root, entry), output })),
    { preferredConfigPath: join(root, 'tsconfig.json') },
  );
  for (const [name, text] of Object.entries({ index, inline: index, arrays })) {
    for (const extension of ['d.ts', 'd.cts'])
      writeFileSync(join(outdir, `${name}.${extension}`), text);
  }
}

/** A job that is not complete makes only what the tests and the demo import. @param {Job} job */
export async function bundleAll(job) {
  const bundles = [
    bundle(job, 'js/index.ts', 'index.js'),
    bundle(job, 'js/arrays/index.ts', 'arrays.js'),
    bundle(job, 'js/loader/worker.ts', 'lanes-worker.js', { format: 'iife', banner: {} }),
  ];
  if (job.complete) {
    bundles.push(
      bundle(job, 'js/inline.ts', 'inline.js'),
      bundle(job, 'js/index.ts', 'index.cjs', COMMON_JS),
      bundle(job, 'js/arrays/index.ts', 'arrays.cjs', COMMON_JS),
      bundle(job, 'js/inline.ts', 'inline.cjs', {
        format: 'cjs',
        define: { 'import.meta.url': 'undefined' },
      }),
      bundle(job, 'js/script.ts', 'tf-backend-lanes.min.js', {
        ...SCRIPT,
        modules: { ...SCRIPT.modules, [CORE]: coreFromGlobal },
      }),
    );
  }
  // esbuild has printed the errors.
  await Promise.all(bundles).catch(() => fail('Bundling failed.'));
  if (job.complete) await writeTypes(job);
}
