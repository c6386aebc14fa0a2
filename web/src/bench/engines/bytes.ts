// Pieces that Protocol Buffers and WebAssembly binaries are both made of.
export type Bytes = number | Uint8Array | Bytes[];

export function join(...parts: Bytes[]): Uint8Array<ArrayBuffer> {
  const chunks = parts.map((part) =>
    typeof part === 'number' ? [part] : Array.isArray(part) ? join(...part) : part,
  );
  const joined = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    joined.set(chunk, offset);
    offset += chunk.length;
  }
  return joined;
}

/** A whole number that is not negative, seven bits to a byte. */
export const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)];

/** The parts, after their length. */
export function sized(...parts: Bytes[]): Bytes {
  const content = join(...parts);
  return [varint(content.length), content];
}

export const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text);
