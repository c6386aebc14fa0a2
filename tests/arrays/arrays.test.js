import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import * as arrays from 'tfjs-backend-lanes/arrays';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
// Starts the binary under test. The arrays share its instance, so tf.memory() sees their heap.
import { expectValues, tf } from '../support/backend.js';
import { dft, expectSpectrum, realDft, rowsOf } from '../support/dft.js';
import { forAll, randomValues } from '../support/random.js';

await arrays.init();

// prettier-ignore
const CLASSES = [
  Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array,
  BigInt64Array, BigUint64Array, Float32Array, Float64Array,
];
const Class = fc.constantFrom(...CLASSES);
const shape = fc.array(fc.constantFrom(0, 1, 1, 2, 2, 3, 3, 5, 18), { maxLength: 3 });
const seed = fc.nat(1000);

const sizeOf = (shape) => shape.reduce((size, length) => size * length, 1);
const floats = (shape, seed = 1) => ({ data: randomValues(sizeOf(shape), seed), shape });
const vector = (data) => ({ data, shape: [data.length] });

/** Small integers, starting in the middle of their buffer. */
function randomArray(Class, shape, seed, spread = 100) {
  const convert = Class.name.startsWith('Big') ? BigInt : Number;
  const values = randomValues(sizeOf(shape) + 1, seed);
  return {
    data: Class.from(values, (value) => convert(Math.floor(value * spread))).subarray(1),
    shape,
  };
}

function indicesOf(shape) {
  return shape.reduce(
    (all, length) => all.flatMap((index) => Array.from({ length }, (_, i) => [...index, i])),
    [[]],
  );
}

/** With broadcasting. */
function elementAt({ data, shape }, index) {
  const own = index.slice(index.length - shape.length);
  return data[shape.reduce((offset, length, axis) => offset * length + (own[axis] % length), 0)];
}

function expectArray(got, Class, shape, elementOf) {
  expect(got.shape).toEqual(shape);
  expect(got.data.constructor).toBe(Class);
  expect(got.data.buffer).toBeInstanceOf(ArrayBuffer);
  expectValues(got.data, indicesOf(shape).map(elementOf));
}

function randomSlice(shape, seed) {
  const draws = randomValues(2 * shape.length, seed).map(Math.abs);
  const begin = shape.map((length, axis) => Math.floor(draws[axis] * length));
  const sizes = shape.map((length, axis) =>
    Math.ceil(draws[shape.length + axis] * (length - begin[axis])),
  );
  const size = sizes.map((length, axis) =>
    begin[axis] + length === shape[axis] && seed % 2 ? -1 : length,
  );
  return { begin, size, sizes, sourceOf: (index) => index.map((at, axis) => begin[axis] + at) };
}

let heapBytesInUse;
beforeEach(() => void ({ heapBytesInUse } = tf.memory()));
afterEach(() => expect(tf.memory().heapBytesInUse, 'heap bytes leaked').toBe(heapBytesInUse));

test('range', () => {
  expect(arrays.range(0, 1, 0.25)).toEqual(vector(Float32Array.of(0, 0.25, 0.5, 0.75)));
  expect(arrays.range(2 ** 24 + 3, 2 ** 24, 1, 'int32')).toEqual(
    vector(Int32Array.of(3, 2, 1).map((i) => 2 ** 24 + i)),
  );
  expect(arrays.range(3, 3)).toEqual(vector(new Float32Array()));
});

test('reverse, on every typed array', () => {
  forAll(
    { Class, shape, seed },
    ({ Class, shape, seed }) => {
      const x = randomArray(Class, shape, seed);
      const flips = shape.map((_, axis) => seed % 5 === 0 || (seed >> axis) % 2 === 1);
      const axes = flips.flatMap((flip, axis) =>
        flip ? [axis - (seed % 3 ? 0 : shape.length)] : [],
      );
      expectArray(arrays.reverse(x, seed % 5 === 0 ? undefined : axes), Class, shape, (index) =>
        elementAt(
          x,
          index.map((at, axis) => (flips[axis] ? shape[axis] - 1 - at : at)),
        ),
      );
    },
    300,
  );
});

describe('slice', () => {
  test('on every typed array', () => {
    forAll(
      { Class, shape, seed },
      ({ Class, shape, seed }) => {
        const x = randomArray(Class, shape, seed);
        const { begin, size, sizes, sourceOf } = randomSlice(shape, seed);
        expectArray(arrays.slice(x, begin, size), Class, sizes, (index) =>
          elementAt(x, sourceOf(index)),
        );
      },
      300,
    );
  });

  test('on packed int4, at odd offsets and sizes', () => {
    const pack = (nibbles) =>
      Uint8Array.from(
        { length: Math.ceil(nibbles.length / 2) },
        (_, i) => (nibbles[2 * i] & 15) | ((nibbles[2 * i + 1] ?? 0) << 4),
      );
    forAll(
      { shape: fc.oneof(shape, fc.constant([3, 131])), seed },
      ({ shape, seed }) => {
        const x = randomArray(Int8Array, shape, seed, 8);
        const { begin, size, sizes, sourceOf } = randomSlice(shape, seed);
        const data = pack(indicesOf(sizes).map((index) => elementAt(x, sourceOf(index))));
        const got = arrays.slice({ data: pack(x.data), shape, dtype: 'int4' }, begin, size);
        expect(got).toEqual({ data, shape: sizes, dtype: 'int4' });
      },
      300,
    );
  });

  test("takes Node's Buffer, and an array of another realm", () => {
    expect(arrays.slice(vector(Buffer.from([1, 2, 3])), [1], [2]).data).toEqual(
      Uint8Array.of(2, 3),
    );
    expect(arrays.slice(vector(runInNewContext('Int16Array.of(1, 2)')), [1], [1]).data).toEqual(
      Int16Array.of(2),
    );
  });
});

describe.each([
  ['equal', (a, b) => a === b],
  ['notEqual', (a, b) => a !== b],
  ['less', (a, b) => a < b],
  ['lessEqual', (a, b) => a <= b],
  ['greater', (a, b) => a > b],
  ['greaterEqual', (a, b) => a >= b],
])('%s', (name, holds) => {
  function expectComparison(a, b, shape) {
    expectArray(arrays[name](a, b), Uint8Array, shape, (index) =>
      Number(holds(elementAt(a, index), elementAt(b, index))),
    );
  }

  test('broadcasts, on every typed array', () => {
    forAll(
      { Class, shape, seed },
      ({ Class, shape, seed }) => {
        const narrowed = (side) =>
          shape.map((length, axis) => ((seed + axis) % 3 === side ? 1 : length));
        const [a, b] = [0, 1].map((side) => randomArray(Class, narrowed(side), seed + side, 3));
        expectComparison(a, b, shape);
      },
      60,
    );
  });

  test.each(
    [
      BigInt64Array.of(2n ** 53n, 2n ** 53n + 1n, -(2n ** 63n), 2n ** 63n - 1n, -1n),
      BigUint64Array.of(2n ** 53n, 2n ** 53n + 1n, 2n ** 63n, 2n ** 64n - 1n, 0n),
      Float64Array.of(1, 1 + 2 ** -52, NaN, -Infinity, 0, -0),
    ].map((data) => [data.constructor.name, data]),
  )('is exact on the extremes of %s', (_, data) => {
    expectComparison({ data, shape: [data.length, 1] }, vector(data), [data.length, data.length]);
  });
});

describe.each([1, 2, 3, 8, 15, 67, 100, 256])('transforms of %d points', (length) => {
  const rows = 5;

  test('fft and ifft match the DFT', () => {
    const x = floats([rows, length, 2]);
    for (const inverse of [false, true]) {
      const { data, shape } = (inverse ? arrays.ifft : arrays.fft)(x);
      expect(shape).toEqual(x.shape);
      expectSpectrum(
        data,
        rowsOf(x.data, 2 * length).flatMap((row) => dft(row, { inverse })),
      );
    }
  });

  test('rfft matches the DFT, and irfft undoes it', () => {
    const x = floats([rows, length]);
    const spectrum = arrays.rfft(x);
    expect(spectrum.shape).toEqual([rows, Math.floor(length / 2) + 1, 2]);
    expectSpectrum(spectrum.data, rowsOf(x.data, length).flatMap(realDft));
    const back = length % 2 === 0 ? arrays.irfft(spectrum) : arrays.irfft(spectrum, length);
    expect(back.shape).toEqual(x.shape);
    expectSpectrum(back.data, x.data);
  });
});

test('rfft and irfft split a large batch among threads', () => {
  for (const shape of [
    [999, 30],
    [70, 512],
  ]) {
    const x = floats(shape);
    expectSpectrum(arrays.irfft(arrays.rfft(x)).data, x.data);
  }
});

test.each([Float32Array, Int32Array])('matMul broadcasts its batches, on %o', (Class) => {
  const [a, b] = [randomArray(Class, [2, 1, 7, 9], 1), randomArray(Class, [3, 9, 5], 2)];
  expectArray(arrays.matMul(a, b), Class, [2, 3, 7, 5], ([i, j, row, column]) =>
    indicesOf([9]).reduce(
      (sum, [k]) => sum + elementAt(a, [i, j, row, k]) * elementAt(b, [j, k, column]),
      0,
    ),
  );
});

const int4 = { data: new Uint8Array(2), shape: [3], dtype: 'int4' };
test.each([
  ['range: Cannot have a step of zero', () => arrays.range(0, 1, 0)],
  ['range: out of memory', () => arrays.range(0, 1e9)],
  ['reverse: an array must be {data, shape}', () => arrays.reverse({ data: [1], shape: [1] })],
  ['slice: an array must be {data, shape}', () => arrays.slice(null, [], [])],
  [
    'reverse: shape [2,2] needs data of length 4, not 3',
    () => arrays.reverse({ ...floats([3]), shape: [2, 2] }),
  ],
  [
    'reverse: [-1,-3] is not a valid shape',
    () => arrays.reverse({ ...floats([3]), shape: [-1, -3] }),
  ],
  [/^reverse: .*axis.*1/i, () => arrays.reverse(floats([3]), [1])],
  ['reverse: only slice takes int4', () => arrays.reverse(int4)],
  [
    'slice: a slice of size [2] at [2] does not fit in [3]',
    () => arrays.slice(floats([3]), [2], [2]),
  ],
  [/^slice: begin .*0\.5/, () => arrays.slice(floats([3]), [0.5], [1])],
  ['slice: size must be a list, not undefined', () => arrays.slice(floats([3]), [0])],
  ['slice: a slice of size [4] at [0] does not fit in [3]', () => arrays.slice(int4, [0], [4])],
  [
    'slice: shape [5] needs data of length 3, not 2',
    () => arrays.slice({ ...int4, shape: [5] }, [0], [1]),
  ],
  [
    'less: the element types differ: Float32Array and Int32Array',
    () => arrays.less(floats([1]), vector(Int32Array.of(1))),
  ],
  [
    'less: Operands could not be broadcast together with shapes 2 and 3',
    () => arrays.less(floats([2]), floats([3])),
  ],
  ['fft: a complex array must have shape [..., length, 2], not [4]', () => arrays.fft(floats([4]))],
  [
    'rfft: data must be Float32Array, not Float64Array',
    () => arrays.rfft(vector(new Float64Array(4))),
  ],
  ['rfft: the last axis of shape [0] is empty', () => arrays.rfft(floats([0]))],
  [
    'irfft: 3 bins are not the spectrum of a signal of length 6',
    () => arrays.irfft(floats([3, 2]), 6),
  ],
  ['reverse: rank 32 is above the limit of 31', () => arrays.reverse(floats(Array(32).fill(1)))],
  ['matMul: cannot multiply [2,3] by [2,3]', () => arrays.matMul(floats([2, 3]), floats([2, 3]))],
])('refuses with "%s"', (message, misuse) => {
  expect(misuse).toThrow(message);
});

describe('without TensorFlow.js', () => {
  const entry = resolve('dist/arrays.js');

  test('nothing that the entry imports names it', () => {
    const files = new Set([entry]);
    for (const file of files) {
      const imports = readFileSync(file, 'utf8').matchAll(
        /\b(?:from|import)\s*\(?\s*["']([^"']+)["']/g,
      );
      for (const [, name] of imports) {
        expect(name).not.toContain('tensorflow');
        if (name.startsWith('.')) files.add(resolve(dirname(file), name));
      }
    }
  });

  test('every snippet of the manual prints what it says', () => {
    const snippets = [...readFileSync('docs/arrays.md', 'utf8').matchAll(/```js\n(.*?)```/gs)];
    const code = snippets.map(([, snippet]) => snippet).join('');
    const promised = [...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(([, line]) => line);
    const input = code.replace('tfjs-backend-lanes/arrays', pathToFileURL(entry).href);
    const printed = execFileSync(process.execPath, ['--input-type=module'], {
      input,
      encoding: 'utf8',
      env: {},
    });
    expect(promised).not.toHaveLength(0);
    expect(printed.trimEnd().split('\n')).toEqual(promised);
  });

  test('a call before init says what to do', () => {
    const input = `(await import('${pathToFileURL(entry).href}')).range(0, 1);`;
    expect(() =>
      execFileSync(process.execPath, ['--input-type=module'], { input, stdio: 'pipe' }),
    ).toThrow('range: call `await init()` first');
  });
});
