import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const binary = process.env.LANES_TEST_BINARY ?? 'relaxed-threads';
const dist = binary === 'sanitized' ? 'build/sanitized/dist' : 'dist';

export default defineConfig({
  resolve: {
    alias: [
      { find: /^tfjs-backend-lanes$/, replacement: resolve(dist, 'index.js') },
      {
        find: /^onnxruntime-lanes$/,
        replacement: resolve(dist, '../js/onnxruntime/dist/index.js'),
      },
      {
        find: /^tfjs-backend-lanes\/(arrays|tflite|tflite-arrays)$/,
        replacement: resolve(dist, '$1.js'),
      },
    ],
  },
  test: {
    // A file named for a kind of build runs on that kind alone.
    include: ['tests/**/*.test.js', `tests/**/*.${binary.split('-').at(-1)}.js`],
    // The built package runs as users get it, and one process loads it once for all files.
    server: { deps: { external: [/\/dist\//] } },
    isolate: false,
    setupFiles: ['tests/support/setup.js'],
    // A sanitizer's report must be out before the process ends.
    disableConsoleIntercept: true,
    maxWorkers: 1,
    testTimeout: 120_000,
  },
});
