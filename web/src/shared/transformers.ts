import type * as Transformers from '@huggingface/transformers';
import { chooseRuntime, type Runtime } from './chosen-runtime.ts';
import { siteUrl } from './site.ts';

/** transformers.js as it is published, on this runtime. A worker can have it on only one. */
export function importTransformers(runtime: Runtime): Promise<typeof Transformers> {
  // Or the library would send ONNX Runtime to a CDN for its binary. lanes ignores a prefix.
  runtime.env.wasm.wasmPaths = siteUrl('vendor/onnxruntime-web/');
  chooseRuntime(runtime);
  return import('@huggingface/transformers');
}
