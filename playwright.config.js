import { defineConfig } from '@playwright/test';
import { findBrowser, launchOptions } from './scripts/lib/browsers.mjs';

/** A browser that is not installed fails only the projects that use it. */
function using(browserName) {
  if (!findBrowser(browserName)) return { browserName };
  const { channel, ...options } = launchOptions(browserName);
  return { browserName, channel, launchOptions: options };
}

const chromium = using('chromium');
const firefox = using('firefox');
const installed = { dependencies: ['install'] };
const standIn = { testMatch: 'tests/node/*.spec.js', dependencies: ['node-install'] };
const onnx = {
  testMatch: 'tests/onnxruntime/*.spec.js',
  dependencies: ['onnx-install'],
  use: chromium,
};
// Tests with this tag, and the projects named `extended-*`, are left to `npm run test:extended`.
const EXTENDED = /@extended/;

export default defineConfig({
  testDir: 'tests',
  timeout: 180_000,
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  projects: [
    { name: 'install', testMatch: 'package/install.setup.js' },
    {
      name: 'conformance',
      testMatch: 'conformance/*.spec.js',
      grepInvert: EXTENDED,
      use: chromium,
    },
    {
      name: 'package',
      testMatch: 'package/*.spec.js',
      testIgnore: 'webkit.spec.js',
      grepInvert: EXTENDED,
      use: chromium,
      ...installed,
    },
    { name: 'node-install', testMatch: 'tests/node/install.setup.js' },
    { name: 'node', ...standIn, grepInvert: EXTENDED },
    { name: 'onnx-install', testMatch: 'tests/onnxruntime/install.setup.js' },
    { name: 'onnx', ...onnx, grepInvert: EXTENDED },
    {
      name: 'web',
      testMatch: 'web/*.spec.js',
      testIgnore: 'firefox.spec.js',
      grepInvert: EXTENDED,
      use: chromium,
    },
    { name: 'extended-node', ...standIn, grep: EXTENDED },
    { name: 'extended-onnx', ...onnx, grep: EXTENDED },
    {
      name: 'extended-chromium',
      testMatch: '*.spec.js',
      testIgnore: [standIn.testMatch, onnx.testMatch],
      grep: EXTENDED,
      use: chromium,
    },
    {
      name: 'extended-firefox-conformance',
      testMatch: 'conformance/*.spec.js',
      grep: /@firefox/,
      use: firefox,
    },
    {
      name: 'extended-firefox',
      testMatch: ['package/loading.spec.js', 'web/firefox.spec.js'],
      use: firefox,
      // Under WebDriver BiDi, about one `new Worker` in 20 inside a worker never returns. A page
      // with none of our code shows it too, and a Firefox that nothing drives does not.
      retries: 3,
      timeout: 90_000,
      ...installed,
    },
    { name: 'extended-webkit', testMatch: 'package/webkit.spec.js', ...installed },
  ],
});
