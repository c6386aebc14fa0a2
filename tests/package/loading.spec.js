// Every way of loading in a page, with no configuration. Runs in Chromium and in Firefox.
import { expect } from '@playwright/test';
import { ISOLATION_HEADERS } from '../../scripts/lib/serve.mjs';
import { expectWorking } from './project.js';
import { lanesScript, reportIn, script, test, WAYS } from './sites.js';

for (const { name, make, inline } of WAYS) {
  test(`loads with ${name}`, async ({ sites, visit, complaints }) => {
    const outcome = await visit(await make(sites));
    expectWorking(outcome, inline ? 'simd' : 'relaxed-threads');
    expect(outcome.reasons.some((reason) => reason.includes('inline entry'))).toBe(Boolean(inline));
    expect(complaints).toEqual([]);
  });
}

test('loads in a page that is not isolated, without threads', async ({ sites, visit }) => {
  const site = await sites.viteBuild({});
  const outcome = await visit(site);
  expectWorking(outcome, 'relaxed');
  expect(outcome.reasons).toEqual([
    expect.stringMatching(/not cross-origin isolated.*require-corp/),
  ]);
  expect(site.requests.filter((path) => path.includes('lanes-'))).toHaveLength(1);
});

test('loads from another origin under a policy that names it', async ({ page, sites }) => {
  const cdn = await sites.cdn();
  const policy = `script-src 'self' 'wasm-unsafe-eval' ${cdn}; worker-src blob: ${cdn}`;
  const core = script('/node_modules/@tensorflow/tfjs-core/dist/tf-core.es2017.min.js');
  const headers = { ...ISOLATION_HEADERS, 'Content-Security-Policy': policy };
  await page.goto((await sites.page(core + lanesScript(cdn), { headers })).url);
  expectWorking(await reportIn(page), 'relaxed-threads');
});

test('loads in a worker by importScripts, given its folder', async ({ sites, visit }) => {
  const body = `<script>
    outcome = new Promise((resolve) => {
      new Worker('/app/import-scripts.js').onmessage = ({ data }) => resolve(data);
    });
  </script>`;
  expectWorking(await visit(await sites.page(body)), 'relaxed-threads');
});
