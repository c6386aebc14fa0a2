// The site as a whole: how it is served, and on what it can be used.
import { join } from 'node:path';
import { createServer, preview } from 'vite';
import {
  anyPort,
  choose,
  drop,
  expect,
  pretendOneCore,
  startHidden,
  test,
  viteConfig,
} from './fixtures.js';
import { A_MAJOR, expectNotes, expectTheAstronaut, faceDetector } from './media.js';

test('works from the development server', async ({ page }) => {
  const server = await (await createServer({ ...viteConfig, server: anyPort })).listen();
  try {
    await page.goto(server.resolvedUrls.local[0]);
    await expectTheAstronaut(page, 'lanes');
    await expect(page.locator('#vision-headline')).toContainText('than wasm');
    await page.goto('about:blank');
  } finally {
    await server.close();
  }
});

test('the production build works in a folder of a host that sends no headers, and says how to get threads', async ({
  page,
  site,
  scratch,
}) => {
  await page.goto(site);
  const build = { outDir: join(scratch, 'site') };
  const host = await preview({ configFile: false, base: '/some/folder/', build, preview: anyPort });
  try {
    await page.goto(host.resolvedUrls.local[0]);
    await expectTheAstronaut(page, 'lanes');
    await expect(page.locator('#status')).toContainText(/1 thread .*Cross-Origin-Opener-Policy/);
    await expect(page.locator('#vision-headline')).toContainText('than wasm');
    await page.getByRole('link', { name: 'Sound' }).click();
    await expectNotes(page, A_MAJOR);
    await choose(page, host.resolvedUrls.local[0], ['memory/exp'], ['wasm']);
    await expect(page.locator('#bench-threads label')).toHaveText(['One']);
    await page.locator('#bench-run').click();
    await expect(page.locator('#bench-table [data-heading=Output]')).toHaveText('match');
    await page.getByRole('link', { name: 'Your model' }).click();
    await drop(page, faceDetector());
    await page.locator('#model-run').click();
    await expect(page.locator('#model-headline')).toContainText('than LiteRT.js');
    await page.goto('about:blank');
  } finally {
    await host.close();
  }
});

test('fits a phone, in light and dark', async ({ page, site }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(site);
  for (const link of await page.getByRole('link').all()) {
    await link.click();
    await expect(link).toHaveAttribute('aria-current', 'page');
    await expect(page.locator('[data-view]:visible')).toHaveAttribute(
      'aria-label',
      await link.textContent(),
    );
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
  const redOfGround = () =>
    page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  expect(await redOfGround()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await redOfGround()).toBeLessThan(50);
});

test('can be used by keyboard alone', async ({ page, site }) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.goto(site);
  await expectTheAstronaut(page, 'lanes');
  await press(...Array(8).fill('Tab'), 'ArrowDown');
  await expectTheAstronaut(page, 'wasm');
  const choosing = page.waitForEvent('filechooser');
  await press('Tab', 'Tab', 'Enter');
  await choosing;
  await press(...Array(6).fill('Shift+Tab'), 'Enter');
  await expectNotes(page, A_MAJOR);
});

test('no comparison is made in a hidden tab', async ({ page, site }) => {
  /** What would have been shown by then is not, until the tab is. */
  async function expectToWait(locator, text) {
    await page.waitForTimeout(3000);
    await expect(locator).not.toContainText(text);
    await page.evaluate(() => window.setHidden(false));
    await expect(locator).toContainText(text);
    await page.evaluate(() => window.setHidden(true));
  }
  await pretendOneCore(page);
  await startHidden(page);
  await page.goto(site);
  await expect(page.locator('#status')).toContainText('lanes runs here');
  await expectToWait(page.locator('#vision-found'), '1 face');
  await choose(page, site, ['memory/exp'], ['wasm']);
  await page.locator('#bench-run').click();
  await expect(page.locator('#bench-results')).toBeVisible();
  await expectToWait(page.locator('#bench-state'), 'Done.');
});
