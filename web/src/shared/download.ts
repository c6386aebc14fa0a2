// Fetches the site's files and models. A failure names the file and the cause.
import type { io } from '@tensorflow/tfjs-core';
import { DownloadError, messageOf } from './errors.ts';
import { readModel } from './model-files.ts';
import { siteUrl } from './site.ts';

interface Options {
  /** The address of the folder that `path` is in, if that is not the site's. */
  folder?: string;
  signal?: AbortSignal;
  /** Is told the size of each piece that arrives. */
  onBytes?: (count: number) => void;
}

function counted(response: Response, onBytes: (count: number) => void): Response {
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform: (piece, output) => (onBytes(piece.length), output.enqueue(piece)),
  });
  return new Response(response.body?.pipeThrough(counter));
}

export async function download(
  path: string,
  { folder = '', signal, onBytes }: Options = {},
): Promise<File> {
  const fail = (cause: string): never => {
    throw new DownloadError(`${path} could not be downloaded: ${cause}.`);
  };
  const response = await fetch(siteUrl(folder + path), { signal }).catch(() =>
    fail('the server could not be reached'),
  );
  if (!response.ok) fail(`the server answered ${response.status}`);
  const body = (onBytes ? counted(response, onBytes) : response).blob();
  return new File([await body.catch(() => fail('the connection was lost'))], path);
}

/** TensorFlow.js's own loader would take an error page, or half a file, for weights. */
export async function downloadModel(path: string): Promise<io.ModelArtifacts> {
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  try {
    return await readModel(await download(path), (name) => download(folder + name));
  } catch (error) {
    if (error instanceof DownloadError) throw error;
    throw new DownloadError(`A download is damaged. ${messageOf(error)}`);
  }
}

export const loadPhoto = async (): Promise<ImageBitmap> =>
  createImageBitmap(await download('astronaut.png'));
