// A coordinate that is whole, or on an image's edge, by exact arithmetic must be so in the kernels.
import { expect, test } from 'vitest';
import { expectValues, run, tf } from '../support/backend.js';
import { kernel } from '../support/elements.js';

const LENGTHS = [1, 2, 7, 30, 50, 99, 128, 160, 224, 320, 480];
const PAIRS = LENGTHS.flatMap((length) => LENGTHS.map((outLength) => [length, outLength]));
const METHODS = ['bilinear', 'nearest'];
const OUTSIDE = -9;

/** A line of pixels that hold their own index, down or across an image. */
const line = (length, isDown) =>
  tf.reshape(tf.range(0, length), isDown ? [1, length, 1, 1] : [1, 1, length, 1]);
const sizeOf = (length, isDown) => (isDown ? [length, 1] : [1, length]);
const valuesOf = (program) => run(program)[0].values;
const listOf = (length, at) => Array.from({ length }, (_, i) => at(i));
/** Of whole numbers, with no rounding. */
const quotient = (a, b) => (a - (a % b)) / b;

test.each([
  [0, 1],
  [1, 0],
  [0.1, 1],
  [0.7, 0],
  [1e-9, 1],
  [0.015, 0],
  [0.005, 1],
])('a crop from %d to %d reaches the edge and stays inside', (from, to) => {
  for (const [length, outLength] of PAIRS.filter((pair) => pair[1] > 1)) {
    for (const [method, isDown] of METHODS.flatMap((each) => [
      [each, true],
      [each, false],
    ])) {
      const size = sizeOf(outLength, isDown);
      const values = valuesOf(() =>
        tf.image.cropAndResize(
          line(length, isDown),
          [[from, from, to, to]],
          [0],
          size,
          method,
          OUTSIDE,
        ),
      );
      expect(values.includes(OUTSIDE), `${length} to ${outLength}`).toBe(false);
      expect(values.at(-1)).toBe(to * (length - 1));
    }
  }
});

test('a nearest crop that ends half way between two pixels takes the later one', () => {
  const crop = () => tf.image.cropAndResize(line(16), [[0, 0, 0, 0.5]], [0], [1, 14], 'nearest');
  expect(valuesOf(crop).at(-1)).toBe(8);
});

test('a crop that passes the edge by the least amount is outside there', () => {
  const box = [0, -(2 ** -60), 0, 1 + 2 ** -23];
  const crop = () => tf.image.cropAndResize(line(3), [box], [0], [1, 3], 'nearest', OUTSIDE);
  expectValues(valuesOf(crop), [OUTSIDE, 1, OUTSIDE]);
});

test.each([
  ['origins', false, false, (i, from, to) => quotient(i * from, to)],
  ['centres', false, true, (i, from, to) => quotient((2 * i + 1) * from, 2 * to)],
  ['corners', true, false, (i, from, to) => i && quotient(2 * i * (from - 1) + to - 1, 2 * to - 2)],
])('nearest by %s and its gradient pick the exact pixel', (_, corners, centres, sourceOf) => {
  const attrs = { alignCorners: corners, halfPixelCenters: centres };
  for (const [length, outLength] of PAIRS) {
    const sources = listOf(outLength, (i) => sourceOf(i, length, outLength));
    const resize = () =>
      tf.image.resizeNearestNeighbor(line(length), [1, outLength], corners, centres);
    expectValues(valuesOf(resize), sources);
    const gradient = () => {
      const inputs = { images: line(length), dy: tf.ones([1, 1, outLength, 1]) };
      return kernel('ResizeNearestNeighborGrad', inputs, attrs);
    };
    const uses = listOf(length, (pixel) => sources.filter((source) => source === pixel).length);
    expectValues(valuesOf(gradient), uses);
  }
});

test('a bilinear resize with aligned corners ends on the last pixel alone', () => {
  for (const [length, outLength] of PAIRS.filter((pair) => pair[1] > 1)) {
    const pixels = Array(length).fill(NaN).with(-1, 5);
    const resize = () =>
      tf.image.resizeBilinear(tf.tensor(pixels, [1, length, 1]), [1, outLength], true);
    expect(valuesOf(resize).at(-1), `${length} to ${outLength}`).toBe(5);
  }
});

test.each(['constant', 'reflect', 'wrap', 'nearest'])(
  'a transform onto the edge neither fills nor folds, in mode %s',
  (mode) => {
    for (const length of LENGTHS) {
      const flip = [-1, 0, length - 1, 0, 1, 0, 0, 0];
      // Takes column 2 to the last, through a depth of 3.
      const projection = [1.5 * (length - 1), 0, 0, 0, 1, 0, 1, 0];
      for (const method of METHODS) {
        const through = (matrix, size) =>
          valuesOf(() => tf.image.transform(line(length), [matrix], method, mode, OUTSIDE, size));
        const flipped = listOf(length, (i) => length - 1 - i);
        expectValues(through(flip, [1, length]), flipped);
        expect(through(projection, [1, 3])[2]).toBe(length - 1);
      }
    }
  },
);

test('quarter turns of a square about its middle pixel lose none', () => {
  for (const side of [1, 7, 99]) {
    for (const turns of [-1, 1, 2, 3, 4]) {
      const square = () => tf.reshape(tf.range(0, side * side), [1, side, side, 1]);
      const middle = (side - 1) / 2 / side;
      const turn = () => tf.image.rotateWithOffset(square(), (turns * Math.PI) / 2, -1, middle);
      expectValues(valuesOf(turn).sort(), valuesOf(square));
    }
  }
});
