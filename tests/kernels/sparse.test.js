import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectRefusal, expectSameAsCpu, expectValues, run, tf } from '../support/backend.js';
import { integer, kernel, numbered } from '../support/elements.js';
import { forAll, randomTensor } from '../support/random.js';

const ints = (values, shape) => tf.tensor(values, shape, 'int32');
const valuesOf = (program) => run(program).map(({ values }) => Array.from(values));

test('SparseToDense, SparseFillEmptyRows and SparseReshape agree with cpu', () => {
  const entries = fc.array(fc.tuple(integer(0, 5), integer(0, 3)), { maxLength: 20 });
  forAll(
    { entries, dtype: fc.constantFrom('float32', 'int32', 'bool') },
    ({ entries, dtype }) => {
      expectSameAsCpu(() => {
        const indices = ints(entries.flat(), [entries.length, 2]);
        const values = randomTensor([entries.length], 1, dtype);
        const [one, zero] = [tf.scalar(1, dtype), tf.scalar(0, dtype)];
        return [
          tf.sparseToDense(indices, values, [6, 4], one),
          tf.sparseToDense(indices, one, [6, 4], zero),
          ...Object.values(tf.sparse.sparseFillEmptyRows(indices, values, [6, 4], one)),
          ...Object.values(tf.sparse.sparseReshape(indices, [6, 4], [2, -1, 3])),
        ];
      });
    },
    50,
  );
});

test('sparse values may be strings', () => {
  const inputs = () => ({
    indices: ints([[1, 1]]),
    values: tf.tensor(['a']),
    denseShape: ints([2, 2]),
    defaultValue: tf.scalar('-'),
  });
  expect(valuesOf(() => kernel('SparseFillEmptyRows', inputs()))).toEqual([
    [0, 0, 1, 1],
    ['-', 'a'],
    [1, 0],
    [1],
  ]);
  expect(valuesOf(() => tf.sparseToDense([2], ['a'], [3], '-'))).toEqual([['-', '-', 'a']]);
});

test('SparseReshape indexes dense shapes past 2^32', () => {
  const [indices] = run(() =>
    tf.sparse.sparseReshape([[2 ** 20 - 1, 5]], [2 ** 20, 2 ** 20], [2 ** 10, -1]),
  );
  expectValues(indices.values, [2 ** 10 - 1, 2 ** 30 - 2 ** 20 + 5]);
});

test('SparseSegmentSum and SparseSegmentMean agree with cpu', () => {
  const pairs = fc.array(fc.tuple(integer(0, 6), integer(0, 9)), { maxLength: 150, size: 'max' });
  forAll(
    { pairs, width: integer(0, 21), dtype: fc.constantFrom('float32', 'int32') },
    ({ pairs, width, dtype }) => {
      const program = () => {
        const inputs = [
          randomTensor([7, width], 1, dtype),
          ints(pairs.map(([row]) => row)),
          ints(pairs.map(([, id]) => id).sort()),
        ];
        return [tf.sparse.sparseSegmentSum(...inputs), tf.sparse.sparseSegmentMean(...inputs)];
      };
      expectSameAsCpu(program, { absolute: 1e-4 });
    },
    50,
  );
});

test('sparse tensors that make no sense are refused', () => {
  const { sparseFillEmptyRows, sparseReshape, sparseSegmentSum } = tf.sparse;
  expectRefusal(() => tf.sparseToDense([[0, 2]], [1], [2, 2]), /SparseToDense: .*\[0,2\]/);
  expectRefusal(
    () => sparseFillEmptyRows([[2, 0]], [1], [2, 2], 0),
    'indices(0, 0) is invalid: 2 >= 2',
  );
  expectRefusal(
    () => sparseFillEmptyRows([[0, 0]], [1, 2], [2, 2], 0),
    /values must have shape \[1\]/,
  );
  expectRefusal(() => sparseFillEmptyRows([[0, 0]], [1], [-1, 2], 0), /have no rows/);
  expectRefusal(
    () => sparseReshape([[0, 0]], [0, 2], [0]),
    /SparseReshape: .*\[0,0\] does not index into \[0,2\]/,
  );
  expectRefusal(() => sparseReshape([[0]], [2, 2], [4]), /inputIndices must have shape \[1,2\]/);
  expectRefusal(
    () => sparseSegmentSum([1, 2], [0, 2], [0, 0]),
    'indices[1] == 2 out of range [0, 2)',
  );
  expectRefusal(
    () => sparseSegmentSum([1, 2], [0, 0, 0], [1, 0, 1]),
    'segment ids are not increasing',
  );
  expectRefusal(() => sparseSegmentSum([1, 2], [0], [0, 0]), /segmentIds must have shape \[1\]/);
});

test('the ragged kernels agree with cpu', () => {
  expectSameAsCpu(() => {
    const [values, splits] = [numbered([5, 2], 'float32'), ints([0, 2, 2, 5])];
    const { outputNestedSplits, outputDenseValues } = tf.raggedGather(
      [splits],
      values,
      [2, 0, 1],
      1,
    );
    return [
      ...outputNestedSplits,
      outputDenseValues,
      ...Object.values(tf.raggedRange([0, 5], [2, 1], [0.5, -2])),
      tf.raggedTensorToTensor([-1, -1, 2], values, -1, [splits], ['ROW_SPLITS']),
      tf.raggedTensorToTensor([4, 2, 2], values, -1, [splits], ['ROW_SPLITS']),
    ];
  });
  expectRefusal(() => tf.raggedGather([[0, 1]], [1], [1], 1), 'indices[0] = 1 is not in [0, 1)');
});

test('RaggedTensorToTensor fills with a default that is a whole row', () => {
  expect(
    valuesOf(() => tf.raggedTensorToTensor(-1, [[1, 2]], [8, 9], [[0, 0, 1]], ['ROW_SPLITS'])),
  ).toEqual([[8, 9, 1, 2]]);
});

test('ragged tensors and n-grams that make no sense are refused', () => {
  const toDense =
    (types, ...partitions) =>
    () =>
      tf.raggedTensorToTensor(-1, [1, 2, 3], 0, partitions, types);
  const byIds = ['FIRST_DIM_SIZE', 'VALUE_ROWIDS'];
  expectRefusal(
    toDense(['ROW_SPLITS'], [0, 2, 1, 3]),
    /ROW_SPLITS must rise from 0, but falls to 1/,
  );
  expectRefusal(toDense(['ROW_SPLITS'], [0, 4]), /ROW_SPLITS cover 4 of 3 values/);
  expectRefusal(toDense(byIds, 2, [-1, 0, 1]), /VALUE_ROWIDS must rise from 0, but falls to -1/);
  expectRefusal(() => tf.raggedRange([0, NaN], 3, 1), /^RaggedRange: cannot count from NaN/);
  expectRefusal(() => tf.raggedRange([0, 0], 2 ** 29, 1), /^RaggedRange: out of memory/);
  expectRefusal(
    () =>
      tf.string.stringNGrams(
        ['a'],
        tf.tensor1d([0, 1], 'int32'),
        ' ',
        [2 ** 20],
        '<',
        '>',
        -1,
        false,
      ),
    /^StringNGrams: padWidth -1/,
  );
});

test('the string kernels agree with cpu', () => {
  const words = ['a b  é', '', 'ba'];
  expectSameAsCpu(() => [
    tf.string.staticRegexReplace(words, '[ab]', '<$&>'),
    tf.string.stringToHashBucketFast(words, 1000),
    ...Object.values(tf.string.stringSplit(words, ' ', false)),
    ...Object.values(
      tf.string.stringNGrams(words, ints([0, 2, 3]), '|', [1, 2], '<', '>', -1, false),
    ),
  ]);
  expectRefusal(
    () => tf.string.stringNGrams(words, ints([0, 3]), '|', [0], '', '', 0, false),
    /StringNGrams: nGramWidths/,
  );
  expectRefusal(
    () => kernel('StringSplit', { input: ints([1]), delimiter: tf.scalar(' ') }, {}),
    /string tensor/,
  );
});
