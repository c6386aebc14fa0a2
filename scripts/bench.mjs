// Drives a browser through the benchmark in web/src/bench. See docs/benchmark.md, or --help.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { addApps, setUpApps } from './bench/apps.mjs';
import { downloadSizes } from './bench/downloads.mjs';
import { parseOptions, USAGE } from './bench/options.mjs';
import { releasedEntry } from './bench/release.mjs';
import { launchOptions } from './lib/browsers.mjs';
import { installPackages } from './lib/install.mjs';
import { fail, root, run } from './lib/run.mjs';

/** @param {string} path as the user typed it: npm runs scripts from the root of the package */
const userPath = (path) => resolve(process.env.INIT_CWD ?? '.', path);

/**
 * A model's file and the files beside it that it names, or nothing if there is no such file.
 * @param {string} path
 */
function modelFiles(path) {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const model = readFileSync(path);
  const closer = /\.json$/i.test(path) ? '"' : '';
  const isWeights = (/** @type {string} */ name) =>
    !/\.(json|onnx|tflite)$/i.test(name) && model.includes(name + closer);
  const folder = dirname(path);
  const neighbours = readdirSync(folder).filter(
    (name) => isWeights(name) && statSync(join(folder, name)).isFile(),
  );
  return [basename(path), ...neighbours].map((name) => ({
    name,
    content: readFileSync(join(folder, name), 'base64'),
  }));
}

/** Makes ready what the chosen cases need, and nothing else. @param {{ release?: string }} request */
async function preparedFor(request) {
  const { runnerImport } = await import('vite');
  const { module } = await runnerImport(join(root, 'web/src/bench/request.ts'));
  const { needsRelease, needsApps } = /** @type {any} */ (module);
  return {
    release: needsRelease(request) ? await releasedEntry(request.release) : undefined,
    camera: needsApps(request) ? await setUpApps() : undefined,
  };
}

/** Puts the .tflite files of a folder on the built site. @param {string} folder */
function addModels(folder) {
  const target = join(root, 'build/bench/models');
  mkdirSync(target);
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.tflite')))
    copyFileSync(join(folder, name), join(target, name));
}

/** Puts the folder on the built site, with a recording for Whisper. @param {string} folder */
function addOnnxModels(folder) {
  const site = join(root, 'build/bench');
  // A link, as the models take gigabytes.
  symlinkSync(folder, join(site, 'onnx'), 'junction');
  copyFileSync(join(root, 'tests/onnxruntime/app/speech.wav'), join(site, 'speech.wav'));
}

/** @param {string | undefined} release @param {string | undefined} models */
async function servePage(release, models) {
  const { build, preview } = await import('vite');
  /** @type {Record<string, string>} */
  const alias = release
    ? { 'released-lanes/tflite': join(dirname(release), 'tflite.js'), 'released-lanes': release }
    : {};
  /** @type {import('vite').InlineConfig} */
  const config = {
    configFile: join(root, 'web/vite.config.ts'),
    mode: 'headless',
    logLevel: 'error',
    resolve: { alias },
  };
  await build(config);
  if (models) addModels(userPath(models));
  return preview({ ...config, preview: { host: '127.0.0.1', port: 0 } });
}

/** @param {ReturnType<typeof parseOptions>} options */
async function runInBrowser(options) {
  for (const [name, folder] of Object.entries({ models: options.models, onnx: options.onnx })) {
    if (folder && !existsSync(userPath(folder)))
      throw new Error(`--${name} takes a folder; there is no "${folder}".`);
  }
  const request = {
    ...options,
    files: options.profile ? modelFiles(userPath(options.profile)) : undefined,
    shapes: options.shape,
    downloads: downloadSizes(),
  };
  const { release, camera } = await preparedFor(request);
  const name = /** @type {'chromium' | 'firefox'} */ (options.browser);
  const launch = launchOptions(name);
  const v8Flags = [
    ...(options.wide ? ['--wasm-revectorize'] : []),
    ...(options['no-vnni'] ? ['--no-enable-avx-vnni'] : []),
  ];
  const args = [
    ...launch.args,
    ...(camera ?? []),
    ...(v8Flags.length > 0 ? [`--js-flags=${v8Flags.join(' ')}`] : []),
  ];
  const launching = import('@playwright/test').then((playwright) =>
    playwright[name].launch({ ...launch, args }),
  );
  const [server, browser] = await Promise.all([servePage(release, options.models), launching]);
  try {
    if (camera) addApps(join(root, 'build/bench'));
    const page = await browser.newPage();
    page.on('console', (line) => /warn|error/.test(line.type()) && console.warn(line.text()));
    await page.exposeFunction('printLine', console.log);
    if (options.onnx) addOnnxModels(userPath(options.onnx));
    await page.goto(`${server.resolvedUrls?.local[0]}headless.html`);
    return await page.evaluate((request) => {
      const { runBenchmark, printLine } = /** @type {any} */ (globalThis);
      return runBenchmark(request, printLine).catch((/** @type {Error} */ { message }) => ({
        message,
      }));
    }, request);
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}

async function main() {
  const options = parseOptions();
  if (options.help) return console.log(USAGE);
  if (!options['no-build']) await run(process.execPath, ['scripts/build.mjs']);
  await installPackages('web');
  if (!existsSync(join(root, 'dist/index.js')))
    throw new Error('dist/ is empty: run npm run build.');

  const { message, failed, json, markdown } = await runInBrowser(options);
  if (message) throw new Error(message);
  if (options.json && json) writeFileSync(userPath(options.json), json);
  if (options.markdown && markdown) writeFileSync(userPath(options.markdown), markdown);
  // A missed target is a measurement; only a wrong answer or a failure of ours is an error.
  if (failed) process.exitCode = 1;
}

await main().catch((error) => fail(error.message));
