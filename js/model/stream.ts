/** Reads a download piece by piece, so that it can be watched and stopped. */
import { nextTask } from '../plan/background';
import type { DownloadOptions } from './api';

export interface StreamOptions extends DownloadOptions {
  /** Throws if so many bytes are too many. It hears of a size as soon as that is known. */
  checkSize?(bytes: number): void;
}

/** The most that is reported before the end. A compressed body is longer than its header says. */
const NEARLY_DONE = 0.99;

/** The bytes to copy between two chances for other tasks. They take up to 10 ms. */
export const COPIED_AT_ONCE = 8 * 2 ** 20;

/** Safari 15.0 gives a signal no reason. */
export const reasonOf = (signal: AbortSignal): unknown =>
  signal.reason ?? new DOMException('Loading was aborted.', 'AbortError');

/** What `work` gives, unless the signal aborts first. If it has already, `work` is not called. */
export function untilAborted<Result>(
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  if (!signal) return work();
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(reasonOf(signal));
    if (signal.aborted) return abort();
    signal.addEventListener('abort', abort);
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

/** It empties `pieces` as it goes, so that they can be collected, and leaves the thread free. */
async function joined(pieces: Uint8Array[], size: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(size);
  let rested = size;
  for (let piece; (piece = pieces.pop());) {
    bytes.set(piece, (size -= piece.length));
    if (rested - size < COPIED_AT_ONCE) continue;
    rested = size;
    await nextTask();
  }
  return bytes;
}

/** @param expected The size that the source claims, or 0 or NaN if it names none. */
export async function readStream(
  stream: ReadableStream<Uint8Array>,
  expected: number,
  { signal, onProgress, checkSize }: StreamOptions,
): Promise<Uint8Array> {
  const reader = stream.getReader();
  const pieces: Uint8Array[] = [];
  let size = 0;
  try {
    checkSize?.(expected);
    for (;;) {
      const { done, value } = await untilAborted(signal, () => reader.read());
      if (done) break;
      pieces.push(value);
      size += value.length;
      checkSize?.(size);
      onProgress?.(expected > 0 ? Math.min(size / expected, NEARLY_DONE) : 0, size);
    }
  } catch (error) {
    // This rejects if the stream itself has failed, which `error` tells already.
    reader.cancel().catch(() => {});
    throw error;
  }
  return joined(pieces, size);
}
