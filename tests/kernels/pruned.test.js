// Products whose weights are mostly zeros, which cc/gemm/sparse.h keeps as lists.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  expectResults,
  expectSameAsCpu,
  expectValues,
  isKeptSparse,
  run,
  tf,
} from '../support/backend.js';
import { forAll, randomTensor, randomValues } from '../support/random.js';

const seed = fc.nat(1e6);
const between = (min, max) => fc.integer({ min, max });

const prunedValues = (size, seed, density) =>
  randomValues(size, seed).map((x) => (Math.abs(x) < density ? x / density : x * 0));

/** Weights are packed at their second use, so the first result is the dense product's. */
function expectSparseAsDense(values, shape, multiply, isSparse = true) {
  const [dense, ...later] = run(() => {
    const weights = tf.tensor(values, shape);
    const results = [1, 2, 3].map(() => {
      const result = tf.tidy(() => multiply(weights));
      result.dataSync();
      return result;
    });
    expect(isKeptSparse(weights)).toBe(isSparse);
    return results;
  });
  expectResults(later, [dense, dense]);
  return dense.values;
}

test('at every remainder of the rows, the depth and the columns, with an epilogue', () => {
  forAll(
    {
      rows: between(16, 110),
      depth: fc.oneof(between(30, 40), between(125, 135), between(255, 260)),
      columns: fc.oneof(between(20, 50), between(254, 275)),
      density: fc.constantFrom(0, 0.02, 0.3),
      activation: fc.constantFrom('linear', 'relu6', 'prelu'),
      seed,
    },
    ({ rows, depth, columns, density, activation, seed }) =>
      void expectSparseAsDense(
        prunedValues(depth * columns, seed, density),
        [depth, columns],
        (b) => {
          const product = tf.fused.matMul({
            a: randomTensor([rows, depth], seed + 1),
            b,
            bias: randomTensor([columns], seed + 2),
            activation,
            preluActivationWeights: randomTensor([columns], seed + 3),
          });
          return tf.add(product, randomTensor([rows, columns], seed + 4));
        },
      ),
  );
});

test('weights with few zeros stay dense', () => {
  const multiply = (b) => tf.matMul(randomTensor([40, 64], 1), b);
  expectSparseAsDense(prunedValues(64 * 64, 2, 0.6), [64, 64], multiply, false);
});

test('an infinity or NaN, in the input or the weights, gives the dense answer', () => {
  const special = fc.constantFrom(NaN, Infinity, -Infinity);
  forAll(
    { rows: between(16, 60), depth: between(100, 150), special, inWeights: fc.boolean(), at: seed },
    ({ rows, depth, special, inWeights, at }) => {
      const [a, b] = [randomValues(rows * depth, at), prunedValues(depth * 24, at + 1, 0.1)];
      const spoilt = inWeights ? b : a;
      spoilt[at % spoilt.length] = special;
      const multiply = (weights) => tf.matMul(tf.tensor(a, [rows, depth]), weights);
      const values = expectSparseAsDense(b, [depth, 24], multiply);
      expect(values.filter((x) => !Number.isFinite(x))).toHaveLength(inWeights ? rows : 24);
    },
  );
});

test('weights that are no longer pruned are packed again', () => {
  const [{ values }] = run(() => {
    const weights = tf.variable(tf.zeros([64, 32]));
    const uses = () =>
      [1, 2, 3].map(() => tf.max(tf.matMul(tf.ones([32, 64]), weights)).dataSync());
    const before = uses();
    expect(isKeptSparse(weights)).toBe(true);
    weights.assign(tf.ones([64, 32]));
    const after = uses();
    weights.dispose();
    return tf.tensor([...before, ...after]);
  });
  expectValues(values, [0, 0, 0, 64, 64, 64]);
});

test('on both sides of a depthwise convolution, in bands', () => {
  const [narrow, wide] = [27, 150];
  const shapes = [
    [1, 1, narrow, wide],
    [1, 1, wide, narrow],
  ];
  expectSameAsCpu(
    () => {
      const x = randomTensor([2, 37, 41, narrow], 1);
      const filter = randomTensor([3, 3, wide, 1], 2);
      const weights = shapes.map((shape, i) =>
        tf.tensor(prunedValues(narrow * wide, i, 0.2), shape),
      );
      const block = () => {
        const widened = tf.conv2d(x, weights[0], 1, 'same');
        const slid = tf.depthwiseConv2d(widened, filter, 1, 'same');
        return tf.add(tf.conv2d(slid, weights[1], 1, 'same'), x);
      };
      if (tf.getBackend() === 'cpu') return block();
      for (let use = 0; use < 2; use++) tf.tidy(block).dataSync();
      expect(weights.map(isKeptSparse)).toEqual([true, true]);
      return tf.tidy(block);
    },
    { absolute: 2e-5 },
  );
});
