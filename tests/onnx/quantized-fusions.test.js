// Quantised graphs as ONNX Runtime's quantisers write them, and the jobs that they become.
import { describe, expect, test } from 'vitest';
import { expectSameAsOrt, runGraph } from './agreement.js';
import { longs, tensor } from './files.js';
import { floats, integers, jobsOf, scales, zeroPoints } from './quantized-data.js';

const Y = { y: {} };

/** The graph agrees with ONNX Runtime. Gives its products. */
async function productsOf(graph, feeds) {
  await expectSameAsOrt(graph, feeds);
  return (await jobsOf(graph, feeds)).filter(({ route }) => route);
}

const integerProduct = (name, result) => ({
  name,
  op: 'quantizedConvolution',
  route: expect.stringMatching(/^GEMM by /),
  result,
});

/** The constants `name`, `nameScale` and `nameZero`. */
const quantizedConstant = (name, type, dims, each = [], scale = 0.01) => ({
  [name]: integers(type, ...dims),
  ...gridOf(name, type, scale, each),
});
const gridOf = (name, type, scale, each = []) => ({
  [`${name}Scale`]: scales(scale, ...each),
  [`${name}Zero`]: zeroPoints(type, ...each),
});
const tripleOf = (name) => [name, `${name}Scale`, `${name}Zero`];
const dequantize = (name, attributes) => [
  'DequantizeLinear',
  tripleOf(name),
  `${name}Reals`,
  attributes,
];

describe('after DynamicQuantizeLinear', () => {
  const quantize = ['DynamicQuantizeLinear', ['x'], tripleOf('q')];
  const layer = (w, y, op = 'MatMulInteger', attributes = {}) => [
    [op, ['q', w, 'qZero', `${w}Zero`], `${y}Sums`, attributes],
    ['Cast', [`${y}Sums`], `${y}Floats`, { to: 1 }],
    ['Mul', ['qScale', `${w}Scale`], `${y}Factor`],
    ['Mul', [`${y}Floats`, `${y}Factor`], `${y}Scaled`],
    ['Add', ['bias', `${y}Scaled`], y],
  ];
  const whole = integerProduct('MatMulInteger+Cast+Mul+Add', 'floats');

  test.each([
    ['int8', []],
    ['uint8', []],
    ['int8', [19]],
    ['uint8', [19]],
  ])('each product of %s with scales of %j is one job', async (type, each) => {
    const constants = {
      ...quantizedConstant('v', type, [37, 19], each),
      ...quantizedConstant('w', type, [37, 19], each),
      bias: floats(19),
    };
    const nodes = [quantize, ...layer('v', 'y'), ...layer('w', 'z')];
    const graph = { nodes, constants, outputs: { y: {}, z: {} } };
    expect(await productsOf(graph, { x: floats(2, 9, 37) })).toEqual([whole, whole]);
  });

  test('also in the branches of If, which share the quantised input', async () => {
    const branch = (w) => ({ nodes: layer(w, `${w}Y`), outputs: { [`${w}Y`]: {} } });
    const nodes = [
      quantize,
      ['If', ['which'], 'y', { then_branch: branch('v'), else_branch: branch('w') }],
    ];
    const constants = {
      ...quantizedConstant('v', 'int8', [20, 9]),
      ...quantizedConstant('w', 'uint8', [20, 9]),
      bias: floats(9),
    };
    for (const which of [0, 1]) {
      const feeds = { x: floats(3, 20), which: tensor('bool', [], [which]) };
      expect(await productsOf({ nodes, constants, outputs: Y }, feeds)).toEqual([whole]);
    }
  });

  test('a convolution takes its bias and its activation', async () => {
    const constants = {
      ...quantizedConstant('w', 'uint8', [10, 5, 3, 3]),
      bias: floats(1, 10, 1, 1),
    };
    const nodes = [
      quantize,
      ...layer('w', 'z', 'ConvInteger', { pads: [1, 1, 1, 1] }),
      ['Relu', ['z'], 'y'],
    ];
    expect(await productsOf({ nodes, constants, outputs: Y }, { x: floats(1, 5, 6, 7) })).toEqual([
      integerProduct('ConvInteger+Cast+Mul+Add+Relu', 'floats'),
    ]);
  });

  test('an integer bias goes into the sums, and sums that are read stay integers', async () => {
    const constants = {
      ...quantizedConstant('w', 'int8', [20, 9]),
      bias: integers('int32', 9),
      rows: integers('int32', 9, 1),
    };
    const graphOf = (bias, outputs) => ({
      nodes: [
        quantize,
        layer('w', 'y')[0],
        ['Add', ['ySums', bias], 'z'],
        ['Cast', ['z'], 'y', { to: 1 }],
      ],
      constants,
      outputs,
    });
    for (const [graph, name, result] of [
      [graphOf('bias', Y), 'MatMulInteger+Add+Cast', 'floats'],
      [graphOf('bias', { ...Y, z: {} }), 'MatMulInteger+Add', 'integers'],
      [graphOf('rows', Y), 'MatMulInteger', 'integers'],
    ])
      expect(await productsOf(graph, { x: floats(9, 20) })).toEqual([integerProduct(name, result)]);
  });
});

describe.each(['uint8', 'int8'])('between conversions of %s', (type) => {
  function graphOf([op, attributes], dims, axis, { bias = 'integers', last = 'quantized' } = {}) {
    const each = [dims[axis]];
    const constants = {
      ...gridOf('q', type, 0.01),
      ...quantizedConstant('w', 'int8', dims, each),
      wZero: tensor('int8', each, Array(dims[axis]).fill(0)),
      ...gridOf('z', type, 0.05),
      b: integers('int32', ...each),
      bReals: floats(...each),
    };
    const steps = constants.wScale.data.map((scale) => scale * constants.qScale.data[0]);
    constants.bScale = tensor(
      'float32',
      each,
      bias === 'integers' ? steps : steps.map((x) => 3 * x),
    );
    const nodes = [
      ['QuantizeLinear', ['x', 'qScale', 'qZero'], 'q'],
      dequantize('q'),
      dequantize('w', { axis }),
      ['DequantizeLinear', ['b', 'bScale'], 'bias', { axis: 0 }],
      [op, ['qReals', 'wReals', ...(op === 'MatMul' ? [] : ['bias'])], 'sums', attributes],
      last === 'quantized'
        ? ['QuantizeLinear', ['sums', 'zScale', 'zZero'], 'y']
        : ['Relu', ['sums'], 'positive'],
    ];
    return { nodes, constants, outputs: Y };
  }
  const depthwise = {
    name: 'QLinearConv',
    op: 'quantizedDepthwise',
    route: expect.stringMatching(/^depthwise strips by /),
    result: 'bytes',
  };

  test.each([
    [['Conv'], [9, 4, 3, 3], 0, [1, 4, 5, 6], integerProduct('QLinearConv', 'bytes')],
    [['Conv', { group: 4 }], [4, 1, 3, 3], 0, [1, 4, 5, 6], depthwise],
    [['MatMul'], [12, 9], 1, [2, 3, 12], integerProduct('QLinearMatMul', 'bytes')],
    [['Gemm', { transB: 1 }], [9, 12], 0, [3, 12], integerProduct('com.microsoft.QGemm', 'bytes')],
  ])('%j goes from bytes to bytes', async (op, dims, axis, x, product) =>
    expect(await productsOf(graphOf(op, dims, axis), { x: floats(...x) })).toEqual([product]),
  );

  test.each(['integers', 'other steps'])(
    'Conv with a bias of %s gives floats to Relu',
    async (bias) => {
      const graph = graphOf(['Conv'], [9, 4, 1, 1], 0, { bias, last: 'float' });
      graph.nodes.push(['GlobalAveragePool', ['positive'], 'y']);
      const feeds = { x: floats(1, 4, 5, 6) };
      // With the sums as an output, ONNX Runtime leaves the bias as it is.
      await expectSameAsOrt({ ...graph, outputs: { ...Y, sums: {} } }, feeds);
      const products = (await jobsOf(graph, feeds)).filter(({ route }) => route);
      expect(products).toEqual([
        integerProduct(expect.stringMatching(/^QLinearConv.*\+Relu$/), 'floats'),
      ]);
    },
  );
});

describe('floats times dequantised weights', () => {
  const widened = {
    name: expect.stringContaining('lanes.MatMulWidened'),
    op: 'blockProduct',
    route: expect.stringMatching(/^float streams|widened blocks$/),
    result: undefined,
  };

  /** ONNX Runtime would round the data to bytes here, unless the weights are an output too. */
  async function expectWidened(nodes, constants, feeds) {
    const graph = { nodes, constants, outputs: Y };
    const [wanted] = await expectSameAsOrt({ ...graph, outputs: { ...Y, wReals: {} } }, feeds);
    const [{ y }] = await runGraph(graph, feeds);
    expect(y).toEqual(wanted.y);
    const jobs = await jobsOf(graph, feeds);
    expect(jobs).toContainEqual(widened);
    expect(jobs.map(({ name }) => name).join()).not.toContain('DequantizeLinear');
  }

  test.each([
    ['uint8', [], {}],
    ['int8', [7], { axis: 1 }],
    ['uint8', [3, 7], { axis: 0, block_size: 16 }],
    ['int4', [3, 7], { axis: 0, block_size: 16 }],
    ['uint4', [7], { axis: -1 }],
    ['int4', [], {}],
  ])('of %s with scales of %j', (type, each, attributes) => {
    const constants = {
      w: integers(type, 41, 7),
      wScale: scales(0.01, ...each),
      wZero: integers(type, ...each),
    };
    const nodes = [dequantize('w', attributes), ['MatMul', ['x', 'wReals'], 'y']];
    return expectWidened(nodes, constants, { x: floats(2, 35, 41) });
  });

  test('in Gemm, with its bias', () => {
    const constants = { ...quantizedConstant('w', 'int8', [7, 18], [7]), c: floats(7) };
    const nodes = [
      dequantize('w', { axis: 0 }),
      ['Gemm', ['x', 'wReals', 'c'], 'y', { transB: 1 }],
    ];
    return expectWidened(nodes, constants, { x: floats(3, 18) });
  });

  test.each([
    ['int4', 48, [9, 3], { axis: 1, block_size: 16 }],
    ['uint4', 48, [9, 2], { axis: -1, block_size: 32 }],
    ['uint4', 37, [9, 3], { axis: 1, block_size: 16 }],
    ['int4', 37, [9], { axis: 0 }],
    ['uint4', 48, [], {}],
  ])('of a tied table of %s, %i wide, with scales of %j', (type, width, each, attributes) => {
    const constants = {
      w: integers(type, 9, width),
      wScale: scales(0.01, ...each),
      wZero: integers(type, ...each),
    };
    const nodes = [
      dequantize('w', attributes),
      ['Gather', ['wReals', 'ids'], 'x'],
      ['Gemm', ['x', 'wReals'], 'y', { transB: 1 }],
    ];
    return expectWidened(nodes, constants, { ids: longs(3, -1, 0) });
  });

  test.each(['uint8', 'int8'])('of a table of %s that also gives the embeddings', async (type) => {
    const constants = quantizedConstant('w', type, [50, 24]);
    const feeds = { ids: longs(3, -1, 0) };
    const before = [
      ['Gather', ['w', 'ids'], 'rows'],
      ['DequantizeLinear', ['rows', 'wScale', 'wZero'], 'x'],
      ['Transpose', ['w'], 'columns'],
      ['DequantizeLinear', ['columns', 'wScale', 'wZero'], 'wReals'],
      ['MatMul', ['x', 'wReals'], 'y'],
    ];
    const graph = { nodes: before, constants, outputs: { ...Y, wReals: {} } };
    await expectSameAsOrt(graph, feeds);
    expect(await jobsOf({ ...graph, outputs: Y }, feeds)).toContainEqual(widened);
    const after = [
      dequantize('w', { axis: 0 }),
      ['Gather', ['wReals', 'ids'], 'x'],
      ['Transpose', ['wReals'], 'columns'],
      ['MatMul', ['x', 'columns'], 'y'],
    ];
    await expectWidened(after, constants, feeds);
    await expectWidened(after, quantizedConstant('w', type, [50, 24], [50]), feeds);
  });
});
