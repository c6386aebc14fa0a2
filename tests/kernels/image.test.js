import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  expectRefusal,
  expectSameAsCpu,
  expectValues,
  run,
  runOn,
  tf,
} from '../support/backend.js';
import { forAll, randomTensor, randomValues } from '../support/random.js';

const side = fc.integer({ min: 1, max: 17 });
const size = fc.tuple(side, side);
const channels = fc.constantFrom(1, 2, 3, 4, 5, 8, 16, 21);
const shape = fc.tuple(fc.integer({ min: 1, max: 3 }), side, side, channels);
const dtype = fc.constantFrom('float32', 'int32', 'bool');
const seed = fc.nat(1000);
const method = fc.constantFrom('bilinear', 'nearest');
const alignment = fc.constantFrom([false, false], [true, false], [false, true]);
const fraction = fc.oneof(
  fc.constantFrom(0, 0.5, 1),
  fc.integer({ min: -300, max: 1300 }).map((n) => n / 1000),
);
const resizes = { bilinear: tf.image.resizeBilinear, nearest: tf.image.resizeNearestNeighbor };
const runKernel = (name, inputs, attrs) => tf.engine().runKernel(name, inputs, attrs);
const ramp = () => tf.tensor([1, 2, 3, 4], [1, 2, 2, 1]);

function toleranceOf(method, dtype = 'float32') {
  return method === 'nearest' ? {} : { absolute: dtype === 'int32' ? 5e-5 : 5e-7 };
}

describe('resize', () => {
  const expectResize = ({ shape, size, dtype, method, alignment, seed }) =>
    expectSameAsCpu(
      () => resizes[method](randomTensor(shape, seed, dtype), size, ...alignment),
      toleranceOf(method, dtype),
    );

  test('matches cpu', () => {
    forAll(
      { shape, size, dtype, method, alignment, seed },
      (drawn) => {
        // The op itself refuses bools for the nearest neighbour.
        fc.pre(drawn.dtype !== 'bool' || drawn.method === 'bilinear');
        expectResize(drawn);
      },
      200,
    );
  });

  test.each([
    [
      [1, 240, 320, 3],
      [97, 131],
    ],
    [
      [2, 37, 41, 1],
      [301, 203],
    ],
    [
      [1, 50, 60, 4],
      [173, 120],
    ],
    [
      [1, 3, 50, 70],
      [7, 500],
    ],
    [
      [1, 16, 16, 35],
      [40, 33],
    ],
    [
      [1, 1, 100_003, 1],
      [1, 33_331],
    ],
  ])('matches cpu from %j to %j', (shape, size) => {
    for (const method of ['bilinear', 'nearest']) {
      expectResize({ shape, size, dtype: 'float32', method, alignment: [false, true], seed: 1 });
    }
  });

  test('spreads NaN and infinity no further than cpu', () => {
    const values = randomValues(5 * 6, 1)
      .fill(NaN, 8, 9)
      .fill(Infinity, 21, 22);
    for (const size of [
      [5, 6],
      [10, 12],
      [3, 4],
    ]) {
      const program = () => tf.image.resizeBilinear(tf.tensor(values, [5, 6, 1]), size);
      expectSameAsCpu(program, toleranceOf('bilinear'));
    }
  });

  test('nearest keeps every bit of an int32', () => {
    const x = () => tf.tensor([2 ** 31 - 1, -(2 ** 24) - 1], [1, 2, 1], 'int32');
    const [{ values }] = run(() => tf.image.resizeNearestNeighbor(x(), [1, 3]));
    expectValues(values, [2 ** 31 - 1, 2 ** 31 - 1, -(2 ** 24) - 1]);
  });

  test('an empty result is made, and an empty image is refused', () => {
    expectSameAsCpu(() => tf.image.resizeBilinear(ramp(), [0, 3]));
    expectSameAsCpu(() => tf.image.resizeBilinear(tf.tensor([], [0, 2, 2, 3]), [3, 3]));
    const empty = () => tf.image.resizeBilinear(tf.tensor([], [1, 0, 2, 3]), [3, 3]);
    expectRefusal(empty, /ResizeBilinear: .*empty image/);
  });

  test.each([[[-1, 2]], [[1.5, 2]], [[NaN, 2]], [[2]], [[2 ** 20, 2 ** 20]]])(
    'refuses the size %j',
    (size) => {
      expectRefusal(
        () => runKernel('ResizeBilinear', { images: ramp() }, { size }),
        /ResizeBilinear: /,
      );
    },
  );
});

describe('the gradient of a resize', () => {
  const gradient = (method, images, dy, [alignCorners, halfPixelCenters]) =>
    runKernel(
      method === 'bilinear' ? 'ResizeBilinearGrad' : 'ResizeNearestNeighborGrad',
      { images, dy },
      { alignCorners, halfPixelCenters },
    );
  const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

  // cpu is no reference: it ignores halfPixelCenters, and swaps the height and the width.
  function expectTranspose({ shape, size, method, alignment, seed }) {
    const [x, y, dy, dx] = run(() => {
      const x = randomTensor(shape, seed);
      const y = resizes[method](x, size, ...alignment);
      const dy = randomTensor(y.shape, seed + 1);
      return [x, y, dy, gradient(method, x, dy, alignment)];
    });
    expect(dx.shape).toEqual(shape);
    const absolute = 1e-6 * Math.sqrt(y.values.length);
    expectValues([dot(dx.values, x.values)], [dot(dy.values, y.values)], { absolute });
  }

  test('is its transpose', () => {
    forAll({ shape, size, method, alignment, seed }, expectTranspose, 150);
    expectTranspose({
      shape: [2, 60, 50, 6],
      size: [131, 77],
      method: 'bilinear',
      alignment: [false, true],
      seed: 1,
    });
  });

  test('is zero for an empty dy, and refuses a dy of other channels', () => {
    const of = (shape) => () => gradient('bilinear', ramp(), randomTensor(shape, 1), []);
    expectValues(run(of([1, 0, 3, 1]))[0].values, [0, 0, 0, 0]);
    expectRefusal(of([1, 3, 3, 2]), /ResizeBilinearGrad: dy must have shape \[1,3,3,1\]/);
  });
});

describe('cropAndResize', () => {
  const boxes = fc.array(fc.tuple(fraction, fraction, fraction, fraction), {
    minLength: 1,
    maxLength: 5,
  });

  /**
   * The pixels and weights of a sample along one axis, and none outside the image. Only the division
   * rounds. cpu adds up rounded steps, and so can miss a sample on an edge or half way.
   */
  function tapsAt(index, count, from, to, length, method) {
    const [before, after] = count > 1 ? [index, count - 1 - index] : [1, 1];
    const sum = Math.fround(from) * after + Math.fround(to) * before;
    const at = (sum * (length - 1)) / (before + after);
    if (at < 0 || at > length - 1) return [];
    if (method === 'nearest') return [[Math.round(at), 1]];
    return [
      [Math.floor(at), 1 - (at % 1)],
      [Math.ceil(at), at % 1],
    ];
  }

  function expectCrop({ shape, size, dtype, method, boxes, seed }) {
    const [batch, height, width, channels] = shape;
    const indices = boxes.map((_, box) => (box + seed) % batch);
    const [got] = run(() =>
      tf.image.cropAndResize(randomTensor(shape, seed, dtype), boxes, indices, size, method, -7),
    );
    const want = tf.buffer([boxes.length, ...size, channels]);
    const images = randomValues(tf.util.sizeFromShape(shape), seed, dtype);
    const values = Array.from(want.values, (_, index) => {
      const [box, y, x, channel] = want.indexToLoc(index);
      const [top, left, bottom, right] = boxes[box];
      const terms = tapsAt(y, size[0], top, bottom, height, method).flatMap(([row, down]) =>
        tapsAt(x, size[1], left, right, width, method).map(([column, across]) => {
          const pixel = (indices[box] * height + row) * width + column;
          return images[pixel * channels + channel] * down * across;
        }),
      );
      return terms.length > 0 ? terms.reduce((a, b) => a + b) : -7;
    });
    expect(got).toMatchObject({ dtype: 'float32', shape: want.shape });
    expectValues(got.values, values, toleranceOf(method, dtype));
  }

  test('matches its definition', () => {
    forAll({ shape, size, dtype, method, boxes, seed }, expectCrop, 150);
  });

  test('matches cpu on many boxes', () => {
    const many = Array.from({ length: 150 }, (_, box) => [...randomValues(4, box)].map(Math.abs));
    const indices = many.map((_, box) => (box + 1) % 2);
    const images = () => randomTensor([2, 40, 50, 3], 1, 'int32');
    expectSameAsCpu(
      () => tf.image.cropAndResize(images(), many, indices, [9, 30], 'bilinear', -7),
      toleranceOf('bilinear', 'int32'),
    );
  });

  test.each([NaN, Infinity, -Infinity, 1e30])(
    'a box that starts at %d is outside the image',
    (edge) => {
      for (const method of ['bilinear', 'nearest']) {
        const boxes = [
          [edge, 0, edge, 1],
          [0, edge, 1, edge],
        ];
        const [{ values }] = run(() =>
          tf.image.cropAndResize(ramp(), boxes, [0, 0], [3, 3], method, 9),
        );
        expectValues(values, Array(18).fill(9));
      }
    },
  );

  test.each([-1, 1])('refuses the image index %d', (index) => {
    const program = () => tf.image.cropAndResize(ramp(), [[0, 0, 1, 1]], [index], [2, 2]);
    expectRefusal(program, `CropAndResize: boxInd[0] is ${index}, which is not in [0, 1)`);
  });
});

describe('rotateWithOffset', () => {
  const radians = fc.integer({ min: -16, max: 16 }).map((n) => (n * Math.PI) / 12);
  const rotate = (image, radians, fillValue, center) =>
    runKernel('RotateWithOffset', { image }, { radians, fillValue, center });

  test('matches cpu', () => {
    forAll({ shape, dtype, radians, center: fc.tuple(fraction, fraction), seed }, (drawn) => {
      const { shape, dtype, radians, center, seed } = drawn;
      expectSameAsCpu(() => rotate(randomTensor(shape, seed, dtype), radians, 1, center));
    });
    expectSameAsCpu(() => rotate(randomTensor([1, 90, 257, 4], 1), 0.4, [1, 2, 3], 0.5));
  });

  test('fills for a NaN angle, and refuses a colour that is too short', () => {
    expectValues(run(() => rotate(ramp(), NaN, 9, 0.5))[0].values, [9, 9, 9, 9]);
    expectRefusal(
      () => rotate(randomTensor([1, 2, 2, 5], 1), 1, [1, 2, 3], 0.5),
      /cover 5 channels/,
    );
  });
});

describe('transform', () => {
  const fillModes = ['constant', 'reflect', 'wrap', 'nearest'];
  const matrixOf = (seed, projective) => {
    const scales = [2, 2, 20, 2, 2, 20, projective ? 0.1 : 0, projective ? 0.1 : 0];
    return [...randomValues(8, seed)].map((value, i) => value * scales[i]);
  };

  // cpu transforms only the first image of a batch, so it gets them one at a time.
  function expectTransform({ shape, size, method, fillMode, projective, oneForAll, seed }) {
    const [batch, ...imageShape] = shape;
    const images = Array.from({ length: batch }, (_, i) => [
      ...randomValues(tf.util.sizeFromShape(imageShape), seed + i),
    ]);
    const matrices = images.map((_, i) => matrixOf(oneForAll ? seed : seed + i, projective));
    const transform = (images, matrices) => () =>
      tf.image.transform(
        tf.tensor(images.flat(), [images.length, ...imageShape]),
        matrices,
        method,
        fillMode,
        0.5,
        size,
      );
    const [got] = run(transform(images, oneForAll ? [matrices[0]] : matrices));
    const want = images.flatMap((image, i) => [
      ...runOn('cpu', transform([image], [matrices[i]]))[0].values,
    ]);
    expect(got.shape).toEqual([batch, ...size, shape[3]]);
    expectValues(got.values, want, toleranceOf(method));
  }

  test('matches cpu on every image of a batch', () => {
    const flags = { projective: fc.boolean(), oneForAll: fc.boolean() };
    forAll(
      { shape, size, method, fillMode: fc.constantFrom(...fillModes), seed, ...flags },
      expectTransform,
      200,
    );
    expectTransform({
      shape: [2, 70, 80, 3],
      size: [40, 257],
      method: 'bilinear',
      fillMode: 'reflect',
      seed: 1,
    });
  });

  test.each(fillModes)(
    'with %s, NaN and a zero depth give the fill, and infinity stays in bounds',
    (fillMode) => {
      for (const method of ['bilinear', 'nearest']) {
        const through = (matrix) =>
          run(() => tf.image.transform(ramp(), [matrix], method, fillMode, 9))[0].values;
        expectValues(through([1, 0, NaN, 0, 1, 0, 0, 0]), [9, 9, 9, 9]);
        expectValues(through([1, 0, 0, 0, 1, 0, -1, 0]), [1, 9, 3, 9]);
        for (const far of [Infinity, -Infinity, 1e30]) {
          for (const value of through([1, 0, far, 0, 1, far, 0, 0]))
            expect([1, 2, 3, 4, 9]).toContain(value);
        }
      }
    },
  );

  test('refuses an unknown mode', () => {
    const program = () => tf.image.transform(ramp(), [matrixOf(1)], 'cubic');
    expectRefusal(program, /Transform: interpolation must be bilinear or nearest, not cubic/);
  });
});

describe('draw', () => {
  afterEach(() => vi.unstubAllGlobals());

  function drawn(backend, image, alpha) {
    vi.stubGlobal(
      'ImageData',
      class {
        constructor(data, width, height) {
          Object.assign(this, { data, width, height });
        }
      },
    );
    const canvas = {
      getContext: () => ({ putImageData: (pixels) => (canvas.pixels = { ...pixels }) }),
    };
    runOn(backend, () => {
      const input = image();
      const { numTensors } = tf.memory();
      tf.browser.draw(input, canvas, { imageOptions: { alpha } });
      expect(tf.memory().numTensors).toBe(numTensors);
      return [];
    });
    return [canvas.width, canvas.height, canvas.pixels];
  }

  test('puts the bytes that cpu puts', () => {
    forAll(
      { size, channels: fc.constantFrom(1, 3, 4), isInteger: fc.boolean(), seed },
      (drawing) => {
        const shape = [...drawing.size, drawing.channels];
        // Half of these floats lie within rounding of a tie between two levels.
        const values = randomValues(tf.util.sizeFromShape(shape), drawing.seed).map((value) =>
          drawing.isInteger ? Math.abs(value) * 255 : Math.round(Math.abs(value) * 510) / 510,
        );
        const image = () => tf.tensor([...values], shape, drawing.isInteger ? 'int32' : 'float32');
        expect(drawn('lanes', image, 0.5)).toEqual(drawn('cpu', image, 0.5));
      },
      40,
    );
  });

  test('NaN is black, an alpha of 0 is clear, and a value out of range is refused', () => {
    expectValues(
      drawn('lanes', () => tf.tensor([[NaN, 1]]), 0)[2].data,
      [0, 0, 0, 0, 255, 255, 255, 0],
    );
    expect(() => drawn('lanes', () => tf.tensor([[0, 0, 0, 0, 1.5]]))).toThrow(
      /Draw: .*\[0 - 1\] but encountered 1.5/,
    );
  });
});
