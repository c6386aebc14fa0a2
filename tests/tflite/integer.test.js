// The integer kernels on seeded shapes, against LiteRT.js.
import { describe, expect, test } from 'vitest';
import { tf } from '../support/backend.js';
import { randomSource } from '../support/random.js';
import { expectAgreement, runOnLanes } from './agreement.js';
import { byte, graphOf, inputsFor, list, modelFile, op, reseed, tensor, weights } from './files.js';

reseed(0);

const next = randomSource(13);
const between = (low, high) => low + Math.floor(next() * (high - low + 1));
const oneOf = (...choices) => choices[between(0, choices.length - 1)];
const seeds = Array.from({ length: 24 }, (_, i) => [i, i % 2 ? 'int8' : 'uint8']);

const quantized = (type, shape, scale, zeroPoint = between(60, 190)) =>
  tensor(shape, type, { scale, zeroPoint: zeroPoint - (type === 'int8' ? 128 : 0) });

/** LiteRT.js takes and gives no int8, so such ends are converted. */
function withByteEnds(...ops) {
  const { inputs, outputs } = graphOf(...ops);
  const isSigned = ({ type }) => type === 'int8';
  const unsigned = ({ shape, scale, zeroPoint }) =>
    quantized('uint8', shape, scale, zeroPoint + 128);
  return graphOf(
    ...inputs.filter(isSigned).map((x) => op('QUANTIZE', [unsigned(x)], [x])),
    ...ops,
    ...outputs.filter(isSigned).map((y) => op('QUANTIZE', [y], [unsigned(y)])),
  );
}

/** The graph gives LiteRT's very bytes, and some job of it matches `job`. */
async function expectExact(job, ...ops) {
  const graph = withByteEnds(...ops);
  const [file, inputs] = [modelFile(graph), inputsFor(graph)];
  await expectAgreement(file, [inputs], 1e-5, 0);
  const { jobs } = await tf.backend().engine.timeJobs(() => runOnLanes(file, inputs));
  const kernels = jobs.map(([{ op: kernel, attributes }, , [{ route }]]) =>
    kernel === 'elementwise'
      ? attributes.map(({ operator }) => operator.name)
      : [kernel, route ?? []].flat(),
  );
  expect(kernels.join()).toMatch(job);
}

/** The data, filter and bias of a layer whose sums have `depth` terms, and a result that they fill. */
function layer(type, inShape, filterShape, axis, depth, outShape) {
  const channels = filterShape[axis];
  const scales = Array.from({ length: channels }, () => 0.002 + 0.004 * next());
  const grid =
    type === 'int8' ? { scale: scales, axis } : { scale: 0.004, zeroPoint: between(0, 255) };
  const filter = weights(filterShape, type, grid);
  const bias = weights([channels], 'int32', { scale: [grid.scale].flat().map((s) => s * 0.02) });
  const result = quantized(type, outShape, 0.012 * Math.sqrt(depth));
  return [[quantized(type, inShape, 0.02), filter, bias], [result]];
}

function slidingWindow(mostTaps, mostDilation) {
  const isSame = next() < 0.7;
  const [down, across] = [0, 1].map(() => {
    const [taps, stride, dilation] = [mostTaps, 3, mostDilation].map((most) => between(1, most));
    const reach = (taps - 1) * dilation + 1;
    const input = between(isSame ? 1 : reach, reach + 18);
    const output = Math.ceil((isSame ? input : input - reach + 1) / stride);
    return { taps, stride, dilation, input, output };
  });
  const batch = between(1, 2);
  return {
    taps: [down.taps, across.taps],
    inShape: (channels) => [batch, down.input, across.input, channels],
    outShape: (channels) => [batch, down.output, across.output, channels],
    motion: [byte(isSame ? 0 : 1), across.stride, down.stride],
    dilations: [across.dilation, down.dilation],
  };
}

const activation = () => byte(between(0, 3));

describe.each(seeds)('seed %i, %s', (_seed, type) => {
  test('convolution', () => {
    const { taps, inShape, outShape, motion, dilations } = slidingWindow(oneOf(1, 4), 2);
    const [depth, channels] = [between(1, 20), oneOf(1, 8, between(2, 90))];
    const terms = taps[0] * taps[1] * depth;
    const ends = layer(
      type,
      inShape(depth),
      [channels, ...taps, depth],
      0,
      terms,
      outShape(channels),
    );
    return expectExact(
      /quantizedConvolution/,
      op('CONV_2D', ...ends, [...motion, activation(), ...dilations]),
    );
  });

  test('fully connected', () => {
    const [rows, depth, channels] = [oneOf(1, between(2, 300)), between(1, 200), between(1, 70)];
    const ends = layer(type, [rows, depth], [channels, depth], 0, depth, [rows, channels]);
    return expectExact(/quantizedConvolution/, op('FULLY_CONNECTED', ...ends, [activation()]));
  });

  test('depthwise', () => {
    const { taps, inShape, outShape, motion, dilations } = slidingWindow(5, 2);
    const [depth, multiplier] = [between(1, 80), oneOf(1, 1, 3)];
    const channels = depth * multiplier;
    const ends = layer(type, inShape(depth), [1, ...taps, channels], 3, 9, outShape(channels));
    const options = [...motion, multiplier, activation(), ...dilations];
    return expectExact(/quantizedDepthwise/, op('DEPTHWISE_CONV_2D', ...ends, options));
  });

  test.each(['MAX_POOL_2D', 'AVERAGE_POOL_2D'])('%s', (name) => {
    const { taps, inShape, outShape, motion } = slidingWindow(4, 1);
    const x = quantized(type, inShape(between(1, 20)), 0.02);
    const y = { ...x, shape: outShape(x.shape[3]) };
    return expectExact(
      /poolBytes/,
      op(name, [x], [y], [...motion, taps[1], taps[0], activation()]),
    );
  });

  test.each(['ADD', 'SUB', 'MUL'])('%s', (name) => {
    const shape = [between(1, 3), between(1, 40), between(1, 20)];
    const part = () => shape.map((length) => oneOf(1, length, length));
    const [a, b, y] = [...oneOf([shape, part()], [part(), shape]), shape].map((each) =>
      quantized(type, each, 0.01 + 0.04 * next()),
    );
    const job = name === 'MUL' ? /Dequantize,.*Multiply,Quantize/ : /ShiftToBytes/;
    return expectExact(job, op(name, [a, b], [y], [activation()]));
  });
});

test('movement between tensors of one grid stays on bytes', async () => {
  const like = (...shape) => quantized('uint8', shape, 0.02, 77);
  const [padded, joined, turned] = [like(4, 7), like(4, 9), like(9, 4)];
  const margins = { ...list(1, 0, 0, 2), shape: [2, 2] };
  await expectExact(
    /^(?!.*Dequantize).*stridedCopy/,
    op('PAD', [like(3, 5), margins], [padded]),
    op('CONCATENATION', [padded, like(4, 2)], [joined], [1]),
    op('TRANSPOSE', [joined, list(1, 0)], [turned]),
  );
});

test.each([1, 2])('floats meet the int8 weights of a 1x1 convolution of stride %i', (stride) => {
  const filter = weights([11, 1, 1, 6], 'int8', { scale: 0.005 });
  const y = tensor([2, 4 / stride, 4 / stride, 11]);
  const inputs = [tensor([2, 4, 4, 6]), filter, weights([11])];
  return expectExact(
    /quantizedConvolution/,
    op('CONV_2D', inputs, [y], [byte(0), stride, stride], 5),
  );
});

test('a layer that no integer kernel suits is within a step', () => {
  const grouped = layer('int8', [1, 5, 5, 6], [4, 3, 3, 3], 0, 27, [1, 5, 5, 4]);
  const [[x, filter, bias], y] = layer('int8', [1, 4, 3, 3], [2, 3, 3, 3], 0, 9, [1, 8, 6, 2]);
  const graph = withByteEnds(
    op('CONV_2D', ...grouped, [byte(0), 1, 1], 6),
    op('TRANSPOSE_CONV', [list(1, 8, 6, 2), filter, x, bias], y, [byte(0), 2, 2], 3),
  );
  return expectAgreement(modelFile(graph), [inputsFor(graph)], 0);
});

test.each([1, 3, 40])('%i rows of floats meet int4 weights in blocks', (rows) => {
  const [channels, size] = [between(1, 30), oneOf(32, 64)];
  const depth = size * between(2, 5);
  const halves = Uint16Array.from({ length: (channels * depth) / size }, () =>
    between(0x2800, 0x3200),
  );
  const scales = tensor([channels, depth / size], 'float16', { data: halves });
  const { data } = weights([channels, depth / 2], 'uint8');
  const inputs = [
    tensor([rows, depth]),
    tensor([channels, depth], 'int4', { data, blocks: { size, scales } }),
    weights([channels]),
  ];
  const options = [byte(0), null, null, true];
  return expectExact(
    rows === 1 ? /integer streams/ : /integer tiles/,
    op('FULLY_CONNECTED', inputs, [tensor([rows, channels])], options, 12),
  );
});

describe.each([1, 2, 9])('%i rows meet int4 weights with a scale for each channel', (rows) => {
  function nibbles(channels, depth) {
    const scale = Array.from({ length: channels }, () => 0.04 + 0.06 * next());
    const { data } = weights([channels, depth / 2], 'uint8');
    return tensor([channels, depth], 'int4', { data, scale, axis: 0 });
  }
  const route = rows < 3 ? /integer streams/ : /integer tiles/;

  test('as floats', () => {
    const [channels, depth] = [between(2, 30), 2 * between(1, 150)];
    const inputs = [tensor([rows, depth]), nibbles(channels, depth), weights([channels])];
    const options = [byte(1), null, null, true];
    return expectExact(
      route,
      op('FULLY_CONNECTED', inputs, [tensor([rows, channels])], options, 12),
    );
  });

  test('as int8', () => {
    const [channels, depth] = [between(2, 30), 2 * between(1, 150)];
    const filter = nibbles(channels, depth);
    const bias = weights([channels], 'int32', { scale: filter.scale.map((s) => s * 0.02) });
    const inputs = [quantized('int8', [rows, depth], 0.02), filter, bias];
    const result = quantized('int8', [rows, channels], 0.012 * Math.sqrt(depth));
    return expectExact(route, op('FULLY_CONNECTED', inputs, [result], [activation()], 12));
  });
});

describe('rows of a quantised table are gathered as bytes', () => {
  const ids = tensor([3], 'int32', { values: [4, 0, 2] });

  test.each(['int8', 'uint8'])('%s', (type) => {
    const rows = quantized(type, [3, 21], 0.02);
    const table = { ...rows, ...weights([5, 21], type) };
    return expectExact(/gather,WeighBytes$/, op('GATHER', [table, ids], [rows], [0]));
  });

  test.each([[0.02], [[0.01, 0.02, 0.03, 0.04, 0.05]]])('to floats, by the scales %j', (scale) => {
    const table = weights([5, 21], 'int8', { scale });
    return expectExact(
      /gather,Dequantize/,
      op('EMBEDDING_LOOKUP', [ids, table], [tensor([3, 21])]),
    );
  });
});
