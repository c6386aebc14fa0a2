import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { vendor } from './vendor.ts';

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

const headers = {
  // So that every engine's start is a first visit's.
  'Cache-Control': 'no-store',
  // Cross-origin isolation, without which a browser gives WebAssembly no threads.
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

// The mode "headless" builds only the blank page that `npm run bench` drives.
export default defineConfig(({ mode }) => ({
  root: path('.'),
  base: './',
  appType: 'mpa',
  cacheDir: path('../build/vite'),
  plugins: [vendor(headers)],
  resolve: {
    alias: {
      'onnxruntime-lanes': path('../js/onnxruntime/dist/index.js'),
      // What transformers.js imports. Each worker puts the runtime of its choice there.
      'onnxruntime-web/webgpu': path('src/shared/chosen-runtime.ts'),
      'tfjs-backend-lanes/tflite-arrays': path('../dist/tflite-arrays.js'),
      'tfjs-backend-lanes/tflite': path('../dist/tflite.js'),
      'tfjs-backend-lanes': path('../dist/index.js'),
      // `npm run bench` puts the real one here, to be bundled and served exactly as ours is.
      'released-lanes/tflite': path('src/shared/no-release.ts'),
      'released-lanes': path('src/shared/no-release.ts'),
    },
    // The release lies outside the checkout, and must find this copy of the first.
    // transformers.js and onnxruntime-lanes share the second, as they do when they are installed.
    dedupe: ['@tensorflow/tfjs-core', 'onnxruntime-common'],
  },
  server: { headers, fs: { allow: [path('..')] } },
  preview: { headers },
  // Most of these are imported only by workers; found late, they would make the page reload.
  optimizeDeps: {
    include: [
      '@bufbuild/protobuf/wire',
      '@litertjs/core',
      '@tensorflow/tfjs-backend-cpu',
      '@tensorflow/tfjs-converter',
      '@tensorflow/tfjs-converter/dist/operations/operation_mapper',
      '@tensorflow/tfjs-core',
      '@tensorflow/tfjs-core/dist/public/chained_ops/register_all_chained_ops',
      '@tensorflow/tfjs-layers',
      'chart.js',
      'comlink',
      'onnxruntime-common',
    ],
    // Bundled ahead, it would have a copy of its own of the chosen runtime.
    exclude: ['@huggingface/transformers'],
  },
  worker: { format: 'es' },
  build: {
    outDir: path(mode === 'headless' ? '../build/bench' : 'dist'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    rolldownOptions: {
      input: path(mode === 'headless' ? 'headless.html' : 'index.html'),
    },
  },
}));
