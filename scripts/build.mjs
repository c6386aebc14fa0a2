// Usage: node scripts/build.mjs [variant...] [--quick] [--types] [--js]
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { toolchain } from './lib/toolchain.mjs';

const env = await toolchain();
const flag = { type: 'boolean', default: false };
const { values, positionals } = parseArgs({ allowPositionals: true, options: { quick: flag, types: flag, js: flag } });
const variants = positionals.length ? positionals : ['scalar', 'simd', 'relaxed', 'simd-threads', 'relaxed-threads'];
const run = (command, ...args) => { if (spawnSync(command, args, { env, stdio: 'inherit' }).status !== 0) process.exit(1); };
const sanitized = variants.includes('sanitized');
const outdir = sanitized ? 'build/sanitized/dist' : 'dist';
mkdirSync(outdir, { recursive: true });

const glue = {};
for (const variant of variants) {
  const dir = `build/${variant}`;
  const options = { LANES_VARIANT: variant, LANES_QUICK_LINK: values.quick, LANES_EMIT_TYPES: values.types };
  const cache = existsSync(`${dir}/build.ninja`) ? readFileSync(`${dir}/CMakeCache.txt`, 'utf8') : '';
  if (!values.js) {
    if (!Object.entries(options).every(([name, value]) => new RegExp(`^${name}:\\w+=${value}$`, 'm').test(cache))) {
      run('emcmake', 'cmake', '-S.', `-B${dir}`, '-GNinja', '--log-level=WARNING', ...Object.entries(options).map(([name, value]) => `-D${name}=${value}`));
    }
    run('ninja', '--quiet', '-j2', '-C', dir);
  }
  if (values.types) copyFileSync(`${dir}/lanes.d.ts`, 'build/lanes.d.ts');
  copyFileSync(`${dir}/lanes.wasm`, `${outdir}/lanes-${sanitized ? 'simd' : variant}.wasm`);
  glue[variant.endsWith('threads') ? 'threaded' : 'single'] = `${dir}/lanes.js`;
}

const gluePlugin = {
  name: 'glue',
  setup(bundler) {
    bundler.onResolve({ filter: /^#glue\// }, ({ path }) => ({ path: path.slice(6), namespace: 'glue' }));
    bundler.onLoad({ filter: /./, namespace: 'glue' }, ({ path }) => {
      const file = glue[path] ?? [`build/${path === 'single' ? 'simd' : 'relaxed-threads'}/lanes.js`].find(existsSync);
      return { contents: file ? readFileSync(file, 'utf8') : 'export default null' };
    });
  },
};
await build({ entryPoints: { index: 'js/index.ts', 'lanes-worker': 'js/loader/worker.ts', ...(existsSync('js/arrays/index.ts') && { arrays: 'js/arrays/index.ts' }) }, splitting: true, outdir, bundle: true, format: 'esm', target: 'es2020', external: ['@tensorflow/tfjs-core', 'node:*'], plugins: [gluePlugin], logLevel: 'warning' });
