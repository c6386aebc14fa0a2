import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tf } from '../support/backend.js';
import { fused } from '../support/fusions.js';
import { randomTensor } from '../support/random.js';

const seed = Number(process.env.LANES_TEST_SEED ?? 1);
const EXACT = { absolute: 0, relative: 0 };

const part = (x, begin, end, step = 1) =>
  tf.stridedSlice(x, [0, 0, 0, begin], [...x.shape.slice(0, 3), end], [1, 1, 1, step]);
const halves = (x, length = x.shape[3]) => [part(x, 0, length / 2), part(x, length / 2, length)];
const neighbours = (x) => [0, 1].map((first) => part(x, first, x.shape[3], 2));
const sideBySide = (parts) => tf.concat(parts, 3);
const interleaved = (parts, shape) => tf.reshape(tf.stack(parts, 4), shape);

const bySwapping = (apart, join) => (x, table) => {
  const [a, b] = apart(x);
  const swapped = join([tf.neg(b), a], x.shape);
  return tf.add(tf.mul(x, table(2, x.shape[3])), tf.mul(table(3, x.shape[3]), swapped));
};
const byHalves = (apart, join) => (x, table) => {
  const [a, b] = apart(x);
  const [cos, sin] = [2, 3].map((each) => table(each, a.shape[3]));
  const first = tf.sub(tf.mul(a, cos), tf.mul(b, sin));
  return join([first, tf.add(tf.mul(sin, a), tf.mul(b, cos))], x.shape);
};

test.each([
  ['rotate_half', bySwapping(halves, sideBySide)],
  ['rotate_half by a split', bySwapping((x) => tf.split(x, 2, 3), sideBySide)],
  ['rotate_every_two', bySwapping(neighbours, interleaved)],
  ['each half by itself', byHalves(halves, sideBySide)],
  ['each neighbour by itself', byHalves(neighbours, interleaved)],
])('%s is one job, with the bits of the ops', async (_, rotate) => {
  const upTo = (max) => fc.integer({ min: 1, max });
  const sizes = fc.record({
    batch: upTo(2),
    heads: upTo(3),
    positions: upTo(4),
    pairs: fc.integer({ min: 2, max: 11 }),
    rest: fc.constantFrom(0, 0, 1, 6),
    isShared: fc.boolean(),
  });
  async function isOneJob({ batch, heads, positions, pairs, rest, isShared }) {
    const { kinds } = await fused(() => {
      const depth = 2 * pairs + rest;
      const x = tf.transpose(randomTensor([batch, positions, heads, depth], 1), [0, 2, 1, 3]);
      const table = (each, length) =>
        randomTensor([isShared ? 1 : batch, 1, positions, length], each);
      if (rest === 0) return rotate(x, table);
      return sideBySide([rotate(part(x, 0, 2 * pairs), table), part(x, 2 * pairs, depth)]);
    }, EXACT);
    expect(kinds).toEqual(['rotate pairs']);
  }
  await fc.assert(fc.asyncProperty(sizes, isOneJob), { seed, numRuns: 40 });
});

test.each([
  ['halves that are not swapped', bySwapping((x) => halves(x).reverse(), sideBySide)],
  ['one half twice', bySwapping((x) => [halves(x)[0], halves(x)[0]], sideBySide)],
  ['the halves of another tensor', bySwapping((x) => halves(randomTensor(x.shape, 9)), sideBySide)],
  ['neighbours that are joined as halves', bySwapping(neighbours, sideBySide)],
  ['halves of two tensors', byHalves((x) => [halves(x)[0], halves(tf.abs(x))[1]], sideBySide)],
])('it is not mistaken for %s', async (_, rotate) => {
  const table = (each, length) => randomTensor([5, length], each);
  const { kinds } = await fused(() => rotate(randomTensor([2, 3, 5, 8], 1), table), EXACT);
  expect(kinds).not.toContain('rotate pairs');
});
