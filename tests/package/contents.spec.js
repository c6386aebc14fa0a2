// What is in the tarball.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@playwright/test';
import { build } from 'esbuild';
import { BINARIES } from '../../scripts/lib/native.mjs';
import { attempt, root } from '../../scripts/lib/run.mjs';
import { dist, project, tarball } from './project.js';

const passes = (script, ...args) => attempt(process.execPath, [script, ...args], { cwd: project });

test('publint passes', async () => {
  expect(await passes('node_modules/publint/src/cli.js', 'run', tarball, '--strict')).toBe(true);
});

test('arethetypeswrong passes', async () => {
  const cli = 'node_modules/@arethetypeswrong/cli/dist/index.js';
  expect(await passes(cli, tarball, '--no-definitely-typed', '--format=ascii')).toBe(true);
});

test("a user's TypeScript compiles, and sees no internals", async () => {
  const flags = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--types',
    'offscreencanvas',
  ];
  expect(
    await passes(join(root, 'node_modules/typescript/bin/tsc'), ...flags, 'app/types.ts'),
  ).toBe(true);
  for (const file of readdirSync(dist).filter((name) => /\.d\.c?ts$/.test(name))) {
    expect(readFileSync(join(dist, file), 'utf8')).not.toMatch(
      /\b(Storage|Value|Native|realm)\b|from ["'][.#]/,
    );
  }
});

test('the modules import only tfjs-core', async () => {
  const { metafile } = await build({
    absWorkingDir: dist,
    entryPoints: ['index.js', 'inline.js', 'arrays.js'],
    bundle: true,
    format: 'esm',
    external: ['*'],
    outdir: 'unwritten',
    write: false,
    metafile: true,
  });
  const importsOf = (file) => [...new Set(metafile.inputs[file].imports.map(({ path }) => path))];
  expect(importsOf('index.js')).toEqual(['@tensorflow/tfjs-core']);
  expect(importsOf('inline.js')).toEqual(['@tensorflow/tfjs-core']);
  expect(importsOf('arrays.js')).toEqual([]);
});

test('the JavaScript and any one binary are at most 280 KB gzipped', () => {
  const gzipped = (...files) =>
    files.reduce((sum, file) => sum + gzipSync(readFileSync(join(dist, file))).length, 0);
  for (const binary of BINARIES) {
    const size = gzipped('index.js', 'lanes-worker.js', `lanes-${binary}.wasm`);
    expect.soft(size, binary).toBeLessThanOrEqual(280_000);
  }
  expect(gzipped('inline.js'), 'inline').toBeLessThanOrEqual(280_000);
});

test('the licence and the notices of bundled code are shipped', () => {
  expect(readFileSync(join(dist, '../LICENSE'), 'utf8')).toContain('Apache License');
  expect(readFileSync(join(dist, '../NOTICE'), 'utf8')).toMatch(/tfjs-backend-cpu.*Emscripten/s);
});
