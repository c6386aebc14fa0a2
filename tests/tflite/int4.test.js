// Layers keep int4 weights packed in the heap, and give what the same integers give as int8.
import { compile, whyNotReplayed } from 'tfjs-backend-lanes';
import { loadTFLiteModel as loadOnTensors } from 'tfjs-backend-lanes/tflite';
import { loadTFLiteModel } from 'tfjs-backend-lanes/tflite-arrays';
import { describe, expect, test } from 'vitest';
import { expectValues, tf } from '../support/backend.js';
import { expectAgreement, heapBytes, runOnLanes } from './agreement.js';
import {
  byte,
  graphOf,
  inputsFor,
  list,
  modelFile,
  noise,
  op,
  reseed,
  sizeOf,
  tensor,
  weights,
} from './files.js';

reseed(0);

const DATA_SCALE = 0.02;

/** A constant of `integers`, with a scale for each channel along `axis`. */
function filterOf(type, shape, axis, integers) {
  const data =
    type === 'int8'
      ? integers
      : Uint8Array.from(
          { length: Math.ceil(integers.length / 2) },
          (_, i) => (integers[2 * i] & 15) | (integers[2 * i + 1] << 4),
        );
  const scale = Array.from({ length: shape[axis] }, (_, i) => 0.04 + 0.01 * (i % 7));
  return tensor(shape, type, { data, scale, axis });
}

const randomIntegers = (shape) => noise('int8', shape).map((x) => x >> 4);

const convolution =
  (side, taps, stride, groups = 1) =>
  (depth, channels) => ({
    input: [1, side, side, depth * groups],
    filter: [channels * groups, taps, taps, depth],
    output: [1, Math.ceil(side / stride), Math.ceil(side / stride), channels * groups],
    make: (inputs, y) => op('CONV_2D', inputs, [y], [byte(0), stride, stride], 7),
  });

const batchMatMul = (lead, isTransposed) => (depth, channels) => ({
  input: [2, 3, depth],
  filter: [...lead, ...(isTransposed ? [channels, depth] : [depth, channels])],
  axis: lead.length + (isTransposed ? 0 : 1),
  output: [2, 3, channels],
  make: ([x, filter], y) => op('BATCH_MATMUL', [x, filter], [y], [false, isTransposed], 4),
});

const LAYERS = {
  'a 3x3 convolution': convolution(5, 3, 1),
  'a strided pointwise convolution': convolution(2, 1, 2),
  'a pointwise convolution': convolution(4, 1, 1),
  'a pointwise convolution of few pixels': convolution(2, 1, 1),
  'a pointwise convolution of one pixel': convolution(1, 1, 1),
  'a grouped convolution': convolution(3, 3, 1, 2),
  'a depthwise convolution': (depth, multiplier) => ({
    input: [1, 2, 2, depth],
    filter: [1, 9, 9, depth * multiplier],
    axis: 3,
    output: [1, 2, 2, depth * multiplier],
    make: (inputs, y) => op('DEPTHWISE_CONV_2D', inputs, [y], [byte(0), 1, 1, multiplier], 7),
  }),
  'a transposed convolution': (depth, channels) => ({
    input: [1, 2, 2, depth],
    filter: [channels, 3, 3, depth],
    output: [1, 4, 4, channels],
    make: ([x, filter, bias], y) =>
      op('TRANSPOSE_CONV', [list(...y.shape), filter, x, bias], [y], [byte(0), 2, 2], 3),
  }),
  'a dense layer': (depth, channels) => ({
    input: [3, depth],
    filter: [channels, depth],
    output: [3, channels],
    make: (inputs, y) => op('FULLY_CONNECTED', inputs, [y], [byte(0), null, null, true], 12),
  }),
  'a product with a matrix': batchMatMul([], false),
  'a product with a transposed matrix': batchMatMul([], true),
  'a product with a batch of matrices': batchMatMul([2], false),
};

/** The tensors of a layer with data of `type`, and its op for either type of weights. */
function instanceOf({ input, filter: shape, axis = 0, output, make }, type) {
  const integers = randomIntegers(shape);
  const step = type === 'int16' ? 1 / 64 : 1;
  const terms = sizeOf(shape) / shape[axis];
  const grid = (scale) => type !== 'float32' && { scale, zeroPoint: type === 'int8' ? -9 : 0 };
  const x = tensor(input, type, grid(DATA_SCALE));
  const y = tensor(output, type, grid(0.015 * Math.sqrt(terms) * step));
  const scale = filterOf('int8', shape, axis, integers).scale.map((s) => s * DATA_SCALE);
  const channels = [shape[axis]];
  const bias = type === 'float32' ? weights(channels) : weights(channels, 'int32', { scale });
  return (bits) => make([x, filterOf(bits, shape, axis, integers), bias], y);
}

/** LiteRT.js takes and gives no int8, so such ends are converted. */
function withByteEnds(layer) {
  const {
    inputs: [x],
    outputs: [y],
  } = graphOf(layer);
  if (x.type !== 'int8') return graphOf(layer);
  const unsigned = (end) => ({ ...end, type: 'uint8', zeroPoint: end.zeroPoint + 128 });
  return graphOf(op('QUANTIZE', [unsigned(x)], [x]), layer, op('QUANTIZE', [y], [unsigned(y)]));
}

async function heapOf(graph) {
  const before = heapBytes();
  const model = await loadTFLiteModel(modelFile(graph));
  model.predict(inputsFor(graph));
  const bytes = heapBytes() - before;
  model.dispose();
  return bytes;
}

describe.each(Object.keys(LAYERS))('%s', (name) => {
  describe.each(['int8', 'int16', 'float32'])('of %s data', (type) => {
    test.each([
      [7, 5],
      [36, 10],
    ])('answers as with int8 weights, at a depth of %i', async (...sizes) => {
      const layerWith = instanceOf(LAYERS[name](...sizes), type);
      const [packed, plain] = ['int4', 'int8'].map((bits) => graphOf(layerWith(bits)));
      const calls = [inputsFor(plain), inputsFor(plain)];
      // Floats are rounded on a grid for each pixel or for each image. This makes those the same.
      for (const [{ data, shape }] of type === 'float32' ? calls : [])
        for (let i = 0; i < data.length; i += shape.at(-1)) data.set([-1, 1], i);
      const want = (await runOnLanes(modelFile(plain), ...calls)).flat();
      const got = (await runOnLanes(modelFile(packed), ...calls)).flat();
      // A block product scales a sum of floats, where the others scale each weight.
      const isReordered = name.includes('matrix') || (type === 'int16' && /dense|pixel/.test(name));
      const absolute = isReordered ? (type === 'float32' ? 1e-5 : 1) : 0;
      want.forEach(({ data, shape }, i) => {
        expect(got[i].shape).toEqual(shape);
        expect(new Set(data).size).toBeGreaterThan(3);
        expectValues(got[i].data, data, { absolute });
      });
    });

    // Two layers take the same room to run whether they share their weights or not.
    test('takes half a byte a weight', async () => {
      const layer = LAYERS[name](...(name.includes('depthwise') ? [128, 1] : [128, 64]));
      const [first, second] = [0, 1].map(() => instanceOf(layer, type)('int4'));
      const sharing = { ...second, inputs: second.inputs.with(1, first.inputs[1]) };
      const bytes =
        (await heapOf(graphOf(first, second))) - (await heapOf(graphOf(first, sharing)));
      expect(bytes / sizeOf(layer.filter)).toBeCloseTo(0.5, 1);
    });
  });
});

// LiteRT.js gives nonsense for the others. It rounds the sums of an int4 convolution in fixed point.
test.each([
  ['a 3x3 convolution', 'int8', 'quantizedConvolution'],
  ['a 3x3 convolution', 'float32', 'quantizedConvolution'],
  ['a pointwise convolution', 'int8', 'quantizedConvolution'],
  ['a pointwise convolution', 'float32', 'quantizedConvolution'],
  ['a pointwise convolution of few pixels', 'int8', 'blockProduct'],
  ['a pointwise convolution of few pixels', 'float32', 'quantizedConvolution'],
  ['a pointwise convolution of one pixel', 'float32', 'blockProduct'],
  ['a grouped convolution', 'int8', 'convolution'],
  ['a grouped convolution', 'float32', 'convolution'],
  ['a depthwise convolution', 'int8', 'quantizedDepthwise'],
])('%s of %s data agrees with LiteRT, as a %s', async (name, type, product) => {
  const graph = withByteEnds(instanceOf(LAYERS[name](36, 10), type)('int4'));
  const [file, inputs] = [modelFile(graph), inputsFor(graph)];
  await expectAgreement(file, [inputs], 1e-5, 1);
  const { jobs } = await tf.backend().engine.timeJobs(() => runOnLanes(file, inputs));
  expect(jobs.map(([node]) => node.op)).toContain(product);
});

test('a compiled function keeps the weights of a model packed', async () => {
  const layer = LAYERS['a 3x3 convolution'](128, 64);
  const graph = graphOf(instanceOf(layer, 'float32')('int4'));
  const model = await loadOnTensors(modelFile(graph));
  const x = tf.tensor(noise('float32', layer.input), layer.input);
  const compiled = compile((each) => model.predict(tf.abs(each)));
  const want = tf.tidy(() => model.predict(tf.abs(x)).dataSync());
  const before = heapBytes();
  for (let call = 0; call < 4; call++) expect(tf.tidy(() => compiled(x).dataSync())).toEqual(want);
  expect(whyNotReplayed(compiled)).toBe(null);
  expect(heapBytes() - before).toBeLessThan(sizeOf(layer.filter) / 2);
  for (const each of [compiled, model, x]) each.dispose();
});

describe.each([1, 9])('%i rows of a dense layer have exact sums', (rows) => {
  const CHANNELS = 16;

  // A step of the result is 1 in the sum, and the bias leaves of that the channel's number.
  test.each([4386, 4389, 25089, 40001])('of bytes, at a depth of %i', async (depth) => {
    const integers = new Int8Array(CHANNELS * depth).fill(7);
    const filter = { ...filterOf('int4', [CHANNELS, depth], 0, integers), scale: 1 };
    const x = tensor([rows, depth], 'int8', { scale: 1, zeroPoint: -128 });
    const data = Int32Array.from({ length: CHANNELS }, (_, channel) => channel - 7 * 255 * depth);
    const bias = tensor([CHANNELS], 'int32', { data, scale: 1 });
    const y = tensor([rows, CHANNELS], 'int8', { scale: 1, zeroPoint: 0 });
    const graph = graphOf(op('FULLY_CONNECTED', [x, filter, bias], [y], [byte(0)], 12));
    const input = { shape: x.shape, data: new Int8Array(rows * depth).fill(127) };
    const [[got]] = await runOnLanes(modelFile(graph), [input]);
    expect([...got.data]).toEqual(Array.from({ length: rows * CHANNELS }, (_, i) => i % CHANNELS));
  });

  test('of float data, whose weights nearly cancel', async () => {
    const depth = 25089;
    const integers = Int8Array.from({ length: 2 * depth }, (_, i) => (i % 2 ? 1 : -1));
    const filter = { ...filterOf('int4', [2, depth], 0, integers), scale: [0.5, 2] };
    const options = [byte(0), null, null, true];
    const x = tensor([rows, depth]);
    const graph = graphOf(
      op('FULLY_CONNECTED', [x, filter, null], [tensor([rows, 2])], options, 12),
    );
    const data = Float32Array.from({ length: rows * depth }, (_, i) => 1 + Math.floor(i / depth));
    const [[got]] = await runOnLanes(modelFile(graph), [{ shape: x.shape, data }]);
    const want = Array.from({ length: rows }, (_, row) => [-0.5 * (row + 1), 2 * (row + 1)]);
    expectValues(got.data, want.flat(), { absolute: 1e-5 });
  });
});
