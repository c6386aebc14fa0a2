import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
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
  expectMove,
  idAt,
  integer,
  kernel,
  numbered,
  shapes,
  sizeOf,
} from '../support/elements.js';
import { forAll, randomSource, randomTensor } from '../support/random.js';

const seeds = integer(0, 1e6);
/** Integers in [0, limit). */
const dice = (seed) => {
  const next = randomSource(seed);
  return (limit) => Math.floor(next() * limit);
};

/** Each draws attributes for a shape, and gives them with the result's shape and each element's source. */
const moves = {
  Slice(from, roll) {
    const begin = from.map((length) => roll(2) * roll(length));
    const shape = from.map(
      (length, axis) => length - begin[axis] - roll(2) * roll(length - begin[axis]),
    );
    const size = shape.map((length, axis) => (begin[axis] + length === from[axis] ? -1 : length));
    return [{ begin, size }, shape, (at) => at.map((i, axis) => begin[axis] + i)];
  },
  StridedSlice(from, roll) {
    const strides = from.map(() => [1, 1, -1, 2, -2, 3, 5][roll(7)]);
    const begin = from.map((length, axis) => (strides[axis] > 0 ? roll(length / 3) : length - 1));
    const shape = from.map((length, axis) =>
      Math.ceil((strides[axis] > 0 ? length - begin[axis] : length) / Math.abs(strides[axis])),
    );
    const attrs = { begin, end: from.map(() => 0), strides, endMask: 255 };
    return [attrs, shape, (at) => at.map((i, axis) => begin[axis] + i * strides[axis])];
  },
  Reverse(from, roll) {
    const flips = from.map(() => roll(2));
    const dims = [...from.keys()]
      .filter((axis) => flips[axis])
      .map((axis) => axis - roll(2) * from.length);
    return [{ dims }, from, (at) => at.map((i, axis) => (flips[axis] ? from[axis] - 1 - i : i))];
  },
  Transpose(from, roll) {
    const perm = [];
    for (const axis of from.keys()) perm.splice(roll(axis + 1), 0, axis);
    const inverse = from.map((_, axis) => perm.indexOf(axis));
    return [{ perm }, perm.map((axis) => from[axis]), (at) => inverse.map((axis) => at[axis])];
  },
  Tile(from, roll) {
    const reps = from.map(() => 1);
    for (let i = 0; i < 2 && from.length > 0; i++)
      reps[roll(from.length)] = roll(sizeOf(from) > 300 ? 4 : 20);
    return [
      { reps },
      from.map((length, axis) => length * reps[axis]),
      (at) => at.map((i, axis) => i % from[axis]),
    ];
  },
  PadV2(from, roll) {
    const [paddings, shape] = margins(from, roll, () => 5);
    const sourceOf = (at) => {
      const source = at.map((i, axis) => i - paddings[axis][0]);
      return source.every((i, axis) => i >= 0 && i < from[axis]) ? source : null;
    };
    return [{ paddings, constantValue: 0 }, shape, sourceOf];
  },
  MirrorPad(from, roll) {
    const repeat = roll(2);
    const [paddings, shape] = margins(from, roll, (length) => Math.min(length + repeat, 40));
    const fold = (i, length) =>
      i < 0 ? -i - repeat : i >= length ? 2 * length - 2 + repeat - i : i;
    const attrs = { paddings, mode: repeat ? 'symmetric' : 'reflect' };
    return [attrs, shape, (at) => at.map((i, axis) => fold(i - paddings[axis][0], from[axis]))];
  },
};

/** Paddings below `limit(length)` on up to three axes, and the padded shape. */
function margins(from, roll, limit) {
  const paddings = from.map(() => [0, 0]);
  for (let count = from.length && 1 + roll(3); count > 0; count--) {
    const axis = roll(from.length);
    paddings[axis] = [roll(limit(from[axis])), roll(limit(from[axis]))];
  }
  return [paddings, from.map((length, axis) => paddings[axis][0] + length + paddings[axis][1])];
}

function check(name, dtype, from, seed) {
  const [attrs, shape, sourceOf] = moves[name](from, dice(seed));
  expectMove(name, attrs, dtype, from, shape, sourceOf);
}

describe.each(Object.keys(moves))('%s', (name) => {
  test('moves every dtype at ranks 0 to 8', () => {
    forAll(
      { from: shapes(0, 1000), dtype: anyDtype, seed: seeds },
      ({ from, dtype, seed }) => check(name, dtype, from, seed),
      150,
    );
  });

  test('moves a few channels of many pixels', () => {
    const from = fc.tuple(integer(1, 3), integer(30, 70), integer(1, 5), integer(1, 9));
    const dtype = fc.constantFrom('float32', 'float32', 'bool', 'complex64');
    forAll(
      { from, dtype, seed: seeds },
      (drawn) => check(name, drawn.dtype, drawn.from, drawn.seed),
      50,
    );
  });

  test('moves enough for threads', () => {
    check(name, 'float32', [67, 301, 3], 1);
    check(name, 'complex64', [2, 20001], 2);
  });
});

test.each([
  [[128, 256], 'float32'],
  [[129, 131], 'float32'],
  [[3, 20001], 'float32'],
  [[20001, 3], 'int32'],
  [[5, 1001], 'float32'],
  [[2, 1001], 'float32'],
  [[70, 512], 'bool'],
  [[70, 64], 'complex64'],
])('Transpose of %j %s', (from, dtype) => {
  expectMove('Transpose', { perm: [1, 0] }, dtype, from, from.toReversed(), ([i, j]) => [j, i]);
});

test('every length of run is copied whole', () => {
  for (let bytes = 1; bytes <= 200; bytes++) {
    expectMove(
      'Slice',
      { begin: [0, 1], size: [9, bytes] },
      'bool',
      [9, bytes + 2],
      [9, bytes],
      ([i, j]) => [i, j + 1],
    );
  }
});

test('StridedSlice follows its masks', () => {
  const x = () => randomTensor([4, 5, 6], 1);
  expectSameAsCpu(() => [
    tf.stridedSlice(x(), [0, 0, -4], [0, 0, 0], [1, 1, 1], 0, 4, 1, 2),
    tf.stridedSlice(x(), [-1, 1], [0, 99], [1, 1], 0, 0, 0, 0, 1),
  ]);
  const attrs = { begin: [1, 4, 0], end: [2, 0, 6], strides: [1, -2, 4], shrinkAxisMask: 1 };
  expectMove('StridedSlice', attrs, 'int32', [4, 5, 6], [2, 2], ([i, j]) => [1, 4 - 2 * i, 4 * j]);
});

test('PadV2 writes its constant in the dtype', () => {
  const padded = (dtype, constantValue, after) =>
    run(() =>
      kernel('PadV2', { x: tf.zeros([1], dtype) }, { paddings: [[1, after]], constantValue }),
    )[0].values;
  for (const after of [0, 200]) {
    const around = (value) => [value, 0, ...Array(after).fill(value)];
    expectValues(padded('float32', NaN, after), around(NaN));
    expectValues(padded('int32', 2 ** 24 + 1, after), around(2 ** 24 + 1));
    expectValues(padded('bool', 256, after), around(1));
    expectValues(
      padded('complex64', 2, after),
      around(2).flatMap((real) => [real, 0]),
    );
  }
  expectSameAsCpu(() =>
    tf.pad(
      randomTensor([50, 2], 1),
      [
        [0, 0],
        [1, 0],
      ],
      -Infinity,
    ),
  );
});

test('block moves, FlipLeftRight and Diag agree with cpu', () => {
  const small = integer(1, 4);
  const drawn = {
    batch: small,
    height: small,
    width: integer(1, 20),
    depth: small,
    block: integer(2, 3),
    seed: seeds,
  };
  forAll(
    drawn,
    ({ batch, height, width, depth, block, seed }) => {
      const x = (...shape) => randomTensor(shape, seed);
      const edges = [
        [1, block - 1],
        [0, 1],
      ];
      expectSameAsCpu(() => [
        tf.depthToSpace(x(batch, height, width, depth * block * block), block),
        tf.spaceToBatchND(x(batch, height * block, 2 * width - 1, depth), [block, 2], edges),
        tf.batchToSpaceND(x(batch * block * 2, height, width, depth), [block, 2], edges),
        tf.batchToSpaceND(x(batch * block, width, height, depth), [block], [[0, 1]]),
        tf.image.flipLeftRight(x(batch, height, width, depth)),
        tf.diag(x(height, depth)),
      ]);
      const shape = [batch, depth, height * block, width * block];
      const attrs = { blockSize: block, dataFormat: 'NCHW' };
      expectMove(
        'DepthToSpace',
        attrs,
        'int32',
        [batch, depth * block * block, height, width],
        shape,
        ([b, c, y, x]) => [
          b,
          ((y % block) * block + (x % block)) * depth + c,
          Math.floor(y / block),
          Math.floor(x / block),
        ],
      );
    },
    25,
  );
});

describe('joining and splitting', () => {
  /** Splitting `numbered(from)` gives the parts, and joining those gives it back. */
  function checkParts(from, dtype, axis, lengths, numOrSizeSplits = lengths) {
    let end = 0;
    const parts = lengths.map((length) => {
      const begin = (end += length) - length;
      return expected(from.with(axis, length), dtype, (at) =>
        idAt(from, at.with(axis, at[axis] + begin)),
      );
    });
    const results = run(() => {
      const pieces = kernel('SplitV', { x: numbered(from, dtype) }, { numOrSizeSplits, axis });
      return [...pieces, kernel('Concat', pieces, { axis: axis - from.length })];
    });
    expectResults(results, [...parts, expected(from, dtype, (at) => idAt(from, at))]);
  }

  test('SplitV and Concat, of parts of any lengths', () => {
    const lengths = fc.array(fc.oneof(fc.constant(1), integer(0, 9)), {
      minLength: 1,
      maxLength: 10,
    });
    forAll(
      { others: shapes(1, 200), lengths, dtype: anyDtype, seed: seeds },
      ({ others, lengths, dtype, seed }) => {
        const axis = seed % 2 ? others.length - 1 : dice(seed)(others.length);
        const total = lengths.reduce((a, b) => a + b);
        checkParts(others.with(axis, total), dtype, axis, lengths, lengths.with(0, -1));
      },
      150,
    );
  });

  test('SplitV and Concat, of equal parts and of large ones', () => {
    for (const count of [1, 2, 3, 4, 5, 8]) {
      for (const length of [1, 20])
        checkParts([37, count * length], 'float32', 1, Array(count).fill(length), count);
    }
    checkParts([2001, 32], 'float32', 1, [24, 8]);
    checkParts([3, 20004], 'float32', 1, [255, 1, 1, 1, 1, 19745]);
    checkParts([2, 2050], 'bool', 1, [1018, 4, 4, 4, 1020]);
  });

  function checkStack(from, dtype, axis) {
    const shape = from.toSpliced(axis, 1);
    const results = run(() => {
      const pieces = kernel('Unpack', { value: numbered(from, dtype) }, { axis });
      return [pieces.at(-1), kernel('Pack', pieces, { axis: axis - from.length })];
    });
    expectResults(results, [
      expected(shape, dtype, (at) => idAt(from, at.toSpliced(axis, 0, from[axis] - 1))),
      expected(from, dtype, (at) => idAt(from, at)),
    ]);
  }

  test('Unpack and Pack', () => {
    forAll({ from: shapes(1, 1000), dtype: anyDtype, seed: seeds }, ({ from, dtype, seed }) => {
      const axis = seed % from.length;
      checkStack(from.with(axis, from[axis] || 1), dtype, axis);
    });
    expect(run(() => tf.unstack(tf.zeros([0, 2])))).toEqual([]);
  });

  test('Unpack and Pack of thousands', () => {
    checkStack([5000, 3], 'int32', 0);
    checkStack([21, 3001], 'float32', 1);
  });

  test('Concat gives the dtype of its first input', () => {
    expectSameAsCpu(() => tf.concat([tf.tensor1d([0.5]), tf.tensor1d([7], 'int32')]));
  });
});

test('what is contiguous is shared, unless a small part would pin a large parent', () => {
  const heap = () => tf.memory().heapBytesInUse;
  const before = heap();
  const x = randomTensor([64, 1, 64], 1);
  const views = [
    tf.slice(x, [8], [32]),
    tf.transpose(x, [1, 0, 2]),
    tf.reverse(x, 1),
    tf.tile(x, [1, 1, 1]),
    tf.pad(x, [
      [0, 0],
      [0, 0],
      [0, 0],
    ]),
    ...tf.split(x, 4),
  ];
  const row = tf.slice(x, [3], [1]);
  [...views, row].forEach((part) => part.dataSync());
  expect(heap() - before).toBe(4 * (x.size + row.size));
  tf.dispose([x, views]);
  expect(heap() - before).toBe(4 * row.size);
  row.dispose();
});

const none = [0, 0];
test.each([
  ['Slice', { begin: [1, 0], size: [2, 1] }, /does not fit in \[2,3\]/],
  ['Slice', { begin: [3, 0], size: [-1, 1] }, /does not fit/],
  ['Slice', { begin: [-2, 0], size: [1, 1] }, /begin.*-2/],
  ['Slice', { begin: [0.5, 0], size: [1, NaN] }, /begin.*0.5/],
  ['StridedSlice', { begin: [0], end: [2, 3], strides: [1, 1] }, /axis 1/],
  ['StridedSlice', { begin: [0], end: [2], strides: [0.5] }, /steps of 0.5/],
  ['Transpose', { perm: [1, 1] }, /not a permutation/],
  ['Transpose', { perm: [0] }, /not a permutation/],
  ['Transpose', { perm: [0, 1, 2] }, /not a permutation/],
  ['Reverse', { dims: [2] }, /axis 2/],
  ['Tile', { reps: [1, -1] }, /reps/],
  ['Tile', { reps: [2 ** 15, 2 ** 15] }, /out of memory/],
  ['PadV2', { paddings: [none] }, /needs 2 paddings/],
  ['PadV2', { paddings: [none, [-1, 0]] }, /-1,0/],
  ['MirrorPad', { paddings: [[2, 0], none], mode: 'reflect' }, /too short/],
  ['MirrorPad', { paddings: [none, none], mode: 'wrap' }, /wrap/],
  ['SplitV', { numOrSizeSplits: 2, axis: 1 }, /evenly divide/],
  ['SplitV', { numOrSizeSplits: [5, -2], axis: 1 }, /sum of sizes/],
  ['SplitV', { numOrSizeSplits: [-1, -1], axis: 1 }, /sum of sizes/],
  ['DepthToSpace', { blockSize: 2, dataFormat: 'NHWC' }, /rank 4/],
  ['SpaceToBatchND', { blockShape: [2], paddings: [none] }, /do not tile/],
  ['BatchToSpaceND', { blockShape: [2], crops: [[4, 3]] }, /exceed/],
  ['BatchToSpaceND', { blockShape: [0], crops: [none] }, /blockShape/],
])('%s refuses %j', (name, attrs, message) => {
  expectRefusal(
    () => kernel(name, { x: numbered([2, 3], 'float32') }, attrs),
    new RegExp(`^${name}: .*${message.source}`),
  );
});

test('an empty part does not decide the dtype of the only other one', () => {
  const joined = run(() => [
    tf.concat([tf.zeros([0], 'int32'), tf.tensor([0.5])]),
    tf.concat([tf.tensor([]), tf.tensor1d([2 ** 24 + 1], 'int32')]),
  ]);
  expect(joined.map(({ values }) => values)).toEqual([
    Float32Array.of(0.5),
    Int32Array.of(2 ** 24 + 1),
  ]);
});

test('more parts than an engine can hold are refused at once', () => {
  expectRefusal(() => tf.unstack(tf.zeros([2 ** 30, 0])), /^Unpack: 1073741824 parts/);
  expectRefusal(() => tf.split(tf.zeros([0]), 2 ** 30), /^SplitV: 1073741824 parts/);
});

test('parts that do not match are refused', () => {
  const x = (shape, dtype = 'float32') => numbered(shape, dtype);
  expectRefusal(() => tf.concat([x([2, 3]), x([2, 4])]), /Concat: .*\[2,3\] and \[2,4\]/);
  expectRefusal(() => tf.concat([x([2]), x([2], 'string')]), /Concat: .*string/);
  expectRefusal(() => tf.stack([x([2]), x([3])]), /Pack: .*matching shapes/);
  expectRefusal(() => kernel('Concat', [], { axis: 0 }), /at least one/);
});
