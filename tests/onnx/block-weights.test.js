// MatMulNBits on each of its routes, against the definition in float64.
import { describe, expect, onTestFinished, test } from 'vitest';
import { binary, tf } from '../support/backend.js';
import { runGraph } from './agreement.js';
import { forDraws, fixedDraws } from './draws.js';
import { tensor } from './files.js';

const { engine } = tf.findBackend('lanes');
const { fround } = Math;

const ROUTES = [
  ['float streams', 0, [1, 3]],
  ['GEMM on widened blocks', 3, [9, 23]],
  ['integer streams', 4, [1, 2]],
  ['integer tiles', 4, [7, 14]],
];

/** `zeroPoints` is their type, or null. */
function layerOf(draw, { rows, K, N, bits = 4, block_size = 32, zeroPoints = null, level = 0 }) {
  const blocks = Math.ceil(K / block_size);
  const zero =
    zeroPoints === 'uint8'
      ? draw.tensor('uint8', [N, Math.ceil((blocks * bits) / 8)])
      : zeroPoints && draw.floats([N, blocks], 0, 2 ** bits);
  return {
    attributes: { K, N, bits, block_size, accuracy_level: level },
    x: draw.floats([rows, K]),
    w: draw.tensor('uint8', [N, blocks, (block_size * bits) / 8]),
    scale: draw.floats([N, blocks], -0.1, 0.1),
    ...(zero && { zero }),
  };
}

/** What is left of each block of `row` on 8 bits. */
const rounded = (row, size) =>
  row.map((x, k) => {
    const block = row.slice(k - (k % size), k - (k % size) + size);
    const scale = fround(Math.max(...block.map(Math.abs)) / 127);
    const multiple = fround(x / scale);
    const isTie = Math.abs(multiple % 1) === 0.5;
    return scale && scale * (isTie ? 2 * Math.round(multiple / 2) : Math.round(multiple));
  });

/** For each result, its value and the sum of its terms' magnitudes. */
function byDefinition({ attributes: { K, N, bits, block_size, accuracy_level }, ...operands }) {
  const { x, w, scale, zero } = operands;
  const blocks = Math.ceil(K / block_size);
  const integerOf = ({ data }, n, i) =>
    (data[(n * data.length) / N + ((i * bits) >> 3)] >> ((i * bits) % 8)) % 2 ** bits;
  const weightOf = (n, k) => {
    const block = Math.floor(k / block_size);
    let zeroPoint = 2 ** (bits - 1);
    if (zero?.type === 'uint8') zeroPoint = integerOf(zero, n, block);
    else if (zero) zeroPoint = zero.data[n * blocks + block];
    return (integerOf(w, n, k) - zeroPoint) * scale.data[n * blocks + block];
  };
  return Array.from({ length: x.dims[0] }).flatMap((_, r) => {
    const given = Array.from(x.data.subarray(r * K, (r + 1) * K));
    const row = accuracy_level === 4 ? rounded(given, block_size) : given;
    return Array.from({ length: N }, (_, n) => {
      const terms = row.map((value, k) => value * weightOf(n, k));
      return [terms, terms.map(Math.abs)].map((all) => all.reduce((a, b) => a + b));
    });
  });
}

/** Gives the result of the layer and of the nodes `after` it, and the routes of all jobs. */
async function run({ attributes, x, ...constants }, after = [], feeds = {}) {
  const inputs = [
    'x',
    'w',
    'scale',
    ...['zero', 'groups', 'bias'].map((name) => (constants[name] ? name : '')),
  ];
  const nodes = [['com.microsoft.MatMulNBits', inputs, 'product', attributes], ...after];
  const last = nodes.at(-1)[2];
  let results;
  const { jobs } = await engine.timeJobs(async () => {
    results = await runGraph({ nodes, constants, outputs: { [last]: {} } }, { x, ...feeds });
  });
  return { y: Array.from(results[0][last].data), routes: jobs.map(([, , [{ route }]]) => route) };
}

async function expectDefinition(layer, route, tolerance = 2e-6) {
  const { y, routes } = await run(layer);
  const wrong = byDefinition(layer).filter(([value, size], i) =>
    Number.isFinite(value)
      ? !(Math.abs(y[i] - value) <= tolerance * size)
      : !Object.is(y[i], value),
  );
  expect(wrong, JSON.stringify(layer.attributes)).toEqual([]);
  expect(routes).toEqual([route]);
}

describe.each(ROUTES)('%s', (route, level, [fewest, most]) => {
  const drawn = (draw, more) =>
    layerOf(draw, {
      rows: draw.integer(fewest, most),
      K: draw.oneOf(draw.integer(1, 200), 96, 560),
      N: draw.oneOf(draw.integer(7, 40), 32),
      block_size: draw.oneOf(16, 32, 48, 128),
      level,
      ...more,
    });
  const types = level === 4 ? [null, 'uint8'] : [null, 'uint8', 'float32'];

  test.each([4, 8].flatMap((bits) => types.map((type) => [bits, type])))(
    'take %i bits with zero points of %s',
    (bits, zeroPoints) =>
      forDraws(6, (draw) => expectDefinition(drawn(draw, { bits, zeroPoints }), route)),
  );

  test.each([1, 2, 3, 5])('take %i columns', (N) =>
    expectDefinition(drawn(fixedDraws(N), { rows: fewest, N, K: 77, zeroPoints: 'uint8' }), route),
  );

  test('take many blocks, and columns for several threads', () => {
    const sizes = { rows: fewest, K: 1100, N: 131, block_size: 16, zeroPoints: 'uint8' };
    return expectDefinition(drawn(fixedDraws(), sizes), route);
  });

  test.each([4, 8])('add up the largest products of %i bits exactly', async (bits) => {
    const layer = drawn(fixedDraws(), { K: 256, bits, block_size: 128, zeroPoints: 'uint8' });
    layer.x.data.fill(127).fill(-127, 0, 256);
    layer.w.data.fill(255);
    layer.scale.data.fill(1);
    await expectDefinition(layer, route, 0);
  });

  test('end in a bias, a residual and an activation', async () => {
    const draw = fixedDraws();
    const layer = drawn(draw, { N: 37 });
    const [bias, residual] = [draw.floats([37]), draw.floats([layer.x.dims[0], 37])];
    const after = [
      ['Add', ['product', 'residual'], 'sum'],
      ['Relu', ['sum'], 'y'],
    ];
    const bare = await run(layer);
    expect(await run({ ...layer, bias }, after, { residual })).toEqual({
      y: bare.y.map((y, i) =>
        Math.max(fround(fround(y + bias.data[i % 37]) + residual.data[i]), 0),
      ),
      routes: [route],
    });
  });

  test.each([NaN, Infinity])('keep %d in its own row', async (value) => {
    const layer = drawn(fixedDraws(), { rows: most, K: 41, N: 9 });
    layer.x.data[41] = value;
    await expectDefinition(layer, route);
  });

  test('give zeros for zeros', async () => {
    const layer = drawn(fixedDraws(), { zeroPoints: 'uint8' });
    layer.x.data.fill(0);
    await expectDefinition(layer, route, 0);
  });

  if (level < 4)
    test('leave no trace of a huge float that meets a weight of 0', async () => {
      const layer = drawn(fixedDraws(), { K: 32, N: 8 });
      layer.x.data[0] = 1e30;
      for (let n = 0; n < 8; n++) layer.w.data[16 * n] = 0x38;
      await expectDefinition(layer, route);
    });

  if (level === 4 && binary.startsWith('relaxed'))
    test.each([0, 2])('need no probe for the method %i', (method) => {
      const { native } = engine.planner.instance;
      const fastest = ['shortDot', 'widening', 'unsignedDot', 'signedDot'].indexOf(
        native.fastestMethod(),
      );
      onTestFinished(() => native.forceMethod(fastest));
      native.forceMethod(method);
      return forDraws(4, (draw) => expectDefinition(drawn(draw, { zeroPoints: 'uint8' }), route));
    });
});

test('integer tiles take more rows than one task has', () =>
  expectDefinition(layerOf(fixedDraws(), { rows: 131, K: 40, N: 11, level: 4 }), 'integer tiles'));

test('a rounded row has the same bits alone as in a batch', async () => {
  const layer = layerOf(fixedDraws(), { rows: 8, K: 300, N: 21, block_size: 64, level: 4 });
  const x = tensor('float32', [1, 300], layer.x.data.subarray(0, 300));
  expect((await run({ ...layer, x })).y).toEqual((await run(layer)).y.slice(0, 21));
});

test.each([
  ['at level 1', { level: 1 }],
  ['at level 2', { level: 2 }],
  ['with float zero points', { level: 4, zeroPoints: 'float32' }],
])('data is not rounded %s', async (_, settings) => {
  const layer = layerOf(fixedDraws(), { rows: 1, K: 64, N: 8, ...settings });
  const plain = { ...layer, attributes: { ...layer.attributes, accuracy_level: 0 } };
  expect(await run(layer)).toEqual(await run(plain));
});

test('no rows give no result', async () =>
  expect((await run(layerOf(fixedDraws(), { rows: 0, K: 32, N: 8 }))).y).toEqual([]));

test.each(['scale', 'zero', 'w', 'x'])('a %s of the wrong size is refused', (name) => {
  const sizes = { rows: 1, K: 96, N: 8, zeroPoints: 'uint8' };
  const [layer, other] = [96, 64].map((K) => layerOf(fixedDraws(), { ...sizes, K }));
  return expect(run({ ...layer, [name]: other[name] })).rejects.toThrow(/MatMulNBits/);
});
