import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { expectRefusal, expectSameAsCpu, expectValues, run, tf } from '../support/backend.js';
import { forAll, randomSource, randomTensor, randomValues } from '../support/random.js';

const seed = fc.nat(1e6);
const sizeOf = tf.util.sizeFromShape;
const smallShape = fc
  .array(fc.integer({ min: 1, max: 5 }), { maxLength: 8 })
  .filter((shape) => sizeOf(shape) < 5000);
const around = (...sizes) => sizes.flatMap((size) => [size - 1, size, size + 1]);
/** [outer, length, inner] at, below and above every tile, block and strip. */
const split = fc
  .tuple(
    fc.constantFrom(1, 1, 2, 3, 4, 5, 9, 301),
    fc.constantFrom(...around(2, 5, 8, 16, 48, 64, 128, 256, 1024, 2048, 16384), 70001),
    fc.oneof(fc.constant(1), fc.constantFrom(...around(3, 8, 16, 64, 256, 1024))),
  )
  .filter((shape) => sizeOf(shape) < 80_000);

/** Replaces about `count` of the values. */
function sprinkle(values, specials, count, seed) {
  const next = randomSource(seed);
  for (let i = 0; i < count; i++)
    values[Math.floor(next() * values.length)] = specials[i % specials.length];
  return values;
}

/** Calls `visit` with the flat indices of each line along the middle axis. */
function mapLines([outer, length, inner], visit) {
  const line = new Array(length);
  return Array.from({ length: outer * inner }, (_, at) => {
    const first = Math.floor(at / inner) * length * inner + (at % inner);
    for (let i = 0; i < length; i++) line[i] = first + i * inner;
    return visit(line);
  });
}

const kernel = (name, inputs, attrs) => tf.engine().runKernel(name, inputs, attrs);
const valuesOf = (program) => run(program)[0].values;

describe('reductions', () => {
  const cases = [
    ['sum', 'float32', (a, b) => a + b],
    ['sum', 'int32', (a, b) => (a + b) | 0],
    ['prod', 'float32', (a, b) => a * b],
    ['prod', 'int32', Math.imul],
    ...['float32', 'int32'].flatMap((dtype) => [
      ['max', dtype, Math.max],
      ['min', dtype, Math.min],
    ]),
    ['any', 'bool', Math.max],
    ['all', 'bool', Math.min],
  ];

  /** Data in which every element can matter to the result. */
  function dataFor(op, dtype, shape, seed) {
    const size = sizeOf(shape);
    const lines = size / shape[1];
    const floats = randomValues(size, seed);
    if (dtype === 'bool')
      return sprinkle(
        new Uint8Array(size).fill(op === 'all'),
        [op === 'any'],
        lines - (seed % 2),
        seed,
      );
    if (dtype === 'int32') return Int32Array.from(floats, (value) => (value * 2 ** 31) | 1);
    const values = op === 'prod' ? floats.map((value) => 1 + value / 64) : floats;
    return sprinkle(values, [NaN, Infinity, -Infinity], lines > 3 ? 3 : seed % 2, seed);
  }

  it.each(cases)('%s of %s matches its definition around every tile', (op, dtype, combine) => {
    const check = ({ shape, seed }) => {
      const data = dataFor(op, dtype, shape, seed);
      const want = mapLines(shape, (line) =>
        line.map((i) => data[i]).reduce((a, b) => combine(a, b)),
      );
      const rounds = dtype === 'float32' && (op === 'sum' || op === 'prod');
      const tolerance = rounds ? { relative: 2e-7, absolute: 1e-6 * Math.sqrt(shape[1]) } : {};
      expectValues(
        valuesOf(() => tf[op](tf.tensor(data, shape, dtype), 1)),
        want,
        tolerance,
      );
    };
    forAll({ shape: split, seed }, check, 60);
  });

  it('reduces any set of axes, of any dtype', () => {
    const op = fc.constantFrom('sum', 'mean', 'max', 'min');
    const dtype = fc.constantFrom('float32', 'int32', 'bool');
    forAll(
      { shape: smallShape, op, dtype, mask: fc.nat(255), keep: fc.boolean(), seed },
      ({ shape, op, dtype, mask, keep, seed }) => {
        const axes = [...shape.keys()].filter((axis) => mask & (1 << axis));
        const given = axes.map((axis) => (axis % 2 ? axis - shape.length : axis));
        expectSameAsCpu(() => tf[op](randomTensor(shape, seed, dtype), given, keep), {
          absolute: 2e-5,
        });
      },
      200,
    );
  });

  it('takes axes in any order, and repeated', () => {
    const [got, want] = run(() =>
      [
        [2, 0, 2],
        [0, 2],
      ].map((axes) => tf.sum(randomTensor([3, 4, 5], 1), axes)),
    );
    expect(got).toEqual(want);
  });

  it.each([[1], [3], [16], [256]])('does not drift over long sums of %i columns', (inner) => {
    const length = 2 ** 22 / 2 ** Math.ceil(Math.log2(inner));
    const got = valuesOf(() =>
      tf.mean(tf.tensor(new Float32Array(length * inner).fill(0.1), [length, inner]), 0),
    );
    expectValues(got, new Array(inner).fill(Math.fround(0.1)), { relative: 2e-6 });
  });

  it('keeps a product whose factors alternate between huge and tiny', () => {
    const factors = Array.from({ length: 256 }, (_, i) => (i % 2 ? 2 ** 100 : 2 ** -100));
    expectValues(
      valuesOf(() => tf.prod(factors)),
      [1],
    );
  });

  it.each([
    ['sum', 'float32', 0],
    ['mean', 'float32', NaN],
    ['prod', 'float32', 1],
    ['prod', 'int32', 1],
    ['max', 'float32', -Infinity],
    ['min', 'int32', 2 ** 31 - 1],
    ['all', 'bool', 1],
    ['any', 'bool', 0],
  ])('%s of no %s is %s', (op, dtype, identity) => {
    const reduced = (axes) => valuesOf(() => tf[op](tf.tensor([], [2, 0, 3], dtype), axes));
    expectValues(reduced(1), new Array(6).fill(identity));
    expectValues(reduced([0, 1]), new Array(3).fill(identity));
    expectValues(reduced(2), []);
  });

  it('refuses bad axes and dtypes', () => {
    expectRefusal(() => tf.sum([1, 2], 1), /Sum: .*\[-1, 1\).* 1/);
    expectRefusal(() => tf.max([1, 2], 0.5), /Max: .*0\.5/);
    expectRefusal(() => kernel('Min', { x: tf.tensor(['a']) }, {}), /Min: .*string/);
    expectRefusal(() => kernel('All', { x: tf.tensor([1]) }, {}), /All: .*float32/);
    expectRefusal(() => tf.argMax(tf.tensor([], [2, 0]), 1), /ArgMax: axis 1 of \[2,0\] is empty/);
    expectRefusal(() => tf.cumsum([1, 2], 3), /Cumsum: .* 3/);
  });
});

describe.each([
  ['argMax', 1],
  ['argMin', -1],
])('%s', (op, sign) => {
  it('finds the first extreme and ignores NaN', () => {
    const dtype = fc.constantFrom('float32', 'int32');
    forAll(
      { shape: split, dtype, levels: fc.constantFrom(3, 300, 2 ** 31), seed },
      ({ shape, dtype, levels, seed }) => {
        const data = randomValues(sizeOf(shape), seed).map((value) => Math.floor(value * levels));
        if (dtype === 'float32') sprinkle(data, [NaN, -sign * Infinity], data.length / 3, seed);
        const want = mapLines(shape, (line) => {
          let best = Math.max(
            0,
            line.findIndex((i) => !Number.isNaN(data[i])),
          );
          line.forEach((i, at) => {
            if (sign * data[i] > sign * data[line[best]]) best = at;
          });
          return best;
        });
        expectValues(
          valuesOf(() => tf[op](tf.tensor(Array.from(data), shape, dtype), 1)),
          want,
        );
      },
    );
  });

  it.each([[3], [100], [20000]])('prefers the worst number to NaN in rows of %i', (length) => {
    const rows = new Float32Array(5 * length).fill(NaN);
    for (let row = 1; row < 5; row++) rows[row * length + length - 1] = -sign * Infinity;
    expectValues(
      valuesOf(() => tf[op](tf.tensor(rows, [5, length]), 1)),
      [0, ...new Array(4).fill(length - 1)],
    );
  });

  it('compares int32 exactly, and takes booleans', () => {
    expectValues(
      valuesOf(() =>
        tf[op](
          tf.tensor(
            [2 ** 30, 2 ** 30 + 1].map((n) => sign * n),
            [2],
            'int32',
          ),
        ),
      ),
      [1],
    );
    expectSameAsCpu(() => tf[op](randomTensor([7, 5], 1, 'bool'), -1));
  });
});

describe.each([
  ['cumsum', 0, (a, b) => a + b, (a, b) => (a + b) | 0],
  ['cumprod', 1, (a, b) => a * b, Math.imul],
])('%s', (op, identity, onFloats, onInts) => {
  it('matches float64 and wrapping int32', () => {
    const flags = { exclusive: fc.boolean(), reverse: fc.boolean(), floats: fc.boolean() };
    const check = ({ shape, exclusive, reverse, floats, seed }) => {
      const random = randomValues(sizeOf(shape), seed);
      const data = floats
        ? random.map((value) => 1 + value / 64)
        : Int32Array.from(random, (value) => (value * 2 ** 31) | 1);
      const want = data.slice();
      mapLines(shape, (line) => {
        let total = identity;
        for (const i of reverse ? line.reverse() : line) {
          const next = (floats ? onFloats : onInts)(total, data[i]);
          want[i] = exclusive ? total : next;
          total = next;
        }
      });
      expectValues(
        valuesOf(() => tf[op](tf.tensor(data, shape), -2, exclusive, reverse)),
        want,
      );
    };
    forAll({ shape: split, ...flags, seed }, check, 50);
  });
});

describe('Softmax', () => {
  function expectSoftmax(data, shape) {
    const want = new Float64Array(data.length);
    mapLines(shape, (line) => {
      const largest = line.reduce((most, i) => Math.max(most, data[i]), -Infinity);
      const total = line.reduce((sum, i) => sum + Math.exp(data[i] - largest), 0);
      for (const i of line) want[i] = Math.exp(data[i] - largest) / total;
    });
    const got = valuesOf(() => kernel('Softmax', { logits: tf.tensor(data, shape) }, { dim: 1 }));
    expectValues(got, want, { relative: 3e-6, absolute: 1e-37 });
  }

  it('matches float64 along any axis', () => {
    forAll(
      { shape: split, offset: fc.constantFrom(0, 1000, -1000), seed },
      ({ shape, offset, seed }) => {
        const data = randomValues(sizeOf(shape), seed).map((value) => value * 8 + offset);
        expectSoftmax(sprinkle(data, [-Infinity, -1e30, NaN, Infinity], seed % 5, seed), shape);
      },
    );
  });

  it.each([...around(32), 2049, 5000])('handles masked rows of %i', (length) => {
    const data = new Float32Array(17 * length).fill(-Infinity);
    for (let row = 1; row < 17; row++) data.fill(row, (row + 1) * length - row, (row + 1) * length);
    expectSoftmax(data, [17, length, 1]);
  });

  it('gives exactly 0 where masked, and takes a scalar and an empty tensor', () => {
    expectValues(
      valuesOf(() => tf.softmax([-Infinity, 3, -1e9])),
      [0, 1, 0],
    );
    expectValues(
      valuesOf(() => tf.softmax(tf.scalar(3))),
      [1],
    );
    expectValues(
      valuesOf(() => tf.softmax(tf.tensor([], [3, 0]))),
      [],
    );
  });
});

describe('LRN', () => {
  it('matches cpu, and so does its gradient', () => {
    const settings = {
      depthRadius: fc.constantFrom(0, 1, 2, 5, 100),
      beta: fc.constantFrom(0.5, 0.75, 1, 0.3),
    };
    const sizes = { channels: fc.integer({ min: 1, max: 19 }), width: fc.constantFrom(1, 3, 70) };
    const check = ({ depthRadius, beta, channels, width, seed }) => {
      const attrs = { depthRadius, beta, bias: 1.5, alpha: 0.7 };
      expectSameAsCpu(
        () => {
          const [x, dy] = [0, 1].map((i) => randomTensor([2, 2, width, channels], seed + i));
          const y = kernel('LRN', { x }, attrs);
          return [y, kernel('LRNGrad', { x, y, dy }, attrs)];
        },
        { absolute: 1e-6 },
      );
    };
    forAll({ ...settings, ...sizes, seed }, check, 40);
  });

  it('refuses a negative radius and mismatched shapes', () => {
    const attrs = { depthRadius: 1, bias: 1, alpha: 1, beta: 1 };
    const x = () => randomTensor([1, 1, 2, 3], 1);
    expectRefusal(
      () => kernel('LRN', { x: x() }, { ...attrs, depthRadius: -1 }),
      /LRN: depthRadius.*-1/,
    );
    expectRefusal(
      () => kernel('LRNGrad', { x: x(), y: x(), dy: tf.scalar(1) }, attrs),
      /LRNGrad: dy must have shape/,
    );
  });
});
