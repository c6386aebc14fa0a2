// Compiled, not run: what a TypeScript user writes, and what the types must refuse.
import * as tf from '@tensorflow/tfjs-core';
import {
  BackendWasm,
  getDiagnostics,
  setWasmPath,
  setWasmPaths,
  type Diagnostics,
} from 'tfjs-backend-lanes';
import { range } from 'tfjs-backend-lanes/arrays';
import { setThreadsCount } from 'tfjs-backend-lanes/inline';

setWasmPaths({ 'lanes-simd.wasm': new URL('a.wasm', location.href) }, true);
setWasmPath(new Uint8Array(8));
export const backend: BackendWasm | null =
  tf.backend() instanceof BackendWasm ? tf.backend() : null;
export const diagnostics: Diagnostics = getDiagnostics();
export const whole: Int32Array = range(0, 3, 1, 'int32').data;
// @ts-expect-error A count is a number.
setThreadsCount('2');
// @ts-expect-error No binary has this name.
export const isAvx = diagnostics.binary === 'avx';
