// Builds the site, serves it, and fails any test whose page complains or reaches for another host.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test as base, expect as baseExpect } from '@playwright/test';
import { build, preview } from 'vite';

export const webPath = (path) => fileURLToPath(new URL(`../../web/${path}`, import.meta.url));

/** Models take a while to load and run on a busy machine. */
export const expect = baseExpect.configure({ timeout: 45_000 });

export const viteConfig = { configFile: webPath('vite.config.ts'), logLevel: 'error' };
export const anyPort = { host: '127.0.0.1', port: 0 };

/** Gives a list that fills with what the page should never do. */
export function watchForComplaints(page) {
  const complaints = [];
  page.on('console', (line) => /warn|error/.test(line.type()) && complaints.push(line.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('request', (request) => {
    const { protocol, hostname } = new URL(request.url());
    if (protocol.startsWith('http') && hostname !== anyPort.host) complaints.push(request.url());
  });
  return complaints;
}

export const test = base.extend({
  scratch: [
    async ({ browserName }, use) => {
      const folder = mkdtempSync(join(tmpdir(), `lanes-web-${browserName}-`));
      await use(folder);
      rmSync(folder, { recursive: true });
    },
    { scope: 'worker' },
  ],

  site: [
    async ({ scratch }, use) => {
      const config = { ...viteConfig, build: { outDir: join(scratch, 'site') }, preview: anyPort };
      await build(config);
      const server = await preview(config);
      await use(server.resolvedUrls.local[0]);
      await server.close();
    },
    { scope: 'worker', timeout: 120_000 },
  ],

  /** A pattern for the complaints that a test provokes. */
  provoked: [undefined, { option: true }],

  page: async ({ page, provoked }, use, testInfo) => {
    testInfo.setTimeout(120_000);
    const complaints = watchForComplaints(page);
    await use(page);
    expect(complaints.filter((text) => !provoked?.test(text))).toEqual([]);
  },
});

export const file = (name, content) => ({ name, mimeType: '', buffer: Buffer.from(content) });

export const photo = () => readFileSync(webPath('public/astronaut.png'));

/** The message that the open view shows. */
export const problem = (page) => page.locator('[data-view]:not([hidden]) .problem');

/** Drops the files on the open view, as from a file manager. */
export async function drop(page, ...files) {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, content] of files) {
        transfer.items.add(
          new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name),
        );
      }
      return transfer;
    },
    files.map(({ name, buffer }) => [name, buffer.toString('base64')]),
  );
  await page.dispatchEvent('[data-view]:not([hidden])', 'drop', { dataTransfer });
}

/** The text of each cell in the body of the table. */
export const rowsOf = (table) =>
  table
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** Opens the benchmark, and ticks exactly these cases and engines. */
export async function choose(page, site, cases, peers) {
  await page.goto(`${site}#benchmark`);
  await page.locator('#bench-cases summary').first().waitFor();
  await page
    .locator('#bench-form [type=checkbox][name]')
    .evaluateAll(
      (boxes, wanted) =>
        boxes.forEach((box) => box.checked === wanted.includes(box.value) || box.click()),
      [...cases, ...peers],
    );
}

/** Delays the answers to these requests until the function that it gives is called. */
export async function holdBack(context, url) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await context.route(url, (route) => released.then(() => route.continue()));
  return release;
}

/** Puts a runtime in the place of ONNX Runtime whose first run never ends. `begun` resolves in that run. */
export async function hangOnnxRuntime(context) {
  const body = `
    export const env = { wasm: {}, versions: {} };
    export class Tensor {}
    async function run() {
      await fetch('/hanging');
      await new Promise(() => {});
    }
    export const InferenceSession = { create: async () => ({ run }) };`;
  const headers = { 'Content-Type': 'text/javascript' };
  await context.route('**/ort.wasm.min.mjs', (route) => route.fulfill({ body, headers }));
  let begin;
  const begun = new Promise((resolve) => (begin = resolve));
  await context.route('**/hanging', (route) => route.fulfill({ body: '' }).then(begin));
  return { begun };
}

/** Threads need a long warm-up. Call it before the page opens. */
export const pretendOneCore = (page) =>
  page.addInitScript(() => Object.defineProperty(navigator, 'hardwareConcurrency', { value: 1 }));

/** A headless tab is never hidden. This one says that it is, until the page calls `setHidden(false)`. */
export const startHidden = (page) =>
  page.addInitScript(() => {
    window.setHidden = (value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    };
    window.setHidden(true);
  });
