/** Bytes that a model reads where its caller has them, until it has loaded. */
import { classOf } from '../loader/binaries';

const borrowedBuffers = new WeakSet<ArrayBufferLike>();

/** Whether `bytes` lie in memory that a caller may change once its model has loaded. */
export const isBorrowed = (bytes: Uint8Array): boolean => borrowedBuffers.has(bytes.buffer);

/** A view of `source` if that is bytes, unless they are shared: text cannot be decoded from those. */
export function borrowed(source: unknown): Uint8Array | null {
  const { buffer, byteOffset, byteLength } = ArrayBuffer.isView(source)
    ? source
    : { buffer: source as ArrayBuffer, byteOffset: 0, byteLength: undefined };
  if (classOf(buffer) !== 'ArrayBuffer') return null;
  borrowedBuffers.add(buffer);
  return new Uint8Array(buffer, byteOffset, byteLength);
}
