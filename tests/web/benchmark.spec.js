import { readFileSync } from 'node:fs';
import {
  choose,
  expect,
  hangOnnxRuntime,
  pretendOneCore,
  problem,
  rowsOf,
  test,
} from './fixtures.js';

async function exported(page, name) {
  const downloading = page.waitForEvent('download');
  await page.getByRole('button', { name }).click();
  return readFileSync(await (await downloading).path(), 'utf8');
}

test('compares engines, shows those that cannot run a case, and exports', async ({
  page,
  site,
}) => {
  const cases = ['dense/depthwise 5x5, 28x28x240', 'fft/fft 64x1024'];
  await choose(page, site, cases, ['wasm', 'ort', 'pffft']);
  await page.getByLabel('One', { exact: true }).check();
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-state')).toHaveText('Done.');

  const rows = await rowsOf(page.locator('#bench-table'));
  expect(rows.map((row) => [row[0], row[4], row[8]])).toEqual([
    [cases[0], 'wasm', 'match'],
    [cases[0], 'ort', 'match'],
    [cases[0], 'pffft', 'pffft: it only does FFTs'],
    [cases[1], 'wasm', expect.stringMatching(/^wasm: Kernel .* not registered/)],
    [cases[1], 'ort', 'match'],
    [cases[1], 'pffft', 'match'],
  ]);
  expect(rows[0][2]).toMatch(/^[\d.]+ ms ±\d+%$/);
  expect(rows[3][5]).toBe('cannot run');
  await expect(page.locator('#bench-chart')).toBeVisible();

  const report = JSON.parse(await exported(page, 'Export JSON'));
  expect(report.cores).toBe(await page.evaluate(() => navigator.hardwareConcurrency));
  expect(report.browser).toContain('Chrome');
  const [{ lanes, threads }] = report.results;
  expect(threads).toBe(1);
  expect(lanes.gflops * lanes.value).toBeCloseTo((2 * 5 * 5 * 28 * 28 * 240) / 1e6);
  const markdown = await exported(page, 'Export Markdown');
  expect(markdown).toContain(`- Cores: ${report.cores}`);
  expect(markdown).toContain(`| ${rows[0].join(' | ')} |`);
  // These cases have targets, which are for the command line alone.
  expect(Object.keys(report)).toEqual(['date', 'browser', 'cores', 'engines', 'results']);
  expect(markdown).not.toMatch(/target|verdict|missed/i);

  await choose(page, site, [], []);
  await page.locator('#bench-run').click();
  await expect(problem(page)).toContainText('Choose at least one case');
  await expect(page.locator('#bench-results')).toBeHidden();
  for (const id of ['state', 'headline', 'chart'])
    await expect(page.locator(`#bench-${id}`)).toBeEmpty();
});

test('cancels in the middle of a long run, and runs again', async ({ page, site }) => {
  await choose(page, site, ['dense/matMul 1024x1024x1024'], ['cpu']);
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-state')).toContainText('1 of 1');
  await expect(page.locator('#bench-cancel')).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(page.locator('#bench-state')).toHaveText('Stopped after 0 of 1.');
  await expect(problem(page)).toBeEmpty();

  await choose(page, site, ['model/handlandmark-full'], ['litert']);
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-state')).toHaveText('Done.');
  const [row] = await rowsOf(page.locator('#bench-table'));
  expect([row[4], row[8]]).toEqual(['litert', 'match']);
});

test('names a case that is left out, and does not call a run without a ratio done', async ({
  page,
  site,
}) => {
  await choose(page, site, ['memory/exp', 'heap/facemesh'], ['pffft']);
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-left-out')).toHaveText(
    'heap/facemesh is left out: tick tfjs wasm for it.',
  );
  await expect(page.locator('#bench-state')).toContainText('Nothing could be compared');
  await expect(page.locator('#bench-table')).toContainText('it only does FFTs');
});

test('shows our figure while a peer hangs, and ends the peer at its deadline', async ({
  page,
  site,
  context,
}) => {
  const hanging = await hangOnnxRuntime(context);
  await page.clock.install();
  await pretendOneCore(page);
  await choose(page, site, ['memory/exp'], ['ort']);
  await page.locator('#bench-run').click();
  await hanging.begun;
  const table = page.locator('#bench-table');
  const [soFar] = await rowsOf(table);
  expect([soFar[2], soFar[5], soFar[7]]).toEqual([expect.stringMatching(/^about .* ms$/), '…', '']);
  await page.clock.fastForward(31_000);
  await expect(page.locator('#bench-state')).toContainText('Nothing could be compared');
  const [row, ...more] = await rowsOf(table);
  expect([row[2], row[8], more]).toEqual([
    expect.stringMatching(/^[\d.]+ ms/),
    'ort: it gave no answer in 30 s, and was stopped',
    [],
  ]);
});

test('names a ratio that is not of speeds, and keeps it out of the headline', async ({
  page,
  site,
}) => {
  await choose(page, site, ['blocking/blazepose-full', 'first/facemesh'], ['wasm']);
  await page.getByLabel('One', { exact: true }).check();
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-state')).toHaveText('Done.');
  await expect(page.locator('#bench-headline')).toHaveText(/^No case compared the speed of a run/);
  // The block is set beside the whole frame too.
  const measures = ['longest block', 'longest block', 'first run'];
  const subjects = measures.map((measure) => new RegExp(` \\(${measure}\\)$`));
  await expect(page.locator('#bench-table [data-heading=Ratio]')).toHaveText(subjects);
  await expect(page.locator('#bench-chart .label')).toHaveText(subjects);
  expect(await exported(page, 'Export Markdown')).toContain('x (longest block) |');
  const { results } = JSON.parse(await exported(page, 'Export JSON'));
  expect(results.map(({ measure }) => measure)).toEqual(measures);
});

test('does not take outputs that are all NaN for a match', async ({ page, site, context }) => {
  const node = [
    { name: 'x', op: 'Placeholder', attr: { dtype: { type: 'DT_FLOAT' } } },
    { name: 'zero', op: 'Sub', input: ['x', 'x'] },
    { name: 'y', op: 'RealDiv', input: ['zero', 'zero'] },
  ];
  const json = { modelTopology: { versions: { producer: 1 }, node } };
  await context.route('**/facemesh.json', (route) => route.fulfill({ json }));
  await choose(page, site, ['model/facemesh'], ['wasm']);
  await page.getByLabel('One', { exact: true }).check();
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-state')).toContainText('Nothing could be compared');
  await expect(page.locator('#bench-table [data-heading=Output]')).toHaveText(
    'not compared: the outputs are all NaN',
  );
  await expect(page.locator('#bench-headline')).toBeEmpty();
});
