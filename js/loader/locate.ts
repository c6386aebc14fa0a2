/** Where the binaries and the worker are. */
import type { FileName } from './binaries';
import { nodeModule } from './platform';

// Written out in full, since bundlers look for this very pattern to copy the files. The query keeps
// Vite from turning the worker into a data URL, which a Content-Security-Policy would block.
const BESIDE_THIS_MODULE: Record<FileName, () => URL> | null = IS_INLINE
  ? null
  : {
      'lanes-scalar.wasm': () => new URL('./lanes-scalar.wasm', import.meta.url),
      'lanes-simd.wasm': () => new URL('./lanes-simd.wasm', import.meta.url),
      'lanes-relaxed.wasm': () => new URL('./lanes-relaxed.wasm', import.meta.url),
      'lanes-simd-threads.wasm': () => new URL('./lanes-simd-threads.wasm', import.meta.url),
      'lanes-relaxed-threads.wasm': () => new URL('./lanes-relaxed-threads.wasm', import.meta.url),
      'lanes-worker.js': () => new URL('./lanes-worker.js?no-inline', import.meta.url),
    };

/** The URL of one of the package's own files, or its bare name if the bundle has lost track. */
export function ownLocation(file: FileName): string {
  try {
    // Before version 8, Vite's dev server moves a package's JavaScript away from its other files.
    const url = BESIDE_THIS_MODULE?.[file]().href;
    return url?.replace('/.vite/deps/lanes-', '/tfjs-backend-lanes/dist/lanes-') ?? file;
  } catch {
    // A bundle that is no module has no `import.meta.url`.
    return file;
  }
}

/** Resolves a location against the page, or in Node against the working directory. */
export function urlOf(location: string): URL {
  const base = globalThis.document?.baseURI ?? globalThis.location?.href;
  // One letter before the colon is a Windows drive.
  const isUrl = /^[a-z][a-z\d+.-]+:/i.test(location);
  const path = base || isUrl ? undefined : nodeModule('url')?.pathToFileURL(location);
  return path ?? new URL(location, isUrl ? undefined : base);
}

export const isOldFileName = (location: string): boolean =>
  /tfjs-backend-wasm[^/\\]*\.wasm($|[?#])/.test(location);

/** Whether a location is meant for `@tensorflow/tfjs-backend-wasm`, whose files we cannot run. */
export function isOldLocation(location: string): boolean {
  if (isOldFileName(location)) return true;
  if (!location.includes('tfjs-backend-wasm') || !/^(https?:)?\/\//i.test(location)) return false;
  const host = location.split('/')[2];
  return host !== globalThis.location?.host;
}
