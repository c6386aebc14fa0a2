/** Morphological dilation and its gradients. */
import { backend_util, type Dilation2DAttrs } from '@tensorflow/tfjs-core';
import { compute } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { ints, native } from '../../backend/native';
import { expectRank, expectShape, type Value } from '../../backend/value';
import { cast } from '../elementwise/elementwise';
import { asFloat } from '../reduce/operands';
import { windowFields } from '../window';
import {
  geometryFrom,
  maxGradient,
  Position,
  windowArgMax,
  windowMax,
  type Geometry,
  type Operands,
} from './maximum';

function geometryOf(
  x: Value,
  filter: Value,
  { strides, pad, dilations }: Dilation2DAttrs,
): Geometry {
  expectRank(x, 'x', 4);
  expectRank(filter, 'filter', 3);
  if (filter.shape[2] !== x.shape[3]) {
    refuse(`x [${x.shape.join()}] and filter [${filter.shape.join()}] must have the same depth`);
  }
  const info = backend_util.computeDilation2DInfo(
    x.shape as never,
    filter.shape as never,
    strides,
    pad,
    'NHWC',
    dilations,
  );
  return geometryFrom(info);
}

function floatOperands(x: Value, filter: Value): Operands {
  return [asFloat(x, 'x'), asFloat(filter, 'filter')];
}

export function dilation({ x, filter }: Inputs<'x' | 'filter'>, attrs: Dilation2DAttrs): Value {
  const geometry = geometryOf(x, filter, attrs);
  if (x.dtype === 'int32' && filter.dtype === 'int32') return windowMax([x, filter], geometry);
  return cast(windowMax(floatOperands(x, filter), geometry), x.dtype);
}

export function dilationInputGradient(
  { x, filter, dy }: Inputs<'x' | 'filter' | 'dy'>,
  attrs: Dilation2DAttrs,
): Value {
  return maxGradient(dy, floatOperands(x, filter), geometryOf(x, filter, attrs));
}

export function dilationFilterGradient(
  { x, filter, dy }: Inputs<'x' | 'filter' | 'dy'>,
  attrs: Dilation2DAttrs,
): Value {
  const geometry = geometryOf(x, filter, attrs);
  expectShape(dy, 'dy', geometry.outShape);
  const positions = windowArgMax(floatOperands(x, filter), geometry, Position.inFilter);
  return compute(filter.shape, 'float32', [asFloat(dy, 'dy'), positions], (out, [from, to]) =>
    native.routeToFilter(from, to, ints(windowFields(geometry.window)), out),
  );
}
