// What a visitor downloads to start each backend: its JavaScript and one binary, gzipped.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { BINARIES } from '../lib/native.mjs';
import { root } from '../lib/run.mjs';

const WASM = 'web/node_modules/@tensorflow/tfjs-backend-wasm/dist/';

/** @param {string[]} files */
const kilobytes = (files) =>
  files.reduce((sum, file) => sum + gzipSync(readFileSync(join(root, file))).length, 0) / 1000;

/** One entry for each binary that is built, beside the nearest binary of the wasm backend. */
export function downloadSizes() {
  return BINARIES.filter((binary) => existsSync(join(root, `dist/lanes-${binary}.wasm`))).map(
    (binary) => {
      const threaded = binary.endsWith('threads');
      const worker = threaded ? ['dist/lanes-worker.js'] : [];
      const flavour = threaded ? '-threaded-simd' : binary === 'scalar' ? '' : '-simd';
      return {
        binary,
        lanes: kilobytes(['dist/index.js', `dist/lanes-${binary}.wasm`, ...worker]),
        wasm: kilobytes([
          `${WASM}tf-backend-wasm.es2017.min.js`,
          `${WASM}tfjs-backend-wasm${flavour}.wasm`,
        ]),
      };
    },
  );
}
