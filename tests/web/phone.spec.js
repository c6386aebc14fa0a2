// The site on a screen 390 pixels wide.
import { choose, drop, expect, file, holdBack, problem, test } from './fixtures.js';

test.use({ viewport: { width: 390, height: 664 } });

/** It is wholly on screen, and nothing lies over it. */
async function expectInReach(locator) {
  await expect(locator).toBeInViewport({ ratio: 0.99 });
  await locator.click({ trial: true });
}

test('the picture stays on screen with its buttons', async ({ page, site }) => {
  for (const [view, picture, button] of [
    ['vision', '#vision-image', '#vision-camera'],
    ['sound', '#sound-spectrogram', '#sound-play'],
    ['training', '#training-loss', '#training-start'],
  ]) {
    await page.goto(`${site}#${view}`);
    await page.locator(button).evaluate((element) => element.scrollIntoView({ block: 'center' }));
    await expectInReach(page.locator(button));
    await expect(page.locator(picture)).toBeInViewport({ ratio: 0.99 });
  }
});

test('the benchmark keeps Cancel in view, and shows groups, ratios and yardsticks', async ({
  page,
  site,
}) => {
  await choose(page, site, ['fft/fft 64x400'], []);
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-state')).toContainText('1 of');
  await expect(page.locator('#bench-cancel')).toBeInViewport({ ratio: 0.99 });
  // The case is meant for a yardstick, which is not ticked.
  await expect(page.locator('#bench-state')).toHaveText('Done.');
  await expect(page.locator('#bench-chart .label')).toContainText('fft/fft 64x400 fft-512');
  await expect(page.locator('#bench-yardsticks')).toContainText(
    'fft-512 is a yardstick: lanes at 512',
  );
  const ratio = await page.locator('#bench-table [data-heading=Ratio]').boundingBox();
  expect(ratio.x + ratio.width).toBeLessThan(390);
  const table = page.locator('#bench-table');
  expect(await table.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
});

async function expectApart(one, other) {
  const [a, b] = [await one.boundingBox(), await other.boundingBox()];
  expect(a.y + a.height <= b.y || b.y + b.height <= a.y).toBe(true);
}

test('a message covers neither the picture nor the field that it is about, and can be closed', async ({
  page,
  site,
}) => {
  await page.goto(`${site}#meaning`);
  const field = page.locator('#meaning-query');
  await field.fill('');
  await page.locator('#meaning-run').click();
  for (const each of [problem(page), field]) await expect(each).toBeInViewport({ ratio: 0.99 });
  await expectApart(problem(page), field);

  await page.goto(`${site}#vision`);
  const picture = page.locator('#vision-image');
  await expect(page.locator('#vision-found')).toContainText('1 face');
  await page.locator('footer').scrollIntoViewIfNeeded();
  await drop(page, file('notes.png', 'just text'));
  await expect(problem(page)).toBeInViewport({ ratio: 0.99 });
  await expectApart(problem(page), picture);
  await page.locator('footer').scrollIntoViewIfNeeded();
  await expectApart(problem(page), picture);
  await page.getByRole('button', { name: 'Close' }).click();
  await expect(problem(page)).toBeHidden();
});

test("training's buttons and accuracy are on the first screen, and keep the focus when it ends", async ({
  page,
  site,
  context,
}) => {
  await page.goto(`${site}#training`);
  await expect(page.locator('#training-samples li')).toHaveCount(12);
  for (const id of ['loss', 'accuracy', 'start', 'stop']) {
    await expect(page.locator(`#training-${id}`)).toBeInViewport({ ratio: 0.99 });
  }
  // A run on wasm ends at its first step.
  const release = await holdBack(context, '**/tfjs-backend-wasm*.wasm');
  await page.locator('#training-backends [value=wasm]').check();
  await page.locator('#training-stop').focus();
  release();
  await expect(page.locator('#training-start')).toBeFocused();
});

test('the focus is on screen when a benchmark ends', async ({ page, site }) => {
  await choose(page, site, ['fft/fft 64x400'], []);
  await page.locator('#bench-run').press('Enter');
  await page.locator('#bench-cancel').press('Enter');
  await expect(page.locator('#bench-cancel')).toBeDisabled();
  await expect(page.locator('main :focus')).toBeInViewport();
});
