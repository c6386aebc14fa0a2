/** Gets the bytes of a model. */
import { classOf } from '../loader/binaries';
import { urlOf } from '../loader/locate';
import { isLocation } from '../loader/paths';
import { nodeModule } from '../loader/platform';
import type { ModelSource } from './api';
import { readStream, untilAborted, type StreamOptions } from './stream';

/** For messages. A Response has an address, and a File a name. */
export function nameOf(source: ModelSource): string {
  const { url, name } = Object(source) as Partial<Response & File>;
  return String(isLocation(source) ? source : url || name || 'the model');
}

const FILE_SCHEME = 'file://';

/** As in TensorFlow.js, what follows `file://` may be a plain path, which is relative or not escaped. */
function resolved(location: string): URL {
  const path = location.slice(FILE_SCHEME.length);
  const fs = location.startsWith(FILE_SCHEME) && nodeModule('fs');
  const isPath = fs && (!/^(localhost)?\//.test(path) || fs.existsSync(path));
  return (isPath && nodeModule('url')?.pathToFileURL(path)) || urlOf(location);
}

export interface SourceOptions extends StreamOptions {
  /** May change an address before it is fetched. */
  adjustUrl?(url: URL): void;
}

async function readResponse(response: Response, options: SourceOptions): Promise<Uint8Array> {
  const { ok, status, body, bodyUsed, headers } = response;
  if (!ok) throw new Error(`the server answered ${status}`);
  if (bodyUsed) throw new Error('the body of the Response has been read already');
  // The stand-ins for fetch in tests and in React Native have no streams.
  if (!body?.getReader) return new Uint8Array(await response.arrayBuffer());
  return readStream(body, Number(headers.get('Content-Length')), options);
}

async function download(location: string | URL, options: SourceOptions): Promise<Uint8Array> {
  const { signal, adjustUrl } = options;
  const url = typeof location === 'string' ? resolved(location) : new URL(location);
  const fs = url.protocol === 'file:' && nodeModule('fs');
  if (fs) {
    const { buffer, byteOffset, length } = await fs.promises.readFile(url, { signal });
    // A Buffer would not do, because its `slice` makes no copy.
    return new Uint8Array(buffer, byteOffset, length);
  }
  adjustUrl?.(url);
  return readResponse(await fetch(url.href, { signal }), options);
}

function read(source: ModelSource, options: SourceOptions): Promise<Uint8Array> | Uint8Array {
  if (isLocation(source)) return download(source, options);
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  const kind = classOf(source);
  if (kind.endsWith('ArrayBuffer')) return new Uint8Array(source as ArrayBuffer).slice();
  if (kind === 'Response') return readResponse(source as Response, options);
  if (kind === 'Blob' || kind === 'File')
    return readStream((source as Blob).stream(), (source as Blob).size, options);
  throw new Error(`expected a URL, a path, a Response, a Blob or bytes, not ${kind}`);
}

/** Bytes are copied at once, so the caller may reuse them. */
export async function bytesOf(
  source: ModelSource,
  options: SourceOptions = {},
): Promise<Uint8Array> {
  const bytes = await untilAborted(options.signal, async () => read(source, options));
  options.onProgress?.(1, bytes.length);
  return bytes;
}
