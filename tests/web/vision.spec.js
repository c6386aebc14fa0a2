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

test('gives the same answers on wasm and cpu, and forgets their ratio with the picture', async ({
  page,
  site,
}) => {
  await page.goto(site);
  for (const backend of ['wasm', 'cpu']) {
    await page.locator(`#vision-backends [value=${backend}]`).check();
    await expectTheAstronaut(page, backend);
  }
  const headline = page.locator('#vision-headline');
  await expect(headline).toContainText('than cpu');

  // A new picture has no times yet. This one is black artwork on a transparent ground.
  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><path d="M0 0h9v9H0"/></svg>';
  await page.setInputFiles('#vision-file', { ...file('ink.svg', svg), mimeType: 'image/svg+xml' });
  const image = page.locator('#vision-image');
  await expect(image).toHaveAttribute('width', '90');
  const [said, row, pixels] = await image.evaluate((canvas) => [
    document.querySelector('#vision-headline').textContent,
    document.querySelector('#vision-backends label:last-child .time').textContent,
    [...canvas.getContext('2d').getImageData(8, 0, 2, 1).data],
  ]);
  expect(said.includes('than cpu')).toBe(row.endsWith('ms'));
  expect([pixels.slice(0, 4), pixels.slice(4)]).toEqual([
    [0, 0, 0, 255],
    [170, 170, 170, 255],
  ]);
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

test.describe(() => {
  test.use({ provoked: /Failed to load resource/ });

  test('says which download failed, and tries again', async ({ page, site, context }) => {
    const mishaps = [
      (route) => route.abort('internetdisconnected'),
      (route) => route.fulfill({ status: 503, body: 'Later' }),
      (route) => route.fulfill({ body: '<html>' }),
    ];
    await context.route('**/movenet-lightning.bin', (route) =>
      mishaps.length ? mishaps.shift()(route) : route.continue(),
    );
    await page.goto(site);
    for (const cause of [
      ' could not be downloaded: the server could not be reached',
      ' could not be downloaded: the server answered 503',
      ': 6 bytes of weights',
    ]) {
      await expect(problem(page)).toContainText(`movenet-lightning.bin${cause}`);
      await expect(page.locator('#vision-headline')).toContainText('no comparison');
      await page.getByRole('button', { name: 'Try again' }).click();
    }
    await expectTheAstronaut(page, 'lanes');
    await expect(problem(page)).toBeEmpty();
  });
});
