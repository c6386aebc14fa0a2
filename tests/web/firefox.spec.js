// The main path, which the configuration runs in Firefox.
import { expect, rowsOf, test } from './fixtures.js';
import { A_MAJOR, expectNotes, expectTheAstronaut } from './media.js';

test('vision, sound, training and the benchmark work', async ({ page, site }) => {
  const open = (name) => page.getByRole('link', { name }).click();
  await page.goto(site);
  await expectTheAstronaut(page, 'lanes');
  await expect(page.locator('#status')).toContainText(/SIMD and \d threads/);
  await expect(page.locator('#vision-headline')).toContainText('than wasm');
  await open('Sound');
  await expectNotes(page, A_MAJOR);
  await open('Training');
  await expect(page.locator('#training-accuracy')).toHaveText(/^([6-9]\d|100)%$/);
  await open('Benchmark');
  await page.locator('#bench-cases summary').first().waitFor();
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-state')).toHaveText('Done.');
  const [row] = await rowsOf(page.locator('#bench-table'));
  expect([row[0], row[4], row[8]]).toEqual(['model/blazeface-front', 'wasm', 'match']);
});
