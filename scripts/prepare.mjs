/** Builds the package for `npm pack`, `npm publish` and an install from git or from a folder. */
import { realpathSync } from 'node:fs';
import { root } from './lib/run.mjs';

// npm also runs this after installing the checkout's own packages, which should stay quick.
const { npm_command: command = '', INIT_CWD: caller = '.' } = process.env;
const isOwnInstall =
  ['ci', 'install'].includes(command) && realpathSync(caller) === realpathSync(root);
if (!isOwnInstall) await import('./build.mjs');
