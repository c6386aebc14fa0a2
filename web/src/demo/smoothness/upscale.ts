// Doubles a picture's size with ESRGAN, written as a page's own code would be.
import * as tf from '@tensorflow/tfjs-core';
import type { LayersModel } from '@tensorflow/tfjs-layers';
import { layersModel } from '../models.ts';

export interface Upscaled {
  pixels: ImageData;
  ms: number;
  /** The longest that this thread was kept from all else meanwhile. */
  freezeMs: number;
}

/** The shortest interval that browsers keep to, and so the most that a freeze is overstated by. */
const TICK_MS = 4;

/** Watches this thread from within, so that a stall of the page is not taken for a freeze. */
function watchForFreezes(): () => number {
  let [longest, last] = [0, performance.now()];
  function tick(): number {
    const now = performance.now();
    [longest, last] = [Math.max(longest, now - last), now];
    return longest;
  }
  const timer = setInterval(tick, TICK_MS);
  return () => (clearInterval(timer), tick());
}

const esrgan = () => layersModel('esrgan-medium');

export const loadUpscaler = async (): Promise<void> => void (await esrgan());

async function doubled(
  model: LayersModel,
  { data, width, height }: ImageData,
): Promise<ArrayLike<number>> {
  const rgba = tf.tidy(() => {
    const image = tf.tensor(new Float32Array(data), [1, height, width, 4]);
    const large = model.predict(tf.slice(image, 0, [1, height, width, 3])) as tf.Tensor;
    return tf.concat([large, tf.fill([1, 2 * height, 2 * width, 1], 255)], 3);
  });
  return rgba.data().finally(() => rgba.dispose());
}

export async function upscale(small: ImageData): Promise<Upscaled> {
  const model = await esrgan();
  const start = performance.now();
  const endWatch = watchForFreezes();
  let freezeMs = 0;
  const values = await doubled(model, small).finally(() => (freezeMs = endWatch()));
  const ms = performance.now() - start;
  return { pixels: new ImageData(new Uint8ClampedArray(values), 2 * small.width), ms, freezeMs };
}
