import '@tensorflow/tfjs-layers'; // Registers the gradients.
import fc from 'fast-check';
import { afterEach, describe, expect, test } from 'vitest';
import { expectResults, expectSameAsCpu, expectValues, run, tf } from '../support/backend.js';
import { forAll, randomTensor } from '../support/random.js';

afterEach(() => {
  tf.env().set('LANES_DEFER', true);
  tf.env().set('LANES_PROFILE', false);
});

/** The names of the jobs that compute `program` on tensors of these shapes. */
async function jobsOf(shapes, program) {
  const inputs = shapes.map((shape, i) => randomTensor(shape, i));
  tf.env().set('LANES_PROFILE', true);
  let result;
  const { jobs } = await tf.time(() => (result = tf.tidy(() => program(...inputs))));
  tf.dispose([inputs, result]);
  return jobs.map(({ name }) => name);
}

const AROUND = [
  [0, 0],
  [1, 1],
  [1, 1],
  [0, 0],
];

test('padding, bias, residual and activation join the convolution', async () => {
  const block = (x, filter, bias) =>
    tf.relu6(tf.add(x, tf.add(tf.conv2d(tf.pad(x, AROUND), filter, 1, 'valid'), bias)));
  expect(await jobsOf([[1, 6, 6, 4], [3, 3, 4, 4], [4]], block)).toEqual([
    'PadV2+Conv2D+Add+Add+Relu6',
  ]);
});

test('batch norm joins a depthwise convolution', async () => {
  const block = (x, filter, mean, offset) =>
    tf.relu(tf.batchNorm(tf.depthwiseConv2d(x, filter, 1, 'same'), mean, tf.abs(offset), offset));
  const jobs = await jobsOf([[1, 6, 6, 4], [3, 3, 4, 1], [4], [4]], block);
  expect(jobs.at(-1)).toMatch(/^DepthwiseConv2dNative(\+FusedBatchNorm)+\+Relu$/);
});

describe('hard swish', () => {
  const gate = (x, offset = 3) => tf.relu6(tf.add(x, offset));
  const SHAPES = [
    [7, 5],
    [5, 11],
  ];
  // The sums reach past both bends, and the bias makes three columns infinite or NaN.
  const bias = [Infinity, -Infinity, NaN, -6, -4, -3, -1, 0, 2, 3, 6];
  const after = (activate) => (a, b) => activate(tf.add(tf.matMul(a, b), bias));
  const expectRight = (program) =>
    expectSameAsCpu(
      () => tf.tidy(() => program(...SHAPES.map((shape, i) => randomTensor(shape, i)))),
      {
        absolute: 1e-5,
        relative: 1e-5,
      },
    );
  const lastJobOf = async (program) => (await jobsOf(SHAPES, program)).at(-1);

  test.each([
    (x) => tf.mul(x, gate(x)),
    (x) => tf.div(tf.mul(x, gate(x)), 6),
    (x) => tf.mul(1 / 6, tf.mul(gate(x), x)),
    (x) => tf.mul(x, tf.mul(tf.relu6(tf.add(3, x)), 0.1666)),
    (x) => tf.mul(tf.mul(x, 1 / 6), gate(x)),
  ])('joins the product as %s', async (activate) => {
    expect(await lastJobOf(after(activate))).toMatch(/^BatchMatMul\+/);
    expectRight(after(activate));
  });

  test.each([
    (x) => tf.mul(x, gate(x, 2)),
    (x) => tf.mul(x, tf.relu(tf.add(x, 3))),
    (x) => tf.mul(x, gate(tf.mul(x, 0.5))),
    (x) => tf.mul(tf.mul(x, x), gate(x)),
    (x) => tf.mul(tf.mul(x, -0.5), gate(x)),
    (x) => tf.div(x, gate(x)),
    (x) => tf.add(x, gate(x)),
    (x) => tf.mul(x, gate(x, tf.range(3, 14))),
  ])('is not mistaken for %s', async (activate) => {
    expect(await lastJobOf(after(activate))).not.toMatch(/BatchMatMul/);
    expectRight(after(activate));
  });
});

describe('pointwise and depthwise convolutions of a large image', () => {
  const CHANNELS = 150;
  const widen = (x) =>
    tf.relu6(
      tf.add(
        tf.conv2d(x, randomTensor([1, 1, 6, CHANNELS], 1), 1, 'same'),
        randomTensor([CHANNELS], 2),
      ),
    );
  const slide = (x, { taps, stride, dilation, pad }) =>
    tf.prelu(
      tf.depthwiseConv2d(
        x,
        randomTensor([taps, taps, CHANNELS, 1], 3),
        stride,
        pad,
        'NHWC',
        dilation,
      ),
      randomTensor([CHANNELS], 4),
    );
  const narrow = (x) => tf.add(tf.conv2d(x, randomTensor([1, 1, CHANNELS, 6], 5), 1, 'same'), 0.5);
  const plain = { taps: 3, stride: 1, dilation: 1, pad: 'same' };

  test('run as one job', async () => {
    const jobs = await jobsOf([[1, 53, 55, 6]], (x) => tf.add(x, narrow(slide(widen(x), plain))));
    expect(jobs).toEqual(['Conv2D+Add+Relu6+DepthwiseConv2dNative+Prelu+Conv2D+Add+Add']);
  });

  test.each([
    plain,
    { ...plain, taps: 5, stride: 2 },
    { ...plain, stride: 7, pad: 'valid' },
    { ...plain, dilation: 4 },
    { ...plain, pad: 9 },
  ])('give the same bits in bands as whole, for %o', (window) => {
    const image = (channels) => randomTensor([2, 37, 41, channels], 6);
    const withResidual = (y) => tf.add(y, randomTensor(y.shape, 7));
    const stacks = [
      (pass) =>
        withResidual(
          narrow(
            pass(() =>
              slide(
                pass(() => widen(image(6))),
                window,
              ),
            ),
          ),
        ),
      (pass) =>
        withResidual(
          tf.depthwiseConv2d(
            pass(() => widen(image(6))),
            randomTensor([3, 3, CHANNELS, 1], 3),
            window.stride,
            window.pad,
          ),
        ),
      (pass) => narrow(pass(() => slide(image(CHANNELS), window))),
    ];
    const read = (x) => tf.tensor(x.dataSync(), x.shape);
    // Scopes end where the whole stages are read, so that both sides have the same epilogues.
    const whole = (stack) => run(() => stack((stage) => read(tf.tidy(stage))));
    for (const stack of stacks)
      expectResults(
        run(() => stack((stage) => stage())),
        whole(stack),
      );
  });
});

test('a result that can still be read is not skipped', async () => {
  const both = (a, b) => {
    const product = tf.matMul(a, b);
    return [product, tf.relu(product)];
  };
  expect(
    await jobsOf(
      [
        [8, 8],
        [8, 8],
      ],
      both,
    ),
  ).toEqual(['BatchMatMul', 'Relu']);
});

test('with LANES_DEFER off, every kernel is a job', async () => {
  tf.env().set('LANES_DEFER', false);
  expect(await jobsOf([[8, 8]], (x) => tf.relu(tf.matMul(x, x)))).toEqual(['BatchMatMul', 'Relu']);
});

/** Each keeps the shape [1, side, side, channels] and the values near 1 in size, and is smooth or Lipschitz. */
function operations(side, channels) {
  const weights = (shape, seed) =>
    tf.div(randomTensor(shape, seed), Math.sqrt(tf.util.sizeFromShape(shape) / channels));
  const perChannel = (seed) => randomTensor([channels], seed);
  const rows = (x) => tf.reshape(x, [-1, channels]);
  return [
    (x, y) => tf.add(x, y),
    (x, y) => tf.sub(x, y),
    (x, y) => tf.mul(x, tf.tanh(y)),
    (x, y) => tf.addN([x, y, x]),
    (x) => tf.relu(x),
    (x) => tf.relu6(x),
    (x) => tf.leakyRelu(x, 0.3),
    (x) => tf.clipByValue(x, -0.5, 0.25),
    (x) => tf.sigmoid(x),
    (x) => tf.div(tf.mul(x, tf.relu6(tf.add(x, 3))), 6),
    (x) => tf.mul(x, 0.5),
    (x) => tf.clone(x),
    (x, _, seed) => tf.add(perChannel(seed), x),
    (x, _, seed) => tf.sub(x, perChannel(seed)),
    (x, _, seed) => tf.sub(perChannel(seed), x),
    (x, _, seed) => tf.mul(x, perChannel(seed)),
    (x, _, seed) => tf.prelu(x, perChannel(seed)),
    (x, _, seed) => tf.add(x, randomTensor([side, 1], seed)),
    (x, _, seed) =>
      tf.batchNorm(
        x,
        perChannel(seed),
        tf.add(perChannel(seed + 1), 2),
        perChannel(seed + 2),
        perChannel(seed + 3),
      ),
    (x, _, seed) => tf.conv2d(x, weights([1, 1, channels, channels], seed), 1, 'same'),
    (x, _, seed) =>
      tf.conv2d(tf.pad(x, AROUND), weights([3, 3, channels, channels], seed), 1, 'valid'),
    (x, _, seed) =>
      tf.depthwiseConv2d(tf.pad(x, AROUND), weights([3, 3, channels, 1], seed), 1, 'valid'),
    (x, _, seed) => tf.depthwiseConv2d(x, weights([5, 5, channels, 1], seed), 1, 'same'),
    (x, _, seed) =>
      tf.conv2dTranspose(x, weights([2, 2, channels, channels], seed), x.shape, 1, 'same'),
    (x, _, seed) => tf.reshape(tf.matMul(rows(x), weights([channels, channels], seed)), x.shape),
    (x, y) => tf.reshape(tf.add(tf.reshape(x, [-1]), tf.reshape(y, [-1])), x.shape),
    (x, y) => tf.slice(tf.neg(tf.concat([x, y])), 1, 1),
    (x) => tf.add(x, tf.transpose(x, [0, 2, 1, 3])),
    (x) => tf.sub(x, tf.mean(x, [1, 2], true)),
    (x, y) => tf.grad((z) => tf.sum(tf.mul(tf.tanh(tf.add(z, y)), z)))(x),
  ];
}

/** Runs the steps on a pool of tensors, and returns all that it read on the way. */
function interpret({ side, channels, steps }) {
  const table = operations(side, channels);
  const reads = [];
  const finals = run(() => {
    const pool = [randomTensor([1, side, side, channels], 0)];
    const variable = tf.variable(pool[0]);
    for (const { ops, first, second, then, seed } of steps) {
      const index = pool.length - 1 - (first % pool.length);
      const other = [...pool, variable][second % (pool.length + 1)];
      const apply = () =>
        ops.reduce((x, op, i) => table[op % table.length](x, other, seed + i), pool[index]);
      const result = tf.tidy(() => tf.clone(apply()));
      if (then === 'read') reads.push(pool[second % pool.length].dataSync());
      if (then === 'assign') variable.assign(result);
      if (then === 'dispose') pool.splice(index, 1)[0].dispose();
      pool.push(result);
    }
    pool.push(tf.clone(variable));
    variable.dispose();
    return pool;
  });
  return [...reads, ...finals.map(({ values }) => values)];
}

test('random programs give the same results with deferral on and off', () => {
  const step = fc.record({
    ops: fc.array(fc.nat(999), { minLength: 1, maxLength: 5 }),
    first: fc.constantFrom(0, 0, 0, 1, 2, 5),
    second: fc.nat(20),
    then: fc.constantFrom('dispose', 'dispose', 'dispose', 'keep', 'read', 'assign'),
    seed: fc.nat(1000),
  });
  const sizes = {
    side: fc.integer({ min: 1, max: 12 }),
    channels: fc.constantFrom(1, 2, 3, 4, 7, 12, 24),
  };
  forAll(
    { ...sizes, steps: fc.array(step, { minLength: 1, maxLength: 10 }) },
    (program) => {
      tf.env().set('LANES_DEFER', false);
      const want = interpret(program);
      tf.env().set('LANES_DEFER', true);
      const largest = Math.max(1, ...want.map((values) => Math.max(...values.map(Math.abs))));
      interpret(program).forEach((values, i) =>
        expectValues(values, want[i], { absolute: 1e-5 * largest }),
      );
    },
    400,
  );
});
