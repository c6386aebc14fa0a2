// Where the site's static files are, from a page or from one of its workers.

/** A worker cannot see the page's address, so it is given the site's root as its name. */
export const siteRoot = globalThis.document?.baseURI ?? (globalThis as { name?: string }).name;

export const siteUrl = (path: string): string => new URL(path, siteRoot).href;

export const PHOTO = 'astronaut.png';

export const modelPath = (name: string): string =>
  name === 'basic-pitch' ? 'vendor/basic-pitch/model.json' : `vendor/human-models/${name}.json`;

export async function fetchFromSite(path: string): Promise<Response> {
  const response = await fetch(siteUrl(path));
  if (!response.ok) throw new Error(`${path} could not be fetched (HTTP ${response.status}).`);
  return response;
}

export const importFromSite = <Module>(path: string): Promise<Module> =>
  import(/* @vite-ignore */ siteUrl(path));

export const loadPhoto = async (): Promise<ImageBitmap> =>
  createImageBitmap(await (await fetchFromSite(PHOTO)).blob());
