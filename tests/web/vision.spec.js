import { drop, expect, file, problem, test } from './fixtures.js';
import { distanceOf, expectTheAstronaut, NOSE, shiftedPhoto } from './media.js';

test('finds the face and the pose on relaxed SIMD and threads, and times both backends', async ({
  page,
  site,
}) => {
  await page.goto(site);
  await expectTheAstronaut(page, 'lanes');
  const threads = await page.evaluate(() => Math.min(navigator.hardwareConcurrency, 8));
  await expect(page.locator('#status')).toContainText(`relaxed SIMD and ${threads} threads`);
  await expect(page.locator('#vision-backends .time')).toHaveText([
    /\d ms$/,
    /\d ms$/,
    'not run yet',
  ]);
  await expect(page.locator('#vision-headline')).toHaveText(/^[\d.]+× (faster|slower) than wasm/);
});

test('gives the same answers on wasm and cpu', async ({ page, site }) => {
  await page.goto(site);
  for (const backend of ['wasm', 'cpu']) {
    await page.locator(`#vision-backends [value=${backend}]`).check();
    await expectTheAstronaut(page, backend);
  }
});

test('names a file that is no image, then reads one that is not square', async ({ page, site }) => {
  await page.goto(site);
  await expectTheAstronaut(page, 'lanes');
  await page.setInputFiles('#vision-file', file('<b>notes.png', 'just text'));
  await expect(problem(page)).toContainText('<b>notes.png is not an image');

  await drop(page, file('wide.jpg', await shiftedPhoto(page, 100)));
  await expect.poll(() => distanceOf(page, 'nose', [NOSE[0] + 100, NOSE[1]])).toBeLessThan(10);
  await expect(problem(page)).toBeEmpty();
});
