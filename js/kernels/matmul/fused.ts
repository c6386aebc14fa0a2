/** The bias and the activation that tfjs's fused kernels take. */
import { computeWork } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { extended, NO_EPILOGUE, type Follower } from '../../backend/fusion/epilogue';
import { productWork, type Product } from '../../backend/fusion/product';
import { sizeOf, type Shape, type Value } from '../../backend/value';
import { elementwise } from '../elementwise/elementwise';

export interface FusedInputs {
  bias?: Value;
  preluActivationWeights?: Value;
}

export interface FusedAttrs {
  activation?: string;
  leakyreluAlpha?: number;
}

const ACTIVATIONS = new Map([
  ['relu', 'Relu'],
  ['relu6', 'Relu6'],
  ['elu', 'Elu'],
  ['sigmoid', 'Sigmoid'],
  ['prelu', 'Prelu'],
  ['leakyrelu', 'LeakyRelu'],
]);

/** The elementwise ops that follow a fused kernel's product. */
export function followersOf(
  { bias, preluActivationWeights }: FusedInputs,
  { activation, leakyreluAlpha = 0.2 }: FusedAttrs,
): Follower[] {
  const followers: Follower[] = bias
    ? [{ name: 'Add', parameters: [], index: 0, other: bias }]
    : [];
  if (!activation || activation === 'linear') return followers;
  const name = ACTIVATIONS.get(activation) ?? refuse(`there is no activation '${activation}'`);
  const other =
    name === 'Prelu' ? (preluActivationWeights ?? refuse('prelu needs its weights')) : undefined;
  followers.push({
    name,
    parameters: name === 'LeakyRelu' ? [leakyreluAlpha] : [],
    index: 0,
    other,
  });
  return followers;
}

export function applyFollowers(x: Value, followers: readonly Follower[]): Value {
  return followers.reduce(
    (y, { name, other, parameters }) =>
      elementwise(name, other ? [y, other] : [y], [...parameters]),
    x,
  );
}

/** Whether broadcasting `operand` against `shape` leaves the shape as it is. */
function fitsInto({ shape: lengths }: Value, shape: Shape): boolean {
  const added = shape.length - lengths.length;
  return (
    added >= 0 && lengths.every((length, axis) => length === 1 || length === shape[added + axis])
  );
}

/** A product of this shape and then `followers`, of which its epilogue takes all that it can. */
export function computeProduct(
  shape: Shape,
  product: Product,
  followers: readonly Follower[],
): Value {
  let epilogue = NO_EPILOGUE;
  let taken = 0;
  for (const follower of followers) {
    if (follower.other && !fitsInto(follower.other, shape)) break;
    const longer = extended(epilogue, follower, shape, sizeOf(shape), product.channels);
    if (!longer) break;
    epilogue = longer;
    taken++;
  }
  const result = computeWork(shape, 'float32', productWork(product, epilogue));
  return applyFollowers(result, followers.slice(taken));
}
