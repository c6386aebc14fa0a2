import * as tf from '@tensorflow/tfjs-core';

/**
 * The values of a computation, with all of its tensors disposed. They are read outside `tidy`,
 * which would search a returned array for tensors, element by element.
 */
export function valuesOf(compute: () => tf.Tensor): Float32Array {
  const result = tf.tidy(compute);
  try {
    return result.dataSync<'float32'>();
  } finally {
    result.dispose();
  }
}
