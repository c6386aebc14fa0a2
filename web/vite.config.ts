import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { vendor } from './vendor.ts';

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

/** Cross-origin isolation, without which a browser gives WebAssembly no threads. */
const headers = {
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
  resolve: { alias: { 'tfjs-backend-lanes': path('../dist/index.js') } },
  server: { headers, fs: { allow: [path('..')] } },
  preview: { headers },
  worker: { format: 'es' },
  build: {
    outDir: path(mode === 'headless' ? '../build/bench' : 'dist'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    minify: mode !== 'headless',
    rolldownOptions: {
      input: (mode === 'headless' ? ['headless.html'] : ['index.html']).map(path),
    },
  },
}));
