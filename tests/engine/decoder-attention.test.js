// What decoders need of attention: few queries, shared keys, caches that stay where they lie, and causal masks.
import fc from 'fast-check';
import { compile, profile } from 'tfjs-backend-lanes';
import { describe, expect, test } from 'vitest';
import { expectResults, run, tf, withFlag } from '../support/backend.js';
import { fused } from '../support/fusions.js';
import { randomTensor, randomValues } from '../support/random.js';

const seed = Number(process.env.LANES_TEST_SEED ?? 1);
const LOWEST = -3.4028234e38;
const upTo = (max) => fc.integer({ min: 1, max });

/** The order in which a cache has the axes of [batch, heads, positions, depth]. */
const ORDERS = {
  'head-major': [0, 1, 2, 3],
  'position-major': [2, 0, 1, 3],
  'heads side by side': [0, 2, 1, 3],
  'depth-major': [0, 1, 3, 2],
};

function cacheOf(shape, order, seed) {
  const held = randomTensor(
    order.map((axis) => shape[axis]),
    seed,
  );
  return tf.transpose(
    held,
    [0, 1, 2, 3].map((axis) => order.indexOf(axis)),
  );
}

/** As `repeat_kv` of transformers. */
function repeated(x, members) {
  const [batch, groups, ...matrix] = x.shape;
  const copies = tf.tile(tf.expandDims(x, 2), [1, 1, members, 1, 1]);
  return tf.reshape(copies, [batch, groups * members, ...matrix]);
}

const matrixOf = (rows, columns, at) =>
  tf.tensor(
    Float32Array.from({ length: rows * columns }, (_, i) =>
      at(Math.floor(i / columns), i % columns),
    ),
    [rows, columns],
  );

const attend = (q, k, v, adjust = (scores) => scores) =>
  tf.matMul(tf.softmax(adjust(tf.matMul(q, k, false, true))), v);

test.each(Object.keys(ORDERS))(
  'a %s cache is read in place by heads that share it',
  async (name) => {
    const sizes = fc.record({
      batch: upTo(3),
      groups: upTo(3),
      members: fc.constantFrom(1, 2, 3, 4, 7),
      queries: fc.constantFrom(1, 1, 1, 2, 4, 17),
      keys: fc.oneof(upTo(20), fc.constantFrom(64, 65, 130, 300)),
      depth: fc.oneof(upTo(9), fc.constantFrom(16, 37)),
      width: fc.oneof(upTo(9), fc.constantFrom(16, 37)),
    });
    async function isOneJob({ batch, groups, members, queries, keys, depth, width }) {
      fc.pre(keys >= 8 || batch * groups * members * queries < 256);
      const { kinds } = await fused(() => {
        const q = randomTensor([batch, groups * members, queries, depth], 1);
        const [k, v] = [depth, width].map((length, index) =>
          repeated(cacheOf([batch, groups, keys, length], ORDERS[name], 2 + index), members),
        );
        const scores = tf.matMul(tf.mul(q, 0.7), tf.mul(tf.transpose(k, [0, 1, 3, 2]), 0.7));
        const padding = randomValues(batch * keys, 4).map((x) => (x > 0.3 ? LOWEST : 0));
        const capped = tf.mul(tf.tanh(tf.div(scores, 3)), 3);
        return tf.matMul(tf.softmax(tf.add(capped, tf.tensor(padding, [batch, 1, 1, keys]))), v);
      });
      expect(kinds).toEqual(['attention']);
    }
    await fc.assert(fc.asyncProperty(sizes, isOneJob), { seed, numRuns: 50 });
  },
);

test.each([
  ['more heads than an item takes', [1, 71], 100],
  ['ranges of several blocks', [17, 1], 600],
])('%s', async (_, [batch, heads], keys) => {
  const { kinds } = await fused(() =>
    attend(
      randomTensor([batch, heads, 1, 4], 1),
      ...[2, 3].map((each) => repeated(randomTensor([batch, 1, keys, 4], each), heads)),
      (scores) => tf.mul(scores, 9),
    ),
  );
  expect(kinds).toEqual(['attention']);
});

test('the only keys may be broadcast to all heads, under a mask of each query', async () => {
  const { kinds } = await fused(() =>
    attend(
      randomTensor([1, 3, 5, 4], 1),
      ...[2, 3].map((each) => randomTensor([1, 1, 9, 4], each)),
      (scores) => tf.add(scores, randomTensor([5, 9], 4)),
    ),
  );
  expect(kinds).toEqual(['attention']);
});

test('two layers read one cache, or a part of it, in place', async () => {
  const { kinds } = await fused(() => {
    const rows = randomTensor([30, 2, 2, 3, 4], 1);
    const [k, v] = tf.unstack(tf.transpose(rows, [1, 2, 3, 0, 4]));
    const window = (x) => tf.slice(x, [0, 0, 7, 0], [-1, -1, 11, -1]);
    const first = attend(randomTensor([2, 3, 1, 4], 2), k, v);
    return attend(first, window(k), window(v));
  });
  expect(kinds).toEqual(['attention', 'attention']);
});

describe('one query and special values', () => {
  const keys = 300;
  const heads = () => [1, keys, keys].map((rows, index) => randomTensor([4, rows, 5], index + 1));
  const nanHeads = (values) => [0, 1, 2, 3].filter((head) => Number.isNaN(values[5 * head]));

  test.each([
    ['all keys hidden', (head) => [0, -Infinity, LOWEST, 0][head], [1]],
    ['all ranges but one hidden', (head, key) => (key === 99 * head ? 0 : -Infinity), []],
    ['NaN', (head, key) => (head === 2 && key === 200 ? NaN : 0), [2]],
    ['Infinity', (head, key) => (head === 0 && key === 70 ? Infinity : 0), [0]],
  ])('%s', async (_, at, spoilt) => {
    const mask = () => tf.reshape(matrixOf(4, keys, at), [4, 1, keys]);
    const { kinds, values } = await fused(() => attend(...heads(), (x) => tf.add(x, mask())));
    expect(kinds).toEqual(['attention']);
    expect(nanHeads(values)).toEqual(spoilt);
  });

  test('huge values give a finite mean', async () => {
    const huge = () => tf.tensor(new Float32Array(4 * keys * 5).fill(3e38), [4, keys, 5]);
    const { kinds, values } = await fused(() => attend(...heads().slice(0, 2), huge()));
    expect(kinds).toEqual(['attention']);
    expect(values.every(Number.isFinite)).toBe(true);
  });
});

describe('blocks of keys that a causal mask hides', () => {
  const [queries, keys, depth] = [23, 600, 5];
  const isSeen = (row, key) => key <= 245 + row;
  const adding = (hidden) => (scores) =>
    tf.add(
      scores,
      matrixOf(queries, keys, (row, key) => (isSeen(row, key) ? 0 : hidden)),
    );
  const headsWith = (spoilt, value) =>
    [queries, keys, keys].map((rows, index) => {
      const values = randomValues(rows * depth, index + 1);
      if (index === spoilt) values[550 * depth] = value;
      return tf.tensor(values, [rows, depth]);
    });

  test.each([-Infinity, LOWEST, -1e4, -5])('with %d give what the ops give', async (hidden) => {
    // A huge key shows through a finite mask, and NaN through any.
    for (const change of [[], [1, 1e6], [1, -1e6], [1, NaN], [2, NaN], [2, Infinity]]) {
      const { kinds } = await fused(() => attend(...headsWith(...change), adding(hidden)));
      expect(kinds).toEqual(['attention']);
    }
  });

  test('count if an op that is not monotonic shows them', async () => {
    const peaked = (scores) => adding(-100)(tf.mul(tf.abs(scores), -1000));
    const { kinds } = await fused(() => attend(...headsWith(), peaked), { absolute: 1e-3 });
    expect(kinds).toEqual(['attention']);
  });

  test('count for a query that sees no key', async () => {
    const mask = () => matrixOf(queries, keys, (row, key) => (row === 3 || key > row ? LOWEST : 0));
    const { kinds } = await fused(() => attend(...headsWith(), (x) => tf.add(x, mask())));
    expect(kinds).toEqual(['attention']);
  });
});

describe('weights that a kept plan also gives', () => {
  async function kindsOf(program, queries) {
    const inputs = () => [
      randomTensor([2, 3, queries, 6], 1),
      ...[2, 3].map((each) => randomTensor([150, 2, 3, 6], each)),
    ];
    const compiled = compile(program);
    for (let call = 0; call < 3; call++) tf.tidy(() => void compiled(...inputs()));
    const { result, jobs } = await profile(() => run(() => compiled(...inputs())));
    compiled.dispose();
    expectResults(
      result,
      withFlag('LANES_DEFER', false, () => run(() => program(...inputs()))),
      { absolute: 1e-5 },
    );
    return jobs.map(({ kind }) => kind);
  }
  const turned = (rows) => tf.transpose(rows, [1, 2, 0, 3]);
  const weightsOf = (q, k) => tf.softmax(tf.matMul(q, turned(k), false, true));

  test.each([1, 5])('are written by the kernel for %i queries', async (queries) => {
    const program = (q, k, v) => {
      const weights = weightsOf(q, k);
      return [tf.matMul(weights, turned(v)), weights, tf.neg(weights)];
    };
    expect(await kindsOf(program, queries)).toEqual(['attention', 'elementwise']);
  });

  test('are made apart if an op reads them before the values are weighed', async () => {
    const program = (q, k, v) => {
      const weights = weightsOf(q, k);
      return tf.matMul(weights, tf.mul(turned(v), tf.max(weights)));
    };
    expect(await kindsOf(program, 1)).toContain('Softmax');
  });
});
