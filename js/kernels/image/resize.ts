/** Resizing, its gradients, and cropping. */
import type { CropAndResizeAttrs, ResizeBilinearAttrs } from '@tensorflow/tfjs-core';
import { allocate, compute, runNow } from '../../backend/compute';
import { KernelError } from '../../backend/errors';
import type { Inputs, KernelTable } from '../../backend/kernel';
import { explain, ints, native } from '../../backend/native';
import { expectDType, expectRank, expectShape, type Value } from '../../backend/value';
import { cast } from '../elementwise/elementwise';
import { expectPixels, imageSizes, PIXEL_TYPES, Sampling, samplingOf } from './sizes';

type ResizeAttrs = ResizeBilinearAttrs;

/** The values of `Alignment` in cc/kernels/image/taps.h. */
const Alignment = { origins: 0, corners: 1, pixelCenters: 2 } as const;

function alignmentOf({ alignCorners, halfPixelCenters }: ResizeAttrs): number {
  if (alignCorners) return Alignment.corners;
  return halfPixelCenters ? Alignment.pixelCenters : Alignment.origins;
}

function nearestSampling({ alignCorners }: ResizeAttrs): number {
  return alignCorners ? Sampling.nearest : Sampling.floor;
}

function boolsAsNumbers(images: Value): Value {
  return images.dtype === 'bool' ? cast(images, 'float32') : images;
}

function resize(images: Value, attrs: ResizeAttrs, sampling: number): Value {
  const { shape, sizes } = imageSizes(images, attrs.size);
  expectPixels(images, shape);
  const type = PIXEL_TYPES.indexOf(images.dtype);
  const alignment = alignmentOf(attrs);
  const dtype = sampling === Sampling.bilinear ? 'float32' : images.dtype;
  return compute(shape, dtype, [images], (out, [from]) =>
    native.resize(from, type, ints(sizes), alignment, sampling, out),
  );
}

function resizeGradient(
  { images, dy }: Inputs<'images' | 'dy'>,
  attrs: ResizeAttrs,
  sampling: number,
): Value {
  expectRank(dy, 'dy', 4);
  expectDType(dy, 'dy', 'float32');
  const { shape, sizes } = imageSizes(images, dy.shape.slice(1, 3));
  expectShape(dy, 'dy', shape);
  const alignment = alignmentOf(attrs);
  return compute(images.shape, 'float32', [dy], (out, [from]) =>
    native.resizeGradient(from, ints(sizes), alignment, sampling, out),
  );
}

function cropAndResize(
  { image, boxes, boxInd }: Inputs<'image' | 'boxes' | 'boxInd'>,
  { cropSize, method, extrapolationValue }: CropAndResizeAttrs,
): Value {
  const { shape, sizes } = imageSizes(image, cropSize);
  const sampling = samplingOf(method, 'method');
  expectDType(boxes, 'boxes', 'float32');
  expectDType(boxInd, 'boxInd', 'int32');
  const count = boxInd.size;
  expectShape(boxes, 'boxes', [count, 4]);
  shape[0] = count;
  expectPixels(image, shape);
  const result = allocate(shape, 'float32');
  if (result.size === 0) return result;
  const numbers = boolsAsNumbers(image);
  const type = PIXEL_TYPES.indexOf(numbers.dtype);
  const outside = Number(extrapolationValue);
  runNow([numbers, boxes, boxInd, result], ([from, edges, indices, out]) =>
    explain(
      native.cropAndResize(from, type, ints(sizes), edges, indices, count, sampling, outside, out),
      (box, index) =>
        new KernelError(`boxInd[${box}] is ${index}, which is not in [0, ${sizes[0]})`),
    ),
  );
  return result;
}

export const resizeKernels: KernelTable = {
  ResizeBilinear: ({ images }: Inputs<'images'>, attrs: ResizeAttrs) =>
    resize(boolsAsNumbers(images), attrs, Sampling.bilinear),
  ResizeNearestNeighbor: ({ images }: Inputs<'images'>, attrs: ResizeAttrs) =>
    resize(images, attrs, nearestSampling(attrs)),
  ResizeBilinearGrad: (inputs: Inputs<'images' | 'dy'>, attrs: ResizeAttrs) =>
    resizeGradient(inputs, attrs, Sampling.bilinear),
  ResizeNearestNeighborGrad: (inputs: Inputs<'images' | 'dy'>, attrs: ResizeAttrs) =>
    resizeGradient(inputs, attrs, nearestSampling(attrs)),
  CropAndResize: cropAndResize,
};
