import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { expectRefusal, expectSameAsCpu, expectValues, run, tf } from '../support/backend.js';
import { forAll, randomTensor, randomValues } from '../support/random.js';

const kernel = (name, inputs, attrs) => tf.engine().runKernel(name, inputs, attrs);
const valuesOf = (program) => run(program)[0].values;
const between = (min, max) => fc.integer({ min, max });
const seed = fc.nat(1e6);
const numeric = fc.constantFrom('float32', 'int32');

/** Whole numbers from -levels up to levels. */
const levelled = (size, levels, seed) =>
  Array.from(randomValues(size, seed), (value) => Math.floor(value * levels));

describe('TopK', () => {
  it('is a stable descending sort, with NaN last', () => {
    const drawn = {
      rows: fc.constantFrom(1, 2, 9),
      length: fc.constantFrom(1, 2, 15, 16, 17, 33, 100, 321, 322, 323, 3000),
      most: fc.constantFrom(0, 1, 2, 10, 31, 32, 33, 200, 3000),
      levels: fc.constantFrom(2, 100, 2 ** 31),
      order: fc.constantFrom(0, 0, 1, -1),
      dtype: numeric,
      seed,
    };
    const specials = [NaN, -0, Infinity, NaN, -Infinity];
    forAll(
      drawn,
      ({ rows, length, most, levels, order, dtype, seed }) => {
        const k = Math.min(most, length);
        let data = levelled(rows * length, levels, seed).sort((a, b) => order * (a - b));
        if (dtype === 'float32') data = data.map((value, i) => specials[(i + seed) % 23] ?? value);
        const [values, indices] = run(() => tf.topk(tf.tensor(data, [rows, length], dtype), k));
        for (let row = 0; row < rows; row++) {
          const line = data.slice(row * length, (row + 1) * length);
          const compare = (a, b) => Number.isNaN(a) - Number.isNaN(b) || (a < b) - (a > b);
          const want = [...line.keys()].sort((a, b) => compare(line[a], line[b])).slice(0, k);
          expectValues(indices.values.subarray(row * k, (row + 1) * k), want);
          expectValues(
            values.values.subarray(row * k, (row + 1) * k),
            want.map((i) => line[i]),
          );
        }
      },
      200,
    );
  });

  it('takes booleans and many rows, and refuses a bad k', () => {
    expectSameAsCpu(() => tf.topk(randomTensor([2, 3, 9], 1, 'bool'), 4));
    expectSameAsCpu(() => tf.topk(randomTensor([300, 50], 1), 5));
    for (const k of [3, -1, 0.5])
      expectRefusal(() => kernel('TopK', { x: tf.tensor([1, 2]) }, { k }), /TopK: k must be/);
  });
});

describe('Unique', () => {
  it('matches cpu along any axis', () => {
    const shape = fc.array(between(1, 3), { minLength: 1, maxLength: 4 });
    const dtype = fc.constantFrom('float32', 'int32', 'bool', 'string');
    forAll(
      { shape, at: fc.nat(), length: between(1, 60), dtype, seed },
      ({ shape, at, length, dtype, seed }) => {
        const axis = at % shape.length;
        const sizes = [...shape].fill(length, axis, axis + 1);
        const data = levelled(tf.util.sizeFromShape(sizes), shape.length === 1 ? 9 : 1, seed);
        expectSameAsCpu(() =>
          tf.unique(tf.tensor(dtype === 'string' ? data.map(String) : data, sizes, dtype), axis),
        );
      },
    );
  });

  it('merges NaNs and zeros, and numbers many values', () => {
    const [values, ids] = run(() => tf.unique([NaN, 0, -0, NaN, 1]));
    expectValues(values.values, [NaN, 0, 1]);
    expectValues(ids.values, [0, 1, 1, 0, 2]);
    expectSameAsCpu(() => tf.unique(tf.tensor1d(levelled(30000, 9000, 1), 'int32')));
  });

  it('tells apart strings that differ only in where they split, or in their last byte', () => {
    const ids = (strings) => run(() => tf.unique(tf.tensor(strings)))[1].values;
    expectValues(
      ids([
        ['a', 'bc'],
        ['ab', 'c'],
        ['a', 'bc'],
      ]),
      [0, 1, 0],
    );
    expectValues(ids(['a', 'b', 'a'].map((last) => 'x'.repeat(200_000) + last)), [0, 1, 0]);
  });

  it('takes empty tensors, and refuses a bad axis', () => {
    expect(run(() => tf.unique(tf.tensor([], [0, 2]))).map(({ shape }) => shape)).toEqual([
      [0, 2],
      [0],
    ]);
    expect(run(() => tf.unique(tf.tensor([], [3, 0]))).map(({ shape }) => shape)).toEqual([
      [1, 0],
      [3],
    ]);
    expectRefusal(() => tf.unique([1], 1), /Unique: .*axis 1/);
  });
});

describe('SearchSorted', () => {
  it('matches cpu for every pair of dtypes', () => {
    const sizes = {
      rows: between(1, 3),
      length: between(0, 70),
      count: fc.constantFrom(1, 3, 4, 5, 1500),
    };
    const options = { first: numeric, second: numeric, side: fc.constantFrom('left', 'right') };
    forAll({ ...sizes, ...options, seed }, ({ rows, length, count, first, second, side, seed }) => {
      const sorted = levelled(rows * length, 20, seed).sort((a, b) => a - b);
      const wanted = levelled(rows * count, 50, seed + 1).map((value) => value / 2);
      if (second === 'float32') wanted[0] = [NaN, Infinity, -Infinity][seed % 3];
      expectSameAsCpu(() => {
        const inputs = {
          sortedSequence: tf.tensor(sorted, [rows, length], first),
          values: tf.tensor(wanted, [rows, count], second),
        };
        return kernel('SearchSorted', inputs, { side });
      });
    });
  });

  it('compares int32 exactly, and refuses bad arguments', () => {
    const ints = (...offsets) =>
      tf.tensor1d(
        offsets.map((offset) => 2 ** 30 + offset),
        'int32',
      );
    expectValues(
      valuesOf(() => tf.searchSorted(ints(0, 1, 2), ints(1, 2))),
      [1, 2],
    );
    expectRefusal(() => tf.searchSorted([1], [1], 'up'), /SearchSorted: side .* up/);
    const inputs = () => ({ sortedSequence: tf.tensor([[1]]), values: tf.tensor([[1], [2]]) });
    expectRefusal(
      () => kernel('SearchSorted', inputs(), { side: 'left' }),
      /has 1 rows, but values has 2/,
    );
  });
});

describe('Multinomial', () => {
  const probabilities = [0, 0.1, 0.2, 0, 0.7, 0];

  it.each([true, false])('draws in proportion (normalized: %s)', (normalized) => {
    const row = normalized ? probabilities : probabilities.map(Math.log);
    const draws = valuesOf(() => tf.multinomial([row], 40000, 7, normalized));
    const shares = row.map(
      (_, event) => draws.filter((draw) => draw === event).length / draws.length,
    );
    // Five standard deviations of the rarest event.
    expectValues(shares, probabilities, { relative: 0.075 });
  });

  it('repeats for a seed, and differs between seeds and between rows', () => {
    const draw = (seed) =>
      valuesOf(() =>
        tf.multinomial(
          [
            [0, 0, 0],
            [0, 0, 0],
          ],
          50,
          seed,
        ),
      );
    expect(draw(0.25)).toEqual(draw(0.25));
    expect(draw(0.25)).not.toEqual(draw(0.26));
    expect(draw(1).subarray(0, 50)).not.toEqual(draw(1).subarray(50));
  });

  it('stays in range on NaN, and refuses a bad count', () => {
    expect(
      valuesOf(() => tf.multinomial([NaN, 1], 9, 1)).every((draw) => draw === 0 || draw === 1),
    ).toBe(true);
    expectRefusal(
      () => tf.multinomial([1, 1], -1, 1),
      /Multinomial: \[1,-1\] is not a valid shape/,
    );
  });
});

describe('non-max suppression', () => {
  it.each(['V3', 'V4', 'V5'])('%s matches cpu', (version) => {
    const settings = {
      maxOutputSize: fc.constantFrom(0, 1, 5, 200),
      iouThreshold: fc.constantFrom(0, 0.1, 0.25, 0.5, 1),
      scoreThreshold: fc.constantFrom(-Infinity, 0, 0.3),
      softNmsSigma: fc.constantFrom(0, 0.5),
      padToMaxOutputSize: fc.boolean(),
    };
    // Boxes on a grid meet thresholds exactly and have flipped corners or no area; scores tie.
    const check = ({ count, seed, ...attrs }) => {
      const soft = version === 'V5' && attrs.softNmsSigma > 0;
      expectSameAsCpu(
        () => {
          const boxes = tf.tensor(levelled(4 * count, 4, seed), [count, 4]);
          const scores = soft
            ? randomValues(count, seed + 1).map(Math.abs)
            : levelled(count, 8, seed + 1).map((value) => value / 8);
          return kernel(
            `NonMaxSuppression${version}`,
            { boxes, scores: tf.tensor1d(scores) },
            attrs,
          );
        },
        { absolute: 1e-6 },
      );
    };
    forAll({ ...settings, count: between(0, 90), seed }, check, 60);
  });

  it('takes an unlimited count, and refuses bad arguments', () => {
    const attrs = { maxOutputSize: Infinity, iouThreshold: 0.5, scoreThreshold: 0 };
    const suppress = (scores, changes) => () =>
      kernel(
        'NonMaxSuppressionV3',
        { boxes: tf.tensor([[0, 0, 1, 1]]), scores: tf.tensor(scores) },
        { ...attrs, ...changes },
      );
    expectValues(valuesOf(suppress([1])), [0]);
    expectRefusal(suppress([1, 2]), /V3: boxes must have shape \[2,4\]/);
    expectRefusal(suppress([1], { iouThreshold: NaN }), /V3: iouThreshold must be a number/);
  });
});
