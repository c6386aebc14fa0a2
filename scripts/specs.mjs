/**
 * Runs tfjs-core's specs in a browser on what is in dist/, and prints those that fail.
 *
 *     node scripts/specs.mjs [--filter regex] [--binary name] [--backend cpu] [--no-defer]
 *                            [--browser chromium|firefox] [--max-failures n]
 */
import { parseArgs } from 'node:util';
import { chromium, firefox } from '@playwright/test';
import { runSpecs } from '../tests/conformance/run-specs.js';
import { launchOptions } from './lib/browsers.mjs';

const { values } = parseArgs({
  options: {
    filter: { type: 'string', default: '' },
    binary: { type: 'string', default: 'relaxed-threads' },
    backend: { type: 'string', default: 'lanes' },
    'no-defer': { type: 'boolean', default: false },
    browser: { type: 'string', default: 'chromium' },
    'max-failures': { type: 'string', default: '40' },
  },
});

const browserName = values.browser === 'firefox' ? 'firefox' : 'chromium';
const browser = await { chromium, firefox }[browserName].launch(launchOptions(browserName));
const { diagnostics, results } = await runSpecs(browser, {
  ...values,
  defer: !values['no-defer'],
}).finally(() => browser.close());

/** @param {string} status */
const withStatus = (status) => results.filter((result) => result.status === status);
const failed = withStatus('failed');
for (const { name, messages } of failed.slice(0, Number(values['max-failures']))) {
  console.log(`FAIL ${name}\n     ${messages[0].replace(/\s+/g, ' ').slice(0, 240)}`);
}
const subject = diagnostics ? `${diagnostics.binary}, ${diagnostics.threads} thread(s)` : 'cpu';
const counts = ['passed', 'failed', 'pending'].map((s) => `${withStatus(s).length} ${s}`);
console.log(`${counts.join(', ')} (${subject})`);
process.exitCode = failed.length > 0 || results.length === 0 ? 1 : 0;
