/** Presents kernels to tfjs. */
import {
  env,
  getKernel,
  registerKernel,
  unregisterKernel,
  type KernelFunc,
  type NamedTensorInfoMap,
  type TensorInfo,
} from '@tensorflow/tfjs-core';
import type { LanesBackend } from './backend';
import { runKernel } from './compute';
import { refuse } from './errors';
import type { Kernel, KernelTable } from './kernel';
import type { Value } from './value';

function valuesFor(backend: LanesBackend, inputs: NamedTensorInfoMap | TensorInfo[]): unknown {
  if (Array.isArray(inputs)) return inputs.map((input) => backend.valueFor(input));
  const values: Record<string, Value | Value[]> = {};
  for (const name in inputs) {
    const input = inputs[name];
    if (Array.isArray(input))
      values[name] = input.map((each: TensorInfo) => backend.valueFor(each));
    else if (input != null) values[name] = backend.valueFor(input);
  }
  return values;
}

function adapt(name: string, kernel: Kernel): KernelFunc {
  return ({ inputs, attrs = {}, backend }) => {
    const lanes = backend as LanesBackend;
    let several = false;
    const results = runKernel(name, env().getBool('LANES_DEFER'), () => {
      try {
        const returned = kernel(valuesFor(lanes, inputs) as never, attrs as never);
        several = Array.isArray(returned);
        return returned;
      } catch (error) {
        // The engine's own errors, as for a missing input or a bad pattern, name no kernel.
        if (!(
          error instanceof TypeError ||
          error instanceof RangeError ||
          error instanceof SyntaxError
        ))
          throw error;
        const given = `inputs (${Object.keys(inputs).join()}) and attributes (${Object.keys(attrs).join()})`;
        return refuse(`cannot run with ${given}: ${error.message}`);
      }
    });
    return several ? results.map((value) => lanes.infoFor(value)) : lanes.infoFor(results[0]);
  };
}

/** Registers `kernels` for `backendName`, in place of any that were there. */
export function registerKernels(backendName: string, kernels: KernelTable): void {
  for (const [kernelName, kernel] of Object.entries(kernels)) {
    if (getKernel(kernelName, backendName)) unregisterKernel(kernelName, backendName);
    registerKernel({ kernelName, backendName, kernelFunc: adapt(kernelName, kernel) });
  }
}
