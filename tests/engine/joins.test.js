// Products that write straight into a concatenation: js/plan/joins.ts.
import fc from 'fast-check';
import { compile, profile } from 'tfjs-backend-lanes';
import { expect, test } from 'vitest';
import { expectResults, isKeptSparse, run, tf, withFlag } from '../support/backend.js';
import { forAll, randomTensor } from '../support/random.js';

const SIDE = 14;
const CHANNELS = 24;

/** Each gives [2, SIDE, SIDE, filters]. All but the last three can write in place. */
const PARTS = {
  direct: (x, filters) =>
    tf.relu(tf.conv2d(x, randomTensor([1, 3, CHANNELS, filters], 2), 1, 'same')),
  winograd: (x, filters) =>
    tf.conv2d(x, randomTensor([3, 3, CHANNELS, 24 + filters], 3), 1, 'same'),
  wide: (x, filters) => tf.conv2d(x, randomTensor([5, 5, CHANNELS, 24 + filters], 4), 1, 'same'),
  transposed: (x, filters) =>
    tf.conv2dTranspose(
      randomTensor([2, SIDE / 2, SIDE / 2, 3], 5),
      randomTensor([3, 3, filters, 3], 6),
      [2, SIDE, SIDE, filters],
      2,
      'same',
    ),
  long: (x, filters) => tf.conv2d(x, randomTensor([1, 8, CHANNELS, 60 + filters], 10), 1, 'same'),
  pointwise: (x, filters) =>
    tf.relu(tf.conv2d(x, randomTensor([1, 1, CHANNELS, filters], 11), 1, 'same')),
  batched: (x, filters) => tf.matMul(x, randomTensor([2, SIDE, CHANNELS, filters], 12)),
  deep: (x, filters) =>
    tf.conv2d(
      tf.tile(tf.mul(x, 0.01), [1, 1, 1, 171]),
      randomTensor([1, 1, 171 * CHANNELS, filters], 13),
      1,
      'same',
    ),
  residual: (x, filters) => {
    const y = tf.conv2d(x, randomTensor([1, 3, CHANNELS, filters], 7), 1, 'same');
    return tf.add(y, randomTensor(y.shape, 8));
  },
  given: (x, filters) => randomTensor([2, SIDE, SIDE, filters], 9),
};

const input = () => randomTensor([2, SIDE, SIDE, CHANNELS], 1);
const join = (x, parts, axis = 3) =>
  tf.tidy(() =>
    tf.concat(
      parts.map(([kind, filters]) => PARTS[kind](x, filters)),
      axis,
    ),
  );

/** Checks the result against that of one kernel at a time, and counts the jobs that copy. */
async function copiesIn(program) {
  let got;
  const { jobs } = await profile(() => void (got = run(program)));
  expectResults(
    got,
    withFlag('LANES_DEFER', false, () => run(program)),
    { absolute: 1e-5 },
  );
  return jobs.filter(({ name }) => name === 'Concat').length;
}

test('parts that are all products are not copied', async () => {
  const parts = [
    ['direct', 5],
    ['winograd', 3],
    ['transposed', 1],
    ['wide', 2],
    ['long', 1],
    ['pointwise', 7],
    ['batched', 9],
    ['direct', 2],
  ];
  expect(await copiesIn(() => join(input(), parts))).toBe(0);
});

test('any parts in any order give the same result', () => {
  const part = fc.tuple(fc.constantFrom(...Object.keys(PARTS)), fc.integer({ min: 1, max: 19 }));
  forAll(
    { parts: fc.array(part, { minLength: 2, maxLength: 5 }) },
    ({ parts }) => {
      const program = () => tf.neg(join(input(), parts));
      expectResults(
        run(program),
        withFlag('LANES_DEFER', false, () => run(program)),
        { absolute: 1e-5 },
      );
    },
    30,
  );
});

test('a part that is read elsewhere, or joined along another axis, is copied', async () => {
  const twice = () => {
    const y = PARTS.direct(input(), 4);
    return tf.concat([y, y], 3);
  };
  const kept = () => {
    const y = PARTS.direct(input(), 4);
    return [tf.concat([y, PARTS.direct(input(), 2)], 3), y];
  };
  const alongWidth = () =>
    join(
      input(),
      [
        ['direct', 4],
        ['transposed', 4],
      ],
      2,
    );
  for (const program of [twice, kept, alongWidth]) expect(await copiesIn(program)).toBe(1);
});

test('pruned weights and bottlenecks write in place', async () => {
  const channels = 128;
  const program = () => {
    const x = randomTensor([1, 67, 65, channels], 1);
    const weights = randomTensor([1, 1, channels, 42], 2);
    const pruned = tf.mul(weights, tf.cast(tf.greater(weights, 0.8), 'float32'));
    // Weights are packed at their second use.
    for (let use = 0; use < 3; use++) tf.conv2d(x, pruned, 1, 'same').dataSync();
    expect(isKeptSparse(pruned)).toBe(true);
    const spread = () => tf.depthwiseConv2d(x, randomTensor([3, 3, channels, 1], 3), 1, 'same');
    const parts = () => [
      tf.conv2d(x, pruned, 1, 'same'),
      tf.conv2d(spread(), pruned, 1, 'same'),
      tf.conv2d(spread(), randomTensor([1, 1, channels, 11], 4), 1, 'same'),
    ];
    return tf.tidy(() => tf.concat(parts(), 3));
  };
  expect(await copiesIn(program)).toBe(0);
  const { jobs } = await profile(() => void run(program));
  expect(jobs.filter(({ kind }) => kind === 'bottleneck 3x3')).toHaveLength(2);
});

test('a compiled function writes in place too', async () => {
  const filters = [3, 6].map((count) => randomTensor([1, 3, CHANNELS, count], count));
  const block = (x) =>
    tf.concat(
      filters.map((filter) => tf.conv2d(x, filter, 1, 'same')),
      3,
    );
  const compiled = compile(block);
  for (let call = 0; call < 4; call++) tf.tidy(() => void compiled(input()).dataSync());
  const fresh = () => randomTensor([2, SIDE, SIDE, CHANNELS], 10);
  let got;
  const { jobs } = await profile(() => tf.tidy(() => void (got = compiled(fresh()).dataSync())));
  expect(jobs.map(({ name }) => name)).toEqual(['Conv2D', 'Conv2D']);
  compiled.dispose();
  expect(got).toEqual(tf.tidy(() => block(fresh()).dataSync()));
  tf.dispose(filters);
});
