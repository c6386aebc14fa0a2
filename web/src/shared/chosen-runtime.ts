// What transformers.js gets when it imports onnxruntime-web: see the alias in vite.config.ts.
// An app installs one runtime under that name. The site has two, and one copy of the library.
import type * as Ort from 'onnxruntime-web';

/** ONNX Runtime's API, whether that or onnxruntime-lanes stands behind it. */
export type Runtime = Pick<typeof Ort, 'env' | 'InferenceSession' | 'Tensor'>;

export let env: Runtime['env'];
export let InferenceSession: Runtime['InferenceSession'];
export let Tensor: Runtime['Tensor'];

export function chooseRuntime(runtime: Runtime): void {
  if (env && env !== runtime.env) throw new Error('transformers.js has another runtime already.');
  ({ env, InferenceSession, Tensor } = runtime);
}
