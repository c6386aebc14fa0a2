import { expect, startHidden, test } from './fixtures.js';

/** Notes, for each panel, the states of its badge and how often its wheel turned while it was at work. */
function watchPanels() {
  window.seen = {};
  for (const panel of document.querySelectorAll('.panel')) {
    const own = (window.seen[panel.id] = { badges: [], turns: 0 });
    const [badge, spinner] = ['.badge', '.spinner'].map((part) => panel.querySelector(part));
    new MutationObserver(() => own.badges.push(badge.textContent)).observe(badge, {
      childList: true,
    });
    new MutationObserver(() => (own.turns += panel.ariaBusy === 'true' ? 1 : 0)).observe(spinner, {
      attributes: true,
    });
  }
}

test('lanes answers while it upscales, wasm freezes, and their pictures agree', async ({
  page,
  site,
}) => {
  await page.goto(`${site}#smoothness`);
  await page.evaluate(watchPanels);
  await expect(page.locator('#smoothness-headline')).toContainText(
    'is the longest freeze on lanes',
    { timeout: 100_000 },
  );
  const seen = await page.evaluate(() => window.seen);
  expect(seen['smoothness-wasm'].badges).toContain('Frozen');
  // A thread that blocks can answer only what it was asked before it began.
  expect(seen['smoothness-wasm'].turns).toBeLessThanOrEqual(2);
  expect(seen['smoothness-lanes'].turns).toBeGreaterThan(2);

  const [width, apart, fromPhoto] = await page.evaluate(async () => {
    const canvases = [...document.querySelectorAll('.panel canvas')];
    const { width } = canvases[0];
    const photo = await createImageBitmap(await (await fetch('astronaut.png')).blob());
    const [ours, theirs, original] = [...canvases, photo].map((image) => {
      const context = new OffscreenCanvas(width, width).getContext('2d');
      context.drawImage(image, 0, 0, width, width);
      return context.getImageData(0, 0, width, width).data;
    });
    const meanGap = (other) =>
      ours.reduce((sum, value, i) => sum + Math.abs(value - other[i]), 0) / ours.length;
    return [width, meanGap(theirs), meanGap(original)];
  });
  expect(width).toBe(320);
  expect(apart).toBeLessThan(0.01);
  expect(fromPhoto).toBeLessThan(8);
});

/** Calls `act` in the page when the backend's next turn begins, before that turn can end. */
const atNextTurn = (page, backend, act) =>
  page.evaluate(`new Promise((resolve) => {
    const panel = document.querySelector('#smoothness-${backend}');
    new MutationObserver((_, observer) => {
      if (panel.ariaBusy !== 'true') return;
      observer.disconnect();
      resolve((${act})());
    }).observe(panel, { attributeFilter: ['aria-busy'] });
  })`);

const figure = (page, backend, name) => page.locator(`#smoothness-${backend} .${name}`);

const msOf = async (locator) => parseFloat((await locator.textContent()).replace(',', ''));

test('waits for a hidden tab, and does not count a turn that was hidden', async ({
  page,
  site,
}) => {
  await startHidden(page);
  await page.goto(`${site}#smoothness`);
  await expect(page.locator('#smoothness-state')).toHaveText('Round 1 of 4');
  expect(await page.locator('.panel[aria-busy]').count()).toBe(0);

  await Promise.all([
    atNextTurn(page, 'lanes', () => window.setHidden(true)),
    page.evaluate(() => window.setHidden(false)),
  ]);
  await expect(page.locator('#smoothness-lanes')).toHaveAttribute('aria-busy', 'false');
  await expect(figure(page, 'lanes', 'longest-freeze')).toHaveText('…');
  await page.evaluate(() => window.setHidden(false));
  await expect(figure(page, 'lanes', 'longest-freeze')).toHaveText(/[1-9].* ms/);
});

test("keeps the longest freeze, leaves out the page's stalls, and can be run again during wasm's turn", async ({
  page,
  site,
}) => {
  await startHidden(page);
  await page.goto(`${site}#smoothness`);
  const read = (name) => msOf(figure(page, 'lanes', name));
  const [, state] = await Promise.all([
    // The stall outlasts the turn, unless the machine is very slow.
    atNextTurn(page, 'lanes', () =>
      setTimeout(() => {
        for (const end = performance.now() + 3000; performance.now() < end;);
      }, 50),
    ),
    atNextTurn(page, 'wasm', () => {
      document.querySelector('#smoothness-start').click();
      const [wheel, wasm] = document.querySelectorAll(
        '#smoothness-lanes .spinner, #smoothness-wasm',
      );
      window.turnsMeanwhile = 0;
      const count = () => (window.turnsMeanwhile += wasm.ariaBusy === 'true' ? 1 : 0);
      new MutationObserver(count).observe(wheel, { attributes: true });
      window.firstTurn = [...document.querySelectorAll('#smoothness-lanes dd')].map((each) =>
        parseFloat(each.textContent.replace(',', '')),
      );
      return document.querySelector('#smoothness-state').textContent;
    }),
    page.evaluate(() => window.setHidden(false)),
  ]);
  expect(state).toBe('Waiting for wasm to end its turn…');
  const [, firstFreeze, firstTime] = await page.evaluate(() => window.firstTurn);
  expect(firstFreeze).toBeLessThanOrEqual(firstTime);

  await expect(figure(page, 'wasm', 'time')).toHaveText(/ms/);
  expect(await page.evaluate(() => window.turnsMeanwhile)).toBeGreaterThan(2);

  await atNextTurn(page, 'wasm', () => window.setHidden(true));
  const longest = await read('longest-freeze');
  expect(longest).toBeGreaterThanOrEqual(Math.max(firstFreeze, await read('last-freeze')));
  expect(await msOf(page.locator('#smoothness-headline b'))).toBe(longest);
});
