import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { FILE_SIZES, REPOSITORY } from '../../web/src/demo/meaning/model.ts';
import { fetchFromHub, hubCache } from '../onnxruntime/project.js';
import { expect, problem, rowsOf, test } from './fixtures.js';
import { HUB, HUB_FILES, serveHub } from './hub.js';

test.use({
  provoked: new RegExp(`${HUB.source}|Failed to (load|fetch)|falling back to ArrayBuffer`),
});

const MODEL = '**/model_quantized.onnx';

async function ask(page, query, sentences) {
  await page.locator('#meaning-query').fill(query);
  await page.locator('#meaning-sentences').fill(sentences.join('\n'));
  await page.locator('#meaning-run').click();
}

test('ranks on both engines from one download, and measures their own', async ({
  page,
  site,
  context,
  scratch,
}) => {
  const served = await serveHub(context);
  await page.goto(`${site}#meaning`);
  await expect(page.locator('#meaning-run')).toHaveText('Download the model (23.7 MB) and rank');
  await expect(page.locator('#status')).toContainText('lanes runs here');
  expect(served).toEqual([]);

  const ranking = page.locator('#meaning-ranking');
  await ask(page, 'cat', ['a train', '', '<img src=x> dog', '  my kitten']);
  await expect(page.locator('#meaning-state')).toHaveText('Done.');
  expect(await rowsOf(ranking)).toEqual([
    ['my kitten', '0.80', '0.80'],
    ['<img src=x> dog', '0.60', '0.60'],
    ['a train', '0.00', '0.00'],
  ]);
  await expect(page.locator('#meaning-headline')).toHaveText(/^[\d.]+× \w+ than ONNX Runtime/);

  const [download, threads, ...times] = await rowsOf(page.locator('#meaning-figures'));
  const megabytesIn = (folder, pattern) =>
    readdirSync(join(scratch, 'site', folder))
      .filter((name) => pattern.test(name))
      .reduce((sum, name) => sum + statSync(join(scratch, 'site', folder, name)).size / 1e6, 0);
  const [ours, theirs] = download.slice(1).map(parseFloat);
  expect(theirs).toBeCloseTo(megabytesIn('vendor/onnxruntime-web', /./), 1);
  // Beside its binary it has its scripts, which are smaller than the library that both share.
  const scripts = ours - megabytesIn('assets', /^lanes-relaxed-threads.*wasm$/);
  expect(scripts).toBeGreaterThan(0.1);
  expect(scripts).toBeLessThan(0.1 + megabytesIn('assets', /^transformers/));
  expect(threads[1]).toBe(threads[2]);
  for (const [, ...cells] of times) expect(cells.join()).toMatch(/^[\d.,]+ ms,[\d.,]+ ms$/);

  await expect(page.locator('#meaning-run')).toHaveText('Rank');
  await ask(page, 'train', ['cat', 'dog']);
  await expect(ranking.locator('td')).toHaveText(['dog', '0.80', '0.80', 'cat', '0.00', '0.00']);
  expect(served).toEqual(HUB_FILES);
});

test('refuses what cannot be ranked, before any download', async ({ page, site, context }) => {
  const served = await serveHub(context);
  await page.goto(`${site}#meaning`);
  for (const [query, sentences, message, field] of [
    [' ', ['cat'], 'Write what you are looking for.', 'query'],
    ['c'.repeat(501), ['cat'], 'has 501 characters', 'query'],
    ['cat', [' ', ''], 'Write some sentences', 'sentences'],
    ['cat', Array(101).fill('dog'), 'There are 101 sentences. Keep 100 or fewer.', 'sentences'],
    ['cat', ['dog', '', 'd'.repeat(501)], 'Line 3 has 501 characters', 'sentences'],
  ]) {
    await ask(page, query, sentences);
    await expect(problem(page)).toContainText(message);
    await expect(page.locator(`#meaning-${field}`)).toBeFocused();
  }
  expect(served).toEqual([]);
});

test('goes on from a download that was cancelled, lost or damaged', async ({
  page,
  site,
  context,
}) => {
  const served = await serveHub(context);
  const mishaps = [
    () => {},
    (route) => route.abort(),
    (route) => route.fulfill({ body: '<html>' }),
  ];
  await context.route(MODEL, (route) => (mishaps.shift() ?? (() => route.fallback()))(route));
  await page.goto(`${site}#meaning`);
  const asking = page.waitForRequest(MODEL);
  await ask(page, 'cat', ['dog']);
  await asking;
  const progress = page.locator('#meaning-progress');
  await expect(progress).toBeVisible();
  expect(await progress.evaluate(({ value }) => value)).toBeGreaterThan(100);
  await expect.poll(() => mishaps.length).toBe(2);
  await page.locator('#meaning-cancel').click();
  await expect(progress).toBeHidden();

  const retry = page.getByRole('button', { name: 'Try again' });
  await page.locator('#meaning-run').click();
  await expect(problem(page)).toContainText('model_quantized.onnx could not be downloaded');
  await retry.click();
  await expect(problem(page)).toContainText('Its download may be damaged.');
  expect(served).toEqual(HUB_FILES.slice(0, -1));

  await context.route('**/ort-wasm-simd-threaded.wasm', (route) => route.abort());
  await retry.click();
  await expect(problem(page)).toContainText('A part of this site could not be downloaded.');
  await context.unroute('**/ort-wasm-simd-threaded.wasm');
  await retry.click();
  await expect(page.locator('#meaning-ranking td')).toHaveText(['dog', '0.60', '0.60']);
});

test('the sizes that it announces are those of the real files', { tag: '@extended' }, async () => {
  await fetchFromHub(REPOSITORY, Object.keys(FILE_SIZES));
  for (const [path, size] of Object.entries(FILE_SIZES)) {
    expect(statSync(join(hubCache, REPOSITORY, path)).size).toBe(size);
  }
});
