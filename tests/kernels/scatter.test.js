import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  expectRefusal,
  expectResults,
  expectSameAsCpu,
  expectValues,
  run,
  tf,
} from '../support/backend.js';
import {
  anyDtype,
  expected,
  idAt,
  integer,
  kernel,
  numbered,
  shapes,
  sizeOf,
} from '../support/elements.js';
import { forAll, randomSource, randomTensor, randomValues } from '../support/random.js';

const seeds = integer(0, 1e6);
const ints = (values, shape) => tf.tensor(values, shape, 'int32');
const filled = (shape) => shape.map((length) => length || 1);

/** `count` tuples, each within `limits`. */
function tuples(count, limits, seed) {
  const next = randomSource(seed);
  return Array.from({ length: count }, () => limits.map((limit) => Math.floor(next() * limit)));
}

function checkGather(from, dtype, axis, batchDims, picks) {
  const indexShape = [...from.slice(0, batchDims), ...picks];
  const indices = tuples(sizeOf(indexShape), [from[axis]], axis).flat();
  const idOf = (at) => {
    const index = indices[idAt(indexShape, [...at.slice(0, batchDims), ...at.slice(axis)]) - 1];
    return idAt(from, at.toSpliced(axis, picks.length, index));
  };
  expectResults(
    run(() =>
      kernel(
        'GatherV2',
        { x: numbered(from, dtype), indices: ints(indices, indexShape) },
        { axis, batchDims },
      ),
    ),
    [expected(from.toSpliced(axis, 1, ...picks), dtype, idOf)],
  );
}

test('GatherV2 picks along any axis, in batches', () => {
  const picks = fc.array(integer(0, 5), { maxLength: 2 });
  forAll(
    { from: shapes(1, 500), picks, dtype: anyDtype, a: seeds, b: seeds },
    ({ from, picks, dtype, a, b }) => {
      const axis = a % from.length;
      checkGather(from.with(axis, from[axis] || 1), dtype, axis, b % (axis + 1), picks);
    },
    200,
  );
  checkGather([100, 300], 'float32', 0, 0, [201]);
  checkGather([2, 10001, 4], 'float32', 2, 1, [3]);
});

test('GatherNd and TensorScatterUpdate address rows by tuples', () => {
  forAll(
    { shape: shapes(1, 500).map(filled), count: integer(0, 12), dtype: anyDtype, seed: seeds },
    ({ shape, count, dtype, seed }) => {
      const depth = seed % (shape.length + 1);
      const where = tuples(count, shape.slice(0, depth), seed);
      const rows = [count, ...shape.slice(depth)];
      const results = run(() => {
        const [x, indices] = [numbered(shape, dtype), ints(where.flat(), [count, depth])];
        const updates = numbered(rows, dtype, 1001);
        return [
          kernel('GatherNd', { params: x, indices }),
          kernel('TensorScatterUpdate', { tensor: x, indices, updates }),
          x,
        ];
      });
      const updated = (at) => {
        const last = where.findLastIndex((tuple) => tuple.every((i, axis) => i === at[axis]));
        return last < 0 ? idAt(shape, at) : 1000 + idAt(rows, [last, ...at.slice(depth)]);
      };
      expectResults(results, [
        expected(rows, dtype, ([row, ...inner]) => idAt(shape, [...where[row], ...inner])),
        expected(shape, dtype, updated),
        expected(shape, dtype, (at) => idAt(shape, at)),
      ]);
    },
  );
});

function checkSums(count, segments, width, dtype) {
  const ids = tuples(count, [segments], count).flat();
  const data = randomValues(count * width, width, dtype);
  const sums = new Float64Array(segments * width);
  data.forEach((value, i) => (sums[ids[Math.floor(i / width)] * width + (i % width)] += value));
  const want = { dtype, shape: [segments, width], values: sums };
  const results = run(() => {
    const x = tf.tensor(data, [count, width], dtype);
    return [
      tf.unsortedSegmentSum(x, ints(ids, [count]), segments),
      tf.scatterND(ints(ids, [count, 1]), x, [segments, width]),
    ];
  });
  expectResults(results, [want, want], { absolute: 2e-5, relative: 1e-6 });
}

test('UnsortedSegmentSum and ScatterNd add rows up', () => {
  const drawn = {
    count: integer(0, 200),
    segments: integer(1, 9),
    width: integer(0, 37),
    dtype: fc.constantFrom('float32', 'int32'),
  };
  forAll(drawn, ({ count, segments, width, dtype }) => checkSums(count, segments, width, dtype));
  checkSums(300, 2, 515, 'float32');
  checkSums(2000, 3000, 33, 'float32');
});

test('long sums do not drift, and int32 sums are exact', () => {
  const count = 2 ** 18;
  for (const width of [1, 2]) {
    const [sums] = run(() =>
      tf.unsortedSegmentSum(tf.fill([count, width], 0.1), tf.zeros([count], 'int32'), 1),
    );
    expectValues(sums.values, Array(width).fill(count * 0.1), { relative: 2e-6 });
  }
  expectValues(run(() => tf.scatterND([[0], [0]], ints([2 ** 24, 1]), [1]))[0].values, [
    2 ** 24 + 1,
  ]);
});

test('sums of the other dtypes, and ids out of range', () => {
  const scattered = (updates) =>
    run(() => kernel('ScatterNd', { indices: ints([1, 1]), updates: updates() }, { shape: [2] }))[0]
      .values;
  expectValues(
    scattered(() => tf.tensor1d([true, true], 'bool')),
    [0, 1],
  );
  expectValues(
    scattered(() => numbered([2], 'complex64')),
    [0, 0, 3, -6],
  );
  const ids = [-1, 1, 2];
  expectValues(run(() => tf.unsortedSegmentSum([NaN, 5, Infinity], ids, 2))[0].values, [0, 5]);
  expectValues(
    run(() =>
      tf.unsortedSegmentSum(
        [
          [NaN, 1],
          [2, 3],
          [4, 5],
        ],
        ids,
        2,
      ),
    )[0].values,
    [0, 0, 2, 3],
  );
});

test('OneHot and the bincounts agree with cpu', () => {
  forAll(
    { rows: integer(1, 5), count: integer(1, 40), bins: integer(2, 50), seed: seeds },
    ({ rows, count, bins, seed }) => {
      const ids = tuples(rows * count, [bins + 2], seed).flat();
      const program = () => {
        const [list, matrix] = [ints(ids), ints(ids, [rows, count])];
        const dtype = seed % 2 ? 'float32' : 'int32';
        return [
          tf.oneHot(tf.sub(matrix, ints(1)), bins, 3, -1, dtype),
          tf.oneHot(list, bins, 1, 0, 'bool'),
          tf.bincount(list, [], bins),
          tf.bincount(list, randomTensor(list.shape, seed, dtype), bins),
          tf.denseBincount(matrix, randomTensor(matrix.shape, seed, dtype), bins),
          tf.denseBincount(matrix, [], bins, true),
        ];
      };
      expectSameAsCpu(program, { absolute: 1e-5 });
    },
    30,
  );
  expectSameAsCpu(() => tf.denseBincount(ints(tuples(30000, [9], 1).flat(), [5, 6000]), [], 9));
  expectSameAsCpu(() => tf.oneHot(ints(tuples(301, [200], 1).flat()), 200));
});

test('DenseBincount of a vector honours binaryOutput', () => {
  expect(run(() => tf.denseBincount(ints([1, 1, 2]), [], 3, true))[0].values).toEqual(
    Float32Array.of(0, 1, 1),
  );
});

test('indices and shapes that make no sense are refused', () => {
  const x = () => numbered([2, 3], 'float32');
  expectRefusal(
    () => tf.gather(x(), [0, 1, 0, 2, 1]),
    'GatherV2: the index value 2 is not in [0, 1]',
  );
  expectRefusal(() => tf.gather(tf.zeros([0]), [0]), /GatherV2: the index value 0/);
  expectRefusal(() => kernel('GatherV2', { x: x(), indices: x() }, { axis: 0 }), /must be int32/);
  expectRefusal(
    () => tf.gatherND(x(), [[0, 3]]),
    /GatherNd: .*\[0,3\] does not index into \[2,3\]/,
  );
  expectRefusal(() => tf.gatherND(x(), [[0, 0, 0]]), /GatherNd: .*do not suit/);
  expectRefusal(() => tf.scatterND([[-1]], [1], [2]), /ScatterNd: .*\[-1\]/);
  expectRefusal(
    () => kernel('ScatterNd', { indices: ints([0]), updates: x() }, { shape: [2, 3] }),
    /updates must have shape \[1,3\]/,
  );
  expectRefusal(() => tf.tensorScatterUpdate(x(), [[2, 0]], [1]), /TensorScatterUpdate: .*\[2,0\]/);
  expectRefusal(
    () => tf.unsortedSegmentSum(x(), [0, 0, 0], 1),
    /UnsortedSegmentSum: .*must begin with/,
  );
  expectRefusal(() => tf.unsortedSegmentSum(x(), [0, 0], -1), /not a valid shape/);
  expectRefusal(() => tf.bincount(ints([1, -4]), [], 2), /Bincount: .*non-negative.*-4/);
  expectRefusal(
    () => kernel('Bincount', { x: ints([1]), weights: x() }, { size: 2 }),
    /weights of shape \[2,3\]/,
  );
  expectRefusal(() => tf.oneHot([1], NaN), /OneHot: .*NaN/);
});
