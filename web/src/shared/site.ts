// Where the site's static files are, from a page or from one of its workers.
import type { Runtime } from './chosen-runtime.ts';

/** A worker cannot see the page's address, so it is given the site's root as its name. */
export const siteRoot = globalThis.document?.baseURI ?? (globalThis as { name?: string }).name;

export const siteUrl = (path: string): string => new URL(path, siteRoot).href;

/** These have a package each. */
const OWN_PACKAGES = ['basic-pitch', 'esrgan-medium'];

export const modelPath = (name: string): string =>
  OWN_PACKAGES.includes(name) ? `vendor/${name}/model.json` : `vendor/human-models/${name}.json`;

export const importFromSite = <Module>(path: string): Promise<Module> =>
  import(/* @vite-ignore */ siteUrl(path));

/** ONNX Runtime's smallest build, which is for the CPU alone. */
export const importOrt = (): Promise<Runtime> =>
  importFromSite('vendor/onnxruntime-web/ort.wasm.min.mjs');
