/** Drawing on a canvas. It always goes through the 2d context, whichever type is asked for. */
import type { DrawAttrs } from '@tensorflow/tfjs-core';
import { allocate, elementsOf, runNow } from '../../backend/compute';
import { KernelError, refuse } from '../../backend/errors';
import type { Inputs } from '../../backend/kernel';
import { explain, native } from '../../backend/native';
import { expectDType, viewOf, type Value } from '../../backend/value';

function rgbaOf(image: Value, channels: number, alpha: number): Uint8ClampedArray<ArrayBuffer> {
  const pixels = allocate([image.size / channels], 'int32');
  const isInteger = image.dtype === 'int32';
  const range = `a ${image.dtype} Tensor must be in the range [0 - ${isInteger ? 255 : 1}]`;
  runNow([image, pixels], ([from, out]) =>
    explain(
      native.toRgba(from, isInteger, pixels.size, channels, Math.round(255 * alpha), out),
      (index) =>
        new KernelError(`Tensor values for ${range} but encountered ${elementsOf(image)[index]}.`),
    ),
  );
  return new Uint8ClampedArray(elementsOf(viewOf(pixels, 0, [4 * pixels.size], 'bool')));
}

/** Returns no tensor: `tf.browser.draw` would not dispose of one. */
export function draw({ image }: Inputs<'image'>, { canvas, options }: DrawAttrs): Value[] {
  expectDType(image, 'the image', 'float32', 'int32');
  const [height, width, channels = 1] = image.shape;
  if (![2, 3].includes(image.shape.length) || ![1, 3, 4].includes(channels)) {
    refuse(
      `the image must be [height, width] with 1, 3 or 4 channels, not [${image.shape.join()}]`,
    );
  }
  const alpha = options?.imageOptions?.alpha ?? 1;
  if (!(alpha >= 0 && alpha <= 1)) refuse(`alpha must be in [0, 1], not ${alpha}`);
  const settings = options?.contextOptions?.contextAttributes as CanvasRenderingContext2DSettings;
  const context = canvas.getContext('2d', settings);
  if (context === null) refuse('the canvas has no 2d context: it is in use with another type');
  const bytes = rgbaOf(image, channels, alpha);
  canvas.width = width;
  canvas.height = height;
  if (image.size > 0) context.putImageData(new ImageData(bytes, width, height), 0, 0);
  return [];
}
