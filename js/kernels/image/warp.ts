/** Rotation and projective transforms. */
import {
  backend_util,
  type RotateWithOffsetAttrs,
  type TransformAttrs,
} from '@tensorflow/tfjs-core';
import { compute, fromElements } from '../../backend/compute';
import { refuse } from '../../backend/errors';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { ints, native } from '../../backend/native';
import { BYTES_PER_ELEMENT, expectDType, expectShape, type Value } from '../../backend/value';
import { choiceOf, imageSizes, samplingOf } from './sizes';

/** In the order of `FillMode` in cc/kernels/image/warp.h. */
const FILL_MODES = ['constant', 'reflect', 'wrap', 'nearest'];
const OPAQUE = 255;

/** One pixel of the image's type, from a value for all channels or from a colour. */
function fillPixel({ shape, dtype }: Value, fill: number | readonly number[]): Value {
  const channels = shape[3];
  const values = new Float64Array(channels);
  if (typeof fill === 'number') {
    values.fill(fill);
  } else {
    const color = fill.length === 3 ? [...fill, OPAQUE] : fill;
    if (color.length < channels)
      refuse(`fillValue [${fill.join()}] does not cover ${channels} channels`);
    values.set(color.slice(0, channels));
  }
  return fromElements(
    [channels],
    dtype,
    dtype === 'bool' ? values.map((value) => Number(value !== 0)) : values,
  );
}

export const warpKernels: KernelTable = {
  RotateWithOffset(
    { image }: Inputs<'image'>,
    { radians, fillValue, center }: RotateWithOffsetAttrs,
  ) {
    const { shape, sizes } = imageSizes(image, image.shape.slice(1, 3));
    const [centerX, centerY] = backend_util.getImageCenter(center, shape[1], shape[2]);
    const [sine, cosine] = [Math.sin(radians), Math.cos(radians)];
    const bytes = BYTES_PER_ELEMENT[image.dtype];
    return compute(shape, image.dtype, [image, fillPixel(image, fillValue)], (out, [from, fill]) =>
      native.rotateImages(from, ints(sizes), bytes, sine, cosine, centerX, centerY, fill, out),
    );
  },

  Transform(
    { image, transforms }: Inputs<'image' | 'transforms'>,
    { interpolation, fillMode, fillValue, outputShape }: TransformAttrs,
  ) {
    const { shape, sizes } = imageSizes(image, outputShape ?? image.shape.slice(1, 3));
    expectDType(image, 'the image', 'float32');
    expectDType(transforms, 'transforms', 'float32');
    const oneForAll = transforms.shape[0] === 1;
    expectShape(transforms, 'transforms', [oneForAll ? 1 : shape[0], 8]);
    const sampling = samplingOf(interpolation, 'interpolation');
    const mode = choiceOf(fillMode, 'fillMode', FILL_MODES);
    const inputs = [image, transforms, fillPixel(image, fillValue)];
    return compute(shape, 'float32', inputs, (out, [from, matrices, fill]) =>
      native.transformImages(from, ints(sizes), matrices, oneForAll, sampling, mode, fill, out),
    );
  },
};
