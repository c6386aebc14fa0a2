// Finds the browsers installed on this machine, and tells Playwright how to launch them.
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** @typedef {'chromium' | 'firefox'} BrowserName */

const BROWSERS = {
  chromium: {
    variable: 'CHROMIUM_PATH',
    commands: ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'],
    applications: [
      '/Applications/Chromium.app/Contents/MacOS/Chromium',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
    ],
    options: { args: ['--disable-quic'] },
  },
  firefox: {
    variable: 'FIREFOX_PATH',
    commands: ['firefox', 'firefox-esr'],
    applications: [
      '/Applications/Firefox.app/Contents/MacOS/firefox',
      'C:\\Program Files\\Mozilla Firefox\\firefox.exe',
    ],
    // This channel drives a stock Firefox; the default one needs Playwright's patched build.
    options: { channel: 'moz-firefox', args: [] },
  },
};

/** @param {string} file */
function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * The browser's executable: from CHROMIUM_PATH or FIREFOX_PATH, else PATH, else the usual folders.
 * @param {BrowserName} name
 * @returns {string | undefined} undefined if it is not installed
 */
export function findBrowser(name) {
  const { variable, commands, applications } = BROWSERS[name];
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = commands.flatMap((command) => folders.map((folder) => join(folder, command)));
  return process.env[variable] || [...onPath, ...applications].find(isExecutable);
}

/**
 * Playwright's launch options for the browser. Throws, with the cure, if it is not installed.
 * @param {BrowserName} name
 * @returns {{executablePath: string, args: string[], channel?: string}}
 */
export function launchOptions(name) {
  const { variable, options } = BROWSERS[name];
  const executablePath = findBrowser(name);
  if (!executablePath) {
    throw new Error(`Cannot find ${name}. Install it, or set ${variable} to its executable.`);
  }
  return { executablePath, ...options };
}
