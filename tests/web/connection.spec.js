// A connection that is lost while the site fetches its own code.
import { choose, expect, problem, test } from './fixtures.js';

test.use({ provoked: /Failed to (load|fetch)|Initialization of backend|wasm|Aborted|ArrayBuffer/ });

const HEARS = ['#sound-notes', /A4/];
const TRAINS = ['#training-step', /^[1-9]\d* of/];
const UPSCALES = ['#smoothness-state', /Round/];

for (const [what, view, url, [result, text]] of [
  ["a worker's script", 'sound', '**/assets/worker-*.js', HEARS],
  // The script is the binary that lanes falls back on.
  ['the binary of lanes', 'sound', /lanes-.*\.wasm|\/simd-.*\.js/, HEARS],
  ['a script that a worker imports', 'training', '**/assets/trainer-*.js', TRAINS],
  ['the binary of wasm', 'smoothness', '**/tfjs-backend-wasm*.wasm', UPSCALES],
]) {
  test(`says plainly that ${what} did not arrive, and tries again`, async ({
    page,
    site,
    context,
  }) => {
    await context.route(url, (route) => route.abort('internetdisconnected'));
    await page.goto(`${site}#${view}`);
    await expect(problem(page)).toContainText('Check the connection.');
    await expect(page.locator('body')).not.toContainText(/Failed to fetch|cannot train|be trained/);
    await context.unroute(url);
    await page.getByRole('button', { name: 'Try again' }).press('Enter');
    await expect(page.locator(`[data-view=${view}]`)).toBeFocused();
    await expect(page.locator(result)).toHaveText(text);
    await expect(problem(page)).toBeEmpty();
    await expect(page.locator('#status')).toContainText('lanes runs here');
  });
}

test("the benchmark does not take a lost connection for an engine's refusal", async ({
  page,
  site,
  context,
}) => {
  await context.route('**/tf-backend-wasm*.js', (route) => route.abort('internetdisconnected'));
  await choose(page, site, ['memory/exp'], ['wasm']);
  await page.locator('#bench-run').click();
  await expect(problem(page)).toHaveText(
    'A part of this site could not be downloaded. Check the connection. Try again',
  );
});
