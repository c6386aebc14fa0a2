import { expect, problem, test } from './fixtures.js';

test('the CNN learns on lanes, and wasm is shown to lack a kernel', async ({ page, site }) => {
  await page.goto(`${site}#training`);
  await expect(page.locator('#training-step')).toHaveText('300 of 300');
  // Guessing gets 25%; training gets 95% or more from nearly any start.
  expect(parseInt(await page.locator('#training-accuracy').textContent())).toBeGreaterThan(80);
  await expect(page.locator('#training-samples li')).toHaveCount(12);

  await page.locator('#training-backends [value=wasm]').check();
  await expect(problem(page)).toContainText(/wasm backend cannot train.*Conv2DBackpropFilter/);
  await page.locator('#training-backends [value=lanes]').check();
  await expect(page.locator('#training-step')).toHaveText(/^[1-9]\d* of/);
  await expect(problem(page)).toBeEmpty();
});
