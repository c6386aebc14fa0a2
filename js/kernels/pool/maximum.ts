/** The maximum of each window, its position and its gradient: pooling and dilation share them. */
import type { backend_util } from '@tensorflow/tfjs-core';
import { compute } from '../../backend/compute';
import { ints, native } from '../../backend/native';
import { expectShape, type Shape, type Value } from '../../backend/value';
import { asFloat } from '../reduce/operands';
import { windowFields, windowOf, type Window } from '../window';

/** A checked window, and the shape of its output. */
export interface Geometry {
  readonly window: Window;
  readonly outShape: Shape;
}

/** The input, then the filter if there is one: both float32, or both int32. */
export type Operands = readonly [x: Value] | readonly [x: Value, filter: Value];

/** The values of `Position` in cc/kernels/pool/pool.h. */
export const Position = { inImage: 0, inBatch: 1, inFilter: 2 } as const;

export function geometryFrom(info: backend_util.Conv2DInfo | backend_util.Conv3DInfo): Geometry {
  // Adding 0 mends the -0 that rounding a small negative size gives.
  return { window: windowOf(info), outShape: info.outShape.map((length) => length + 0) };
}

export function windowMax(operands: Operands, { window, outShape }: Geometry): Value {
  const { dtype } = operands[0];
  return compute(outShape, dtype, operands, (out, [x, filter = 0]) =>
    native.windowMax(x, filter, dtype === 'float32', ints(windowFields(window)), out),
  );
}

export function windowArgMax(
  operands: Operands,
  { window, outShape }: Geometry,
  position: number,
  lastWins = false,
): Value {
  const isFloat = operands[0].dtype === 'float32';
  return compute(outShape, 'int32', operands, (out, [x, filter = 0]) =>
    native.windowArgMax(x, filter, isFloat, ints(windowFields(window)), position, lastWins, out),
  );
}

/** The gradient of `windowMax` with respect to its input. */
export function maxGradient(
  dy: Value,
  operands: Operands,
  geometry: Geometry,
  lastWins = false,
): Value {
  expectShape(dy, 'dy', geometry.outShape);
  const positions = windowArgMax(operands, geometry, Position.inImage, lastWins);
  return compute(operands[0].shape, 'float32', [asFloat(dy, 'dy'), positions], (out, [from, to]) =>
    native.routeToInput(from, to, ints(windowFields(geometry.window)), out),
  );
}
