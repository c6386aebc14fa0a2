import { expect, test } from 'vitest';
import {
  BINARY_REFERENCES,
  floatsByBits,
  partnersFor,
  UNARY_REFERENCES,
  worstError,
} from '../../scripts/lib/accuracy.mjs';
import { expectValues, run, tf } from '../support/backend.js';
import { randomValues } from '../support/random.js';

// prettier-ignore
const EDGES = [
  0, 1e-45, 1e-39, 2 ** -126, 1e-20, 0.5, 1 - 2 ** -24, 1, 1 + 2 ** -23, 2, 2.5, 3, 4, 7, 20, 87.4,
  88.72, 88.73, 89.41, 89.42, 103.9, 104, 176, 2 ** 20, 2 ** 23 + 1, 2 ** 26, 3.4028235e38,
  Math.PI / 2, Math.PI, Infinity, NaN,
  // Unusually near to multiples of pi / 2.
  252.89820861816406, 52516.43359375, 16367173 * 2 ** 72,
].flatMap((x) => [x, -x]);

const INPUTS = Float32Array.from([
  ...EDGES,
  ...floatsByBits(0, 214_741, 20_001),
  ...randomValues(10_000, 1).map((x) => x * 5),
]);

const apply = (name, ...operands) => run(() => tf[name](...operands))[0].values;

function expectAccurate(got, reference, operands) {
  const { ulps, at } = worstError(got, reference, operands);
  expect(ulps, `ulps at ${at}`).toBeLessThanOrEqual(4);
}

function allPairs(list) {
  const pairs = list.flatMap((a) => list.map((b) => [a, b]));
  return [0, 1].map((side) => Float32Array.from(pairs, (pair) => pair[side]));
}

test.each(Object.entries(UNARY_REFERENCES))('%s is within 4 ulp anywhere', (name, reference) => {
  const got = apply(name, INPUTS);
  expectAccurate(got, reference, [INPUTS]);
  expectValues(apply(name, INPUTS.toReversed()), got.toReversed());
  if (reference(0) === 0) expect([...apply(name, [0, -0])]).toEqual([0, reference(-0)]);
});

test.each(Object.entries(BINARY_REFERENCES))('%s is within 4 ulp anywhere', (name, reference) => {
  for (const operands of [allPairs(EDGES), [INPUTS, partnersFor(name, INPUTS)]]) {
    const got = apply(name, ...operands);
    expectAccurate(got, reference, operands);
    expectValues(apply(name, ...operands.map((values) => values.slice(3))), got.slice(3));
  }
});

test('the magnitude of a complex number neither overflows nor underflows', () => {
  for (const parts of [allPairs(EDGES), [INPUTS, partnersFor('abs', INPUTS)]]) {
    expectAccurate(run(() => tf.abs(tf.complex(...parts)))[0].values, Math.hypot, parts);
  }
});

test('results that float32 holds exactly are exact', () => {
  expectValues(apply('pow', [5, 10, 2, -3, 81], [4, 7, -149, 5, 0.5]), [
    625,
    1e7,
    2 ** -149,
    -243,
    9,
  ]);
  expectValues(apply('exp', [0, -Infinity, -1e9]), [1, 0, 0]);
  expectValues(apply('sigmoid', [0, 20, -Infinity]), [0.5, 1, 0]);
  expectValues(apply('tanh', [10, -Infinity]), [1, -1]);
  expectValues(apply('erf', [4, -Infinity]), [1, -1]);
});

test('tan is rounded correctly near its poles', () => {
  const angles = Float32Array.from({ length: 200 }, (_, i) => (i ** 3 + 0.5) * Math.PI);
  expectValues(apply('tan', angles), angles.map(Math.tan));
});

test('the measure of error tells a wrong answer from a right one', () => {
  const ulps = (got, want) => worstError([got], () => want, [new Float32Array(1)]).ulps;
  expect([ulps(1 + 5 * 2 ** -23, 1), ulps(0, 2 ** -147), ulps(1, NaN)]).toEqual([5, 4, Infinity]);
  expect([ulps(Infinity, 1e39), ulps(NaN, NaN), ulps(1, Infinity)]).toEqual([0, 0, Infinity]);
});
