/** Gets the files of weights that a model names: from the `externalData` option, or from beside it. */
import type { InferenceSession } from 'onnxruntime-common';
import type { FetchFile } from '../formats/onnx/format';
import { classOf } from '../loader/binaries';
import { urlOf } from '../loader/locate';
import { nodeModule } from '../loader/platform';
import { borrowed } from '../model/borrowed';
import { bytesOf } from '../model/source';

type Option = InferenceSession.SessionOptions['externalData'];

/** Exporters and users write a name with or without this. */
const plainName = (path: string): string => path.replace(/^(\.\/)+/, '');

const OUTSIDE = "it lies outside the model's folder";

/** Each part is escaped, so that none can be a scheme, a query or a disguised `..`. */
function urlBeside(model: URL, location: string): URL {
  const parts = location.split(/[/\\]/);
  if (parts[0] === '' || parts.includes('..') || /^[a-z]:/i.test(location))
    throw new Error(OUTSIDE);
  return new URL(parts.map(encodeURIComponent).join('/'), model);
}

/** The model may be a link too, as in Hugging Face's cache. Then its target's folder counts as well. */
function checkOnDisk(model: URL, file: URL): void {
  const [fs, url] = [nodeModule('fs'), nodeModule('url')];
  if (!fs || !url) return;
  const real = (place: URL): URL => url.pathToFileURL(fs.realpathSync(place));
  const folders = [
    `${real(new URL('.', model)).href}/`.replace(/\/+$/, '/'),
    new URL('.', real(model)).href,
  ];
  const { href } = real(file);
  if (!folders.some((folder) => href.startsWith(folder))) throw new Error(OUTSIDE);
  if (!fs.statSync(file).isFile()) throw new Error('it is not a file');
}

export function externalDataOf(source: string | Uint8Array, option: Option): FetchFile {
  const given = new Map(
    (option ?? []).map((file) => {
      const { path, data } = typeof file === 'string' ? { path: file, data: file } : file;
      if (typeof path !== 'string')
        throw new TypeError('externalData must list URLs, paths or {path, data}');
      return [plainName(path), data];
    }),
  );
  return async (location) => {
    const data = given.get(plainName(location));
    if (/Blob|File/.test(classOf(data))) return new Uint8Array(await (data as Blob).arrayBuffer());
    if (data) return borrowed(data) ?? bytesOf(data as string | Uint8Array);
    const model = typeof source === 'string' && !/^(data|blob):/i.test(source) && urlOf(source);
    if (!model) throw new Error('give it in the option externalData');
    const file = urlBeside(model, location);
    if (file.protocol === 'file:') checkOnDisk(model, file);
    return bytesOf(file);
  };
}
