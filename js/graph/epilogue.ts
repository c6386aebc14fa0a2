/** The elementwise ops that a product applies to each sum: see cc/gemm/epilogue.h. */
import type { ChannelOp, ChannelValues, EpilogueSpec } from '#native';
import type { Shape, Value } from './types';
import { sizeOf } from './value';

type Stage = ChannelOp['stage'];

/** The stage that can add, and the one that can multiply, after each stage and at the start. */
const NEXT_STAGES: Record<Stage | 'start', { add?: Stage; multiply?: Stage }> = {
  start: { add: 'bias', multiply: 'scale' },
  bias: { add: 'offset', multiply: 'scale' },
  offset: { add: 'shift', multiply: 'scale' },
  scale: { add: 'shift' },
  shift: {},
};

export const NO_EPILOGUE: EpilogueSpec = {
  channelOps: [],
  residual: null,
  activation: 'none',
  minimum: 0,
  maximum: 0,
  factor: 0,
  slopes: { values: null, count: 0 },
};

export const isEmpty = ({ channelOps, residual, activation }: EpilogueSpec): boolean =>
  channelOps.length === 0 && residual === null && activation === 'none';

/** An elementwise op on a product's result. */
export interface Follower {
  readonly name: string;
  readonly parameters: readonly number[];
  /** Whether the product's result is its first operand. */
  readonly isFirst: boolean;
  readonly other: Value | undefined;
}

export type Bounds = readonly [minimum: number, maximum: number];

/** The bounds of an op that only clamps. */
export function boundsOf(name: string, parameters: readonly number[]): Bounds | null {
  if (name === 'Relu') return [0, Infinity];
  if (name === 'Relu6') return [0, 6];
  return name === 'ClipByValue' ? [parameters[0], parameters[1]] : null;
}

/** The one clamp that does what these two do in turn. */
export function joinedBounds([first, last]: Bounds, [minimum, maximum]: Bounds): Bounds {
  const clamp = (bound: number): number => Math.min(Math.max(bound, minimum), maximum);
  return [clamp(first), clamp(last)];
}

function withActivation(
  epilogue: EpilogueSpec,
  { name, parameters }: Follower,
): EpilogueSpec | null {
  const { activation } = epilogue;
  if (name === 'LeakyRelu' && activation === 'none') {
    return { ...epilogue, activation: 'leaky', factor: parameters[0] };
  }
  const bounds = boundsOf(name, parameters);
  if (bounds === null || (activation !== 'none' && activation !== 'clamp')) return null;
  const [minimum, maximum] =
    activation === 'none' ? bounds : joinedBounds([epilogue.minimum, epilogue.maximum], bounds);
  return { ...epilogue, activation: 'clamp', minimum, maximum };
}

/**
 * `epilogue` and then `follower`, or null if an epilogue cannot do that. The follower's `other`
 * is to be the node's input `index`, and its result has `shape`, of the product's own size.
 */
export function withFollower(
  epilogue: EpilogueSpec,
  follower: Follower,
  index: number,
  shape: Shape,
  channels: number,
): EpilogueSpec | null {
  const { name, isFirst, other } = follower;
  if (other === undefined) return withActivation(epilogue, follower);
  if (epilogue.activation !== 'none' || other.dtype !== 'float32') return null;
  const { channelOps, residual } = epilogue;
  const endsInChannels = (lengths: Shape): boolean => lengths[lengths.length - 1] === channels;
  const isResidual = name === 'Add' && other.size === sizeOf(shape) && residual === null;
  const withResidual = isResidual ? { ...epilogue, residual: index } : null;
  if (
    other.size !== 1 &&
    !(other.size === channels && endsInChannels(other.shape) && endsInChannels(shape))
  )
    return withResidual;
  const operand = { values: index, count: other.size };
  if (name === 'Prelu')
    return isFirst ? { ...epilogue, activation: 'prelu', slopes: operand } : null;
  // The residual is added after every stage.
  if (residual !== null) return null;
  const next =
    NEXT_STAGES[channelOps.length > 0 ? channelOps[channelOps.length - 1].stage : 'start'];
  const isNegated = name === 'Sub' && isFirst;
  const stage = name === 'Multiply' ? next.multiply : (name === 'Add' || isNegated) && next.add;
  // The residual of a single row looks like a bias, until no stage is left for it.
  if (!stage) return withResidual;
  return { ...epilogue, channelOps: [...channelOps, { stage, isNegated, operand }] };
}

/** The same epilogue, for a node that has its inputs `by` places further on. */
export function shifted(epilogue: EpilogueSpec, by: number): EpilogueSpec {
  const shift = (index: number | null): number | null => (index === null ? null : index + by);
  const shiftValues = ({ values, count }: ChannelValues): ChannelValues => ({
    values: shift(values),
    count,
  });
  return {
    ...epilogue,
    channelOps: epilogue.channelOps.map((op) => ({ ...op, operand: shiftValues(op.operand) })),
    residual: shift(epilogue.residual),
    slopes: shiftValues(epilogue.slopes),
  };
}
