// Runs tfjs-core's own specs, from its npm package, in a browser on what is in dist/.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ISOLATION_HEADERS, serve } from '../../scripts/lib/serve.mjs';

const require = createRequire(import.meta.url);
const here = import.meta.dirname;
const root = join(here, '../..');

async function bundleSpecs() {
  const entry = join(here, 'page.js');
  const key = createHash('sha1')
    .update(readFileSync(entry))
    .update(require('@tensorflow/tfjs-core/package.json').version)
    .digest('hex');
  const outfile = join(root, 'build/specs', `${key}.js`);
  if (existsSync(outfile)) return outfile;
  await build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    format: 'esm',
    external: ['tfjs-backend-lanes', 'worker_threads'],
    // The specs are imported for their side effects, which their package says they lack.
    ignoreAnnotations: true,
    logLevel: 'error',
  });
  return outfile;
}

/**
 * Gives `{ diagnostics, results }`. A result is `{ name, status, messages }`; its status is
 * 'passed', 'failed' or 'pending'.
 */
export async function runSpecs(browser, { backend = 'lanes', binary, defer = true, filter = '' }) {
  const mounts = {
    '/specs.html': join(here, 'specs.html'),
    '/page.js': await bundleSpecs(),
    '/jasmine.js': require.resolve('jasmine-core/lib/jasmine-core/jasmine.js'),
    '/dist/': join(root, 'dist'),
  };
  const server = await serve(mounts, ISOLATION_HEADERS);
  const page = await browser.newPage();
  try {
    await page.goto(`${server.origin}/specs.html`);
    // One string crosses from the page far faster than thousands of objects.
    const report = await page.evaluate(
      async (setup) => JSON.stringify(await globalThis.runSpecs(setup)),
      { backend, binary, defer, filter },
    );
    return JSON.parse(report);
  } finally {
    await page.close();
    server.close();
  }
}
