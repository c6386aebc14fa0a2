// Products whose left operand is mostly zeros, which cc/gemm/pair.h leaves out.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectResults, expectSameAsCpu, expectValues, run, tf } from '../support/backend.js';
import { forAll, randomTensor, randomValues } from '../support/random.js';

const seed = fc.nat(1e6);
const sizes = {
  rows: fc.integer({ min: 20, max: 45 }),
  depth: fc.integer({ min: 40, max: 70 }),
  columns: fc.integer({ min: 24, max: 70 }),
};
const TOLERANCE = { absolute: 5e-6 };

/** Of both signs, and `density` of them not zero. Some of the zeros are negative. */
const sparseValues = (size, seed, density = 0.15) =>
  randomValues(size, seed).map((x) => (Math.abs(x) < density ? x / density : x * 0));

const sparseTensor = (shape, seed, density) =>
  tf.tensor(sparseValues(tf.util.sizeFromShape(shape), seed, density), shape);

test('at every remainder of the rows, the depth and the columns, with an epilogue', () => {
  const density = fc.constantFrom(0, 0.02, 0.15, 0.4);
  const activation = fc.constantFrom('linear', 'relu6', 'prelu');
  forAll(
    { ...sizes, density, activation, transposeB: fc.boolean(), seed },
    ({ rows, depth, columns, density, activation, transposeB, seed }) =>
      expectSameAsCpu(() => {
        const product = tf.fused.matMul({
          a: sparseTensor([rows, depth], seed, density),
          b: randomTensor(transposeB ? [columns, depth] : [depth, columns], seed + 1),
          transposeB,
          bias: randomTensor([columns], seed + 2),
          activation,
          preluActivationWeights: randomTensor([columns], seed + 3),
        });
        return tf.add(product, randomTensor([rows, columns], seed + 4));
      }, TOLERANCE),
    200,
  );
});

test.each([
  [37, 4096, 25],
  [21, 2000, 131],
  [301, 50, 33],
])('%i x %i x %i gives the numbers of a batch, which skips nothing', (rows, depth, columns) => {
  const product = (multiply) => () =>
    multiply(sparseTensor([rows, depth], 1), randomTensor([depth, columns], 2));
  const inBatch = (a, b) => tf.unstack(tf.matMul(a, tf.stack([b, b])))[1];
  expectResults(run(product(tf.matMul)), run(product(inBatch)));
});

test('zero times an infinite weight is NaN, and a NaN is not skipped', () => {
  const special = fc.constantFrom(NaN, Infinity, -Infinity);
  forAll(
    { ...sizes, special, inWeights: fc.boolean(), at: seed },
    ({ rows, depth, columns, special, inWeights, at }) => {
      const [a, b] = [sparseValues(rows * depth, at), randomValues(depth * columns, at + 1)];
      const spoilt = inWeights ? b : a;
      spoilt[at % spoilt.length] = special;
      expectSameAsCpu(
        () => tf.matMul(tf.tensor(a, [rows, depth]), tf.tensor(b, [depth, columns])),
        TOLERANCE,
      );
    },
  );
});

test('weights that were finite on earlier uses are tested again once they change', () => {
  const results = run(() => {
    const weights = tf.variable(tf.ones([64, 32]));
    const uses = () =>
      [1, 2, 3].map(() => tf.sum(tf.matMul(tf.zeros([32, 64]), weights)).dataSync());
    const before = uses();
    weights.assign(tf.div(weights, 0));
    const after = uses();
    weights.dispose();
    return tf.tensor([...before, ...after]);
  });
  expectValues(results[0].values, [0, 0, 0, NaN, NaN, NaN]);
});

test.each([1, Infinity])('in the bands of a depthwise block, with a weight of %d', (weight) => {
  const [channels, columns] = [150, 43];
  const isLive = Float32Array.from({ length: channels }, (_, channel) => channel % 4 === 3);
  const weights = randomValues(channels * columns, 3).with(0, weight);
  const slide = () =>
    tf.depthwiseConv2d(
      tf.mul(randomTensor([2, 37, 41, channels], 1), tf.tensor(isLive)),
      randomTensor([3, 3, channels, 1], 2),
      1,
      'same',
    );
  const block = () =>
    tf.conv2d(tf.tidy(slide), tf.tensor(weights, [1, 1, channels, columns]), 1, 'same');
  expect(run(block)[0].values.some(Number.isNaN)).toBe(weight === Infinity);
  expectSameAsCpu(block, { absolute: 2e-5 });
});
