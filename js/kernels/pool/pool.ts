/** Max and average pooling in two and three dimensions, and their gradients. */
import {
  backend_util,
  type AvgPool3DAttrs,
  type AvgPoolAttrs,
  type MaxPoolWithArgmaxAttrs,
} from '@tensorflow/tfjs-core';
import { compute, fromElements } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import { ints, native } from '../../backend/native';
import { expectRank, expectShape, sameShape, type Value } from '../../backend/value';
import { elementwise } from '../elementwise/elementwise';
import { asFloat, asNumber } from '../reduce/operands';
import { reduce } from '../reduce/reduce';
import { roundedToFit, windowFields, type WindowAxis } from '../window';
import {
  geometryFrom,
  maxGradient,
  Position,
  windowArgMax,
  windowMax,
  type Geometry,
} from './maximum';

export type PoolAttrs = AvgPoolAttrs | AvgPool3DAttrs;
/** Of the input: 4 for a pool in two dimensions, 5 for one in three. */
export type PoolRank = 4 | 5;

function geometryOf(
  x: Value,
  attrs: PoolAttrs,
  rank: PoolRank,
  rounding = attrs.dimRoundingMode,
): Geometry {
  expectRank(x, 'x', rank);
  const { dataFormat = 'NDHWC' } = attrs as Partial<AvgPool3DAttrs>;
  if (rank === 5 && dataFormat !== 'NDHWC') refuse(`dataFormat must be NDHWC, not ${dataFormat}`);
  const describe = rank === 4 ? backend_util.computePool2DInfo : backend_util.computePool3DInfo;
  const { filterSize, strides, pad } = attrs;
  const info = describe(
    x.shape as never,
    filterSize as never,
    strides as never,
    1,
    pad as never,
    rounding,
  );
  return geometryFrom(info);
}

function gradientGeometry(dy: Value, x: Value, attrs: PoolAttrs, rank: PoolRank): Geometry {
  return roundedToFit(dy.shape, attrs.dimRoundingMode, (rounding) =>
    geometryOf(x, attrs, rank, rounding),
  );
}

/** The specs make a 2-D pool of one tap that keeps the shape the identity, whatever its stride. */
function isIdentity(x: Value, { window, outShape }: Geometry): boolean {
  return (
    outShape.length === 4 &&
    window.height.taps === 1 &&
    window.width.taps === 1 &&
    sameShape(x.shape, outShape)
  );
}

function coversAll({ input, output, taps, padBefore }: WindowAxis): boolean {
  return output === 1 && padBefore >= 0 && taps - padBefore >= input;
}

function poolMaximum(x: Value, geometry: Geometry): Value {
  const pooled = windowMax([asNumber(x, 'x')], geometry);
  if (x.dtype !== 'bool') return pooled;
  // A window that lies wholly in the padding gives the lowest int32, which must be false.
  return elementwise('Greater', [pooled, fromElements([], 'int32', [0])]);
}

export function maxPool(x: Value, attrs: PoolAttrs, rank: PoolRank): Value {
  const geometry = geometryOf(x, attrs, rank);
  return isIdentity(x, geometry) ? x : poolMaximum(x, geometry);
}

export function maxPoolWithArgmax(x: Value, attrs: MaxPoolWithArgmaxAttrs): Value[] {
  const geometry = geometryOf(x, attrs, 4);
  const position = attrs.includeBatchInIndex ? Position.inBatch : Position.inImage;
  return [poolMaximum(x, geometry), windowArgMax([asNumber(x, 'x')], geometry, position)];
}

/** Of equal values the specs favour the first in two dimensions, and the last in three. */
export function maxPoolGradient(dy: Value, x: Value, attrs: PoolAttrs, rank: PoolRank): Value {
  const geometry = gradientGeometry(dy, x, attrs, rank);
  if (isIdentity(x, geometry) && sameShape(dy.shape, x.shape)) return asFloat(dy, 'dy');
  return maxGradient(dy, [asNumber(x, 'x')], geometry, rank === 5);
}

export function avgPool(x: Value, attrs: PoolAttrs, rank: PoolRank): Value {
  const geometry = geometryOf(x, attrs, rank);
  const { window, outShape } = geometry;
  const floats = asFloat(x, 'x');
  if (isIdentity(x, geometry)) return floats;
  if (
    x.size > 0 &&
    coversAll(window.depth) &&
    coversAll(window.height) &&
    coversAll(window.width)
  ) {
    return reduce('Mean', floats, rank === 4 ? [1, 2] : [1, 2, 3], true);
  }
  // What `cpu` gives for a window that lies wholly in the padding.
  const ifEmpty = rank === 4 ? NaN : 0;
  return compute(outShape, 'float32', [floats], (out, [from]) =>
    native.windowMean(from, ints(windowFields(window)), ifEmpty, out),
  );
}

export function avgPoolGradient(dy: Value, x: Value, attrs: PoolAttrs, rank: PoolRank): Value {
  const geometry = gradientGeometry(dy, x, attrs, rank);
  expectShape(dy, 'dy', geometry.outShape);
  const floats = asFloat(dy, 'dy');
  if (isIdentity(x, geometry)) return floats;
  return compute(x.shape, 'float32', [floats], (out, [from]) =>
    native.windowMeanGradient(from, ints(windowFields(geometry.window)), out),
  );
}
