/** The entry for bundlers that copy no files, and for service workers: it carries one binary. */
import packed from '#inline-binary';
import { realm } from './loader/realm';

export * from './index';

realm.embedded = () => {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Response(unpacked).arrayBuffer();
};
