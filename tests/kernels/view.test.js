import { expect, test } from 'vitest';
import { expectRefusal, expectSameAsCpu, tf } from '../support/backend.js';
import { randomTensor } from '../support/random.js';

test('Reshape and ExpandDims relabel without a copy', () => {
  expectSameAsCpu(() => tf.expandDims(tf.reshape(randomTensor([2, 6], 1), [3, -1]), -2));
  const x = randomTensor([4, 4], 1);
  const before = tf.memory().heapBytesInUse;
  const views = [tf.reshape(x, [16]), tf.expandDims(x, 0), tf.clone(x)];
  expect(tf.memory().heapBytesInUse).toBe(before);
  tf.dispose([x, views]);
});

test('a shape that does not fit is refused', () => {
  const x = () => randomTensor([4], 1);
  expectRefusal(
    () => tf.engine().runKernel('ExpandDims', { input: x() }, { dim: 5 }),
    /ExpandDims.*5/,
  );
  expectRefusal(() => tf.reshape(x(), [4, ...Array(32).fill(1)]), /Reshape: rank 33/);
});
