/** The elementwise steps that a product applies to each sum before it stores it. */
import { floatBits, ints } from '../native';
import type { Shape, Value } from '../value';
import type { ElementwiseOperation } from './operation';

// The enums and the size of `EpilogueSpec` in cc/gemm/epilogue.h.
export const Activation = { none: 0, clamp: 1, slope: 2, hardSwish: 3 };
const STEPS: Partial<Record<string, number>> = { Add: 0, Sub: 1, Multiply: 2 };
const MAX_STEPS = 4;

/** In the order in which they apply. Operands have one value, or one for each channel. */
export interface Epilogue {
  readonly steps: readonly { readonly step: number; readonly operand: Value }[];
  readonly residual: Value | null;
  readonly activation: number;
  /** The clamp's bounds. `lowest` is also hard swish's factor, and the slope if `slope` is null. */
  readonly lowest: number;
  readonly highest: number;
  readonly slope: Value | null;
}

export const NO_EPILOGUE: Epilogue = {
  steps: [],
  residual: null,
  activation: Activation.none,
  lowest: 0,
  highest: 0,
  slope: null,
};

/** An elementwise op on a product's result, which is its input `index`. */
export interface Follower extends Pick<ElementwiseOperation, 'name' | 'parameters'> {
  readonly index: number;
  readonly other: Value | undefined;
}

export function withActivation(
  epilogue: Epilogue,
  activation: number,
  lowest = 0,
  highest = 0,
  slope: Value | null = null,
): Epilogue {
  return { steps: epilogue.steps, residual: epilogue.residual, activation, lowest, highest, slope };
}

/**
 * `epilogue` and then `follower`, or null if an epilogue cannot do that. The product has `size`
 * elements in rows of `channels`, and `shape` is the follower's, of the same size.
 */
export function extended(
  epilogue: Epilogue,
  { name, parameters, index, other }: Follower,
  shape: Shape,
  size: number,
  channels: number,
): Epilogue | null {
  if (epilogue.activation !== Activation.none) return null;
  if (other === undefined) {
    if (name === 'Relu') return withActivation(epilogue, Activation.clamp, 0, Infinity);
    if (name === 'Relu6') return withActivation(epilogue, Activation.clamp, 0, 6);
    if (name === 'LeakyRelu') return withActivation(epilogue, Activation.slope, parameters[0]);
    const clamps = name === 'ClipByValue' && parameters[0] <= parameters[1];
    return clamps ? withActivation(epilogue, Activation.clamp, parameters[0], parameters[1]) : null;
  }
  if (other.dtype !== 'float32') return null;
  const endsInChannels = (lengths: Shape): boolean => lengths[lengths.length - 1] === channels;
  const isPerChannel =
    other.size === 1 ||
    (other.size === channels && endsInChannels(other.shape) && endsInChannels(shape));
  if (!isPerChannel) {
    const isResidual = name === 'Add' && other.size === size && epilogue.residual === null;
    return isResidual ? { ...epilogue, residual: other } : null;
  }
  if (name === 'Prelu') {
    return index === 0 ? withActivation(epilogue, Activation.slope, 0, 0, other) : null;
  }
  const { steps, residual } = epilogue;
  const step = STEPS[name];
  if (step === undefined || steps.length === MAX_STEPS || (name === 'Sub' && index !== 0))
    return null;
  if (name === 'Multiply' && (residual || steps.some((earlier) => earlier.step === step)))
    return null;
  return { ...epilogue, steps: [...steps, { step, operand: other }] };
}

/** The values that it reads: the residual, the slope, then the steps' operands. */
export function epilogueInputs({ residual, slope, steps }: Epilogue): Value[] {
  const inputs = [];
  if (residual) inputs.push(residual);
  if (slope) inputs.push(slope);
  for (const { operand } of steps) inputs.push(operand);
  return inputs;
}

/** Writes the C++ record, with the addresses of `epilogueInputs` from `addresses[first]` on. */
export function epilogueRecord(
  epilogue: Epilogue,
  addresses: readonly number[],
  first: number,
): number {
  const { residual, activation, lowest, highest, slope, steps } = epilogue;
  let next = first;
  const fields = [
    residual ? addresses[next++] : 0,
    activation,
    floatBits(lowest),
    floatBits(highest),
    slope ? addresses[next++] : 0,
    slope?.size === 1 ? 0 : 1,
    steps.length,
  ];
  for (const { step, operand } of steps)
    fields.push(step, addresses[next++], operand.size === 1 ? 0 : 1);
  return ints(fields);
}
