import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { root, run, step } from './run.mjs';

/** @param {string} file */
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** Whether each package that the folder asks for is there, at the locked version. @param {string} cwd */
function isUpToDate(cwd) {
  const { packages } = readJson(join(cwd, 'package-lock.json'));
  const { dependencies, devDependencies } = packages[''];
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const manifest = join(cwd, 'node_modules', name, 'package.json');
    const locked = packages[`node_modules/${name}`].version;
    return existsSync(manifest) && readJson(manifest).version === locked;
  });
}

/** Runs `npm ci` in a folder, unless there is no need. @param {string} folder */
export async function installPackages(folder) {
  const cwd = resolve(root, folder);
  // `npm ci` would empty a linked folder that others share.
  const isLinked = lstatSync(join(cwd, 'node_modules'), {
    throwIfNoEntry: false,
  })?.isSymbolicLink();
  if (isLinked || isUpToDate(cwd)) return;
  step(`Installing the npm packages of ${cwd}`);
  await run('npm', ['ci', '--include=dev', '--ignore-scripts'], { cwd });
}
