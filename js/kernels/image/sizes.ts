/** The arguments that the image kernels share, checked and put as C++ takes them. */
import { refuse } from '../../backend/errors';
import { expectDType, expectRank, type DType, type Shape, type Value } from '../../backend/value';

/** The values of `Sampling` in cc/kernels/image/taps.h. */
export const Sampling = { bilinear: 0, nearest: 1, floor: 2 } as const;

/** In the order of `PixelType` in cc/kernels/image/resample.h. */
export const PIXEL_TYPES: readonly DType[] = ['float32', 'int32', 'bool'];

/** The position of an attribute's value among its `choices`. */
export function choiceOf(value: string, name: string, choices: readonly string[]): number {
  const index = choices.indexOf(value);
  return index >= 0 ? index : refuse(`${name} must be ${choices.join(' or ')}, not ${value}`);
}

export function samplingOf(method: string, name: string): number {
  return choiceOf(method, name, ['bilinear', 'nearest']);
}

/** The shape of the result, and `ImageSizes` of cc/kernels/image/pixels.h. */
export function imageSizes(images: Value, outSize: Shape): { shape: number[]; sizes: number[] } {
  expectRank(images, 'the image', 4);
  expectDType(images, 'the image', ...PIXEL_TYPES);
  if (outSize.length !== 2) refuse(`the new size must be [height, width], not [${outSize.join()}]`);
  const [batch, , , channels] = images.shape;
  return { shape: [batch, ...outSize, channels], sizes: [...images.shape, ...outSize] };
}

export function expectPixels(images: Value, outShape: Shape): void {
  if (images.size === 0 && !outShape.includes(0)) {
    refuse(
      `cannot make [${outShape.join()}] from an empty image of shape [${images.shape.join()}]`,
    );
  }
}
