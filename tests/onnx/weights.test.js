// A model holds each weight once, and gets it back when a shape or a shortage asks for that.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as lanes from 'onnxruntime-lanes';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tf } from '../support/backend.js';
import { runScenario } from '../support/process.js';
import { expectSameAsOrt, feedsFor } from './agreement.js';
import { longs, onnxFile, tensor } from './files.js';
import { floats, integers, scales } from './quantized-data.js';

const { engine } = tf.findBackend('lanes');
const bitsOf = ({ data }) =>
  Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString('hex');
const choose = (which) => tensor('bool', [], [which]);

function bytesInJavaScript({ handler }) {
  const operators = handler.caller.model.file.subgraphs.flatMap(({ operators }) => operators);
  const constants = new Set(operators.flatMap(({ inputs }) => inputs));
  return [...constants].reduce((sum, constant) => sum + (constant?.data?.length ?? 0), 0);
}

/** Its first branch is `node`, and its second gives the weights `w` back as they are. */
function revealing(node, constants, x) {
  const then_branch = {
    nodes: [node, ['Cast', ['product'], 'result', { to: 1 }]],
    outputs: { result: {} },
  };
  const else_branch = { nodes: [['Cast', ['w'], 'weights', { to: 1 }]], outputs: { weights: {} } };
  const nodes = [['If', ['which'], 'y', { then_branch, else_branch }]];
  return [
    { nodes, constants, outputs: { y: {} } },
    ...[1, 0].map((i) => ({ x, which: choose(i) })),
  ];
}

const halves = (...dims) => {
  const { data } = integers('uint16', ...dims);
  return tensor(
    'float16',
    dims,
    data.map((bits) => bits & 0xb7ff),
  );
};
/** Multiplying by a mask leaves zeros of both signs. */
const pruned = ({ dims, data }) =>
  tensor(
    'float32',
    dims,
    data.map((weight, i) => weight * Number(i % 7 === 0)),
  );
const product = (op, attributes) => [op, ['x', 'w'], 'product', attributes];

describe.each([
  ['panels', product('MatMul'), floats(101, 45), floats(3, 101)],
  ['panels with a narrow end', product('MatMul'), floats(101, 43), floats(3, 101)],
  ['two columns', product('MatMul'), floats(2101, 2), floats(3, 2101)],
  ['transposed panels', product('Gemm', { transB: 1 }), floats(45, 101), floats(1, 101)],
  ['a batch of matrices', product('MatMul'), floats(3, 50, 37), floats(3, 40, 50)],
  ['a filter', product('Conv'), floats(30, 40, 2, 2), floats(1, 40, 3, 3)],
  ['groups of a filter', product('Conv', { group: 2 }), floats(30, 40, 2, 2), floats(1, 80, 3, 3)],
  ['lists of what is not pruned', product('MatMul'), pruned(floats(301, 45)), floats(3, 301)],
  [
    'the phases of a filter',
    product('ConvTranspose', { strides: [2, 3] }),
    floats(30, 13, 3, 5),
    floats(1, 30, 4, 4),
  ],
  ['signed bytes', product('MatMulInteger'), integers('int8', 301, 61), integers('uint8', 2, 301)],
  [
    'a filter of bytes',
    product('ConvInteger'),
    integers('uint8', 61, 35, 3, 3),
    integers('uint8', 1, 35, 3, 3),
  ],
  ['a table', ['Gather', ['w', 'x'], 'product'], floats(101, 45), longs(1, 100)],
  ['a table of bytes', ['Gather', ['w', 'x'], 'product'], integers('int8', 401, 45), longs(1, 400)],
  ['a table of float16', ['Gather', ['w', 'x'], 'product'], halves(201, 45), longs(1, 200)],
])('weights that are held as %s', (_, node, w, x) => {
  const [graph, first, second] = revealing(node, { w }, x);

  test('come back bit for bit, for another plan and when the heap is short', async () => {
    const [, { y: wanted }] = await expectSameAsOrt(graph, first, second);
    engine.plans.giveWay();
    const before = engine.heap.bytesInUse;
    const session = await lanes.InferenceSession.create(onnxFile({ inputs: first, ...graph }));
    const run = async (feeds) => bitsOf((await session.run(feedsFor(lanes, feeds))).y);
    const result = await run(first);

    engine.plans.giveWay();
    expect(bytesInJavaScript(session)).toBeLessThan(100);
    const heldBytes = (w.type === 'float16' ? 2 : 1) * w.data.byteLength;
    expect(engine.heap.bytesInUse - before).toBeLessThan(1.5 * heldBytes);
    expect(await run(second)).toBe(bitsOf(wanted));
    engine.scheduler.caches.drop();
    expect(engine.heap.bytesInUse - before).toBeLessThan(w.data.byteLength);
    expect(await run(second)).toBe(bitsOf(wanted));
    expect(await run(first)).toBe(result);
    await session.release();
    expect(engine.heap.bytesInUse).toBeLessThanOrEqual(before);
  });
});

describe('the heap has one copy', () => {
  const dynamic = { ids: { type: 'int64', dims: ['length'] } };
  const calls = [7, 1, 3].map((length) => ({ ids: longs(...Array(length).keys()) }));

  async function expectHeldOnce(nodes, constants) {
    const graph = { nodes, constants, inputs: dynamic, outputs: { y: {} } };
    const file = onnxFile(graph);
    engine.plans.giveWay();
    const before = engine.heap.bytesInUse;
    const session = await lanes.InferenceSession.create(file);
    for (const feeds of calls) await session.run(feedsFor(lanes, feeds));
    // The arena has scratch for each thread.
    const bytes = engine.heap.bytesInUse - before - engine.plans.arena.size;
    expect(bytes).toBeLessThan(1.1 * file.length);
    await session.release();
    return graph;
  }

  test('of a layer and of a tied table, for one row and for many', async () => {
    const nodes = [
      ['Gather', ['table', 'ids'], 'x'],
      ['MatMul', ['x', 'w'], 'hidden'],
      ['Transpose', ['table'], 'columns'],
      ['MatMul', ['hidden', 'columns'], 'y'],
    ];
    const graph = await expectHeldOnce(nodes, { table: floats(200, 160), w: floats(160, 160) });
    await expectSameAsOrt(graph, ...calls);
  });

  test('of a tied table that is stored as the logits take it', async () => {
    const nodes = [
      ['Transpose', ['columns'], 'table', { perm: [1, 0] }],
      ['Gather', ['table', 'ids'], 'x'],
      ['MatMul', ['x', 'columns'], 'y'],
    ];
    await expectSameAsOrt(await expectHeldOnce(nodes, { columns: floats(160, 300) }), ...calls);
  });

  test('of a quantised table that also makes the logits', () =>
    expectHeldOnce(
      [
        ['Gather', ['table', 'ids'], 'rows'],
        ['DequantizeLinear', ['rows', 'scale'], 'x'],
        ['Transpose', ['table'], 'columns'],
        ['DequantizeLinear', ['columns', 'scale'], 'reals'],
        ['MatMul', ['x', 'reals'], 'y'],
      ],
      { table: integers('int8', 300, 400), scale: scales(0.01) },
    ));

  const [ofProduct, ofLookUp] = [{ K: 512, N: 300, block_size: 32 }, { block_size: 32 }];

  test.each([
    ['look-up', [300, 16, 16], longs(300, 256), 'view', 'w'],
    ['product', [300, 256], longs(-1, 16, 16), 'w', 'view'],
  ])(
    'of a tied table of four bits that is reshaped for the %s',
    async (_, dims, shape, ...read) => {
      const graph = await expectHeldOnce(
        [
          ['Reshape', ['w', 'shape'], 'view'],
          ['com.microsoft.GatherBlockQuantized', [read[0], 'ids', 'scale', 'zero'], 'x', ofLookUp],
          ['com.microsoft.MatMulNBits', ['x', read[1], 'scale', 'zero'], 'y', ofProduct],
        ],
        {
          w: integers('uint8', ...dims),
          shape,
          scale: scales(0.01, 300, 16),
          zero: integers('uint8', 300, 8),
        },
      );
      await expectSameAsOrt(graph, ...calls);
    },
  );

  test.each(['int4', 'uint4'])('of a tied table of %s behind DequantizeLinear', (type) =>
    expectHeldOnce(
      [
        ['DequantizeLinear', ['w', 'scale'], 'reals', { axis: 1, block_size: 32 }],
        ['Gather', ['reals', 'ids'], 'x'],
        ['Transpose', ['reals'], 'columns'],
        ['MatMul', ['x', 'columns'], 'y'],
      ],
      { w: integers(type, 300, 512), scale: scales(0.01, 300, 16) },
    ),
  );

  test('of weights of four bits', () =>
    expectHeldOnce(
      [
        ['Gather', ['table', 'ids'], 'x'],
        ['com.microsoft.MatMulNBits', ['x', 'w', 'scale'], 'y', ofProduct],
      ],
      { table: floats(7, 512), w: integers('uint8', 300, 16, 16), scale: scales(0.01, 300, 16) },
    ));
});

describe('bytes that are given', () => {
  const layers = [1, 2, 3, 4, 5, 6];
  const constants = {
    ...Object.fromEntries(layers.map((n) => [`w${n}`, floats(200, 200)])),
    table: floats(300, 200),
    bias: floats(200),
    filter: floats(64, 8, 5, 5),
    bytes: integers('int8', 200, 700),
  };
  const nodes = [
    ['Gather', ['table', 'ids'], 'x0'],
    ...layers.map((n) => ['MatMul', [`x${n - 1}`, `w${n}`], `x${n}`]),
    ['Add', ['x6', 'bias'], 'y'],
    ['Conv', ['image', 'filter'], 'features'],
    ['MatMulInteger', ['row', 'bytes'], 'sums'],
  ];
  const outputs = { y: {}, features: {}, sums: {} };
  const feeds = { ids: longs(3, 299), image: floats(1, 8, 6, 6), row: integers('uint8', 1, 200) };
  const open = { ...feeds, ids: { type: 'int64', dims: ['length'] } };
  const answerOf = async (session) =>
    Object.values(await session.run(feedsFor(lanes, feeds))).map(bitsOf);

  test.each([
    ['fixed', feeds],
    ['open', open],
  ])('may change once a model with %s shapes has loaded', async (_, inputs) => {
    const file = onnxFile({ nodes, constants, inputs, outputs });
    // A shared buffer is copied at once.
    const shared = new Uint8Array(new SharedArrayBuffer(file.length));
    shared.set(file);
    const copied = await lanes.InferenceSession.create(shared);
    const session = await lanes.InferenceSession.create(file);
    file.fill(0xff);
    expect(await answerOf(session)).toEqual(await answerOf(copied));
    await Promise.all([session.release(), copied.release()]);
  });

  test('go straight to the heap, where packed matrices take their place', async () => {
    const file = onnxFile({ nodes, constants, inputs: open, outputs });
    const { heap, plans } = engine;
    plans.giveWay();
    const before = (heap.peakBytesInUse = heap.bytesInUse);
    const session = await lanes.InferenceSession.create(file);
    expect(heap.bytesInUse - before).toBeGreaterThan(0.9 * file.length);
    await answerOf(session);
    expect(heap.peakBytesInUse - before - plans.arena.size).toBeLessThan(1.4 * file.length);
    await session.release();
    expect(heap.bytesInUse).toBeLessThanOrEqual(before);
  });

  test('may change once it has loaded, if they are external data', async () => {
    const [w, bias] = [floats(200, 200), floats(200)];
    const graph = { nodes: [['Gemm', ['x', 'w', 'bias'], 'y']], outputs: { y: {} } };
    const inputs = { x: { type: 'float32', dims: ['rows', 200] } };
    const apart = ({ dims }, location) => ({ type: 'float32', dims, external: { location } });
    const externalData = Object.entries({ w, bias }).map(([path, { data }]) => ({
      path,
      data: new Uint8Array(data.slice().buffer),
    }));
    const sessions = [
      await lanes.InferenceSession.create(onnxFile({ ...graph, inputs, constants: { w, bias } })),
      await lanes.InferenceSession.create(
        onnxFile({ ...graph, inputs, constants: { w: apart(w, 'w'), bias: apart(bias, 'bias') } }),
        { externalData },
      ),
    ];
    for (const { data } of externalData) data.fill(0xff);
    const x = feedsFor(lanes, { x: floats(2, 200) });
    const [wanted, got] = await Promise.all(sessions.map((session) => session.run(x)));
    expect(bitsOf(got.y)).toBe(bitsOf(wanted.y));
    await Promise.all(sessions.map((session) => session.release()));
  });

  test('survive a shortage before the first call, and a release without one', async () => {
    const file = onnxFile({ nodes, constants, inputs: open, outputs });
    const create = () => lanes.InferenceSession.create(file);
    const before = engine.heap.bytesInUse;
    const first = await create();
    const wanted = await answerOf(first);
    const second = await create();
    engine.scheduler.caches.drop();
    expect(engine.heap.bytesInUse - before).toBeLessThan(0.1 * file.length);
    expect(await answerOf(second)).toEqual(wanted);
    for (const session of [first, second, await create()]) await session.release();
    expect(engine.heap.bytesInUse).toBeLessThanOrEqual(before);
  });
});

test('after a call, nothing keeps the file or its external data', () => {
  const external = (location) => ({ type: 'uint8', dims: [1024, 1024], external: { location } });
  const nodes = [
    ['MatMulInteger', ['x', 'w1'], 'y1'],
    ['MatMulInteger', ['x', 'w2'], 'y2'],
    ['MatMulInteger', ['x', 'w3'], 'sums'],
    ['Shape', ['x'], 'shape'],
    ['ConstantOfShape', ['shape'], 'ones', { value: tensor('int32', [1], [1]) }],
    ['Add', ['sums', 'ones'], 'y3'],
  ];
  const w3 = { type: 'uint8', dims: [1024, 1024], data: new Uint8Array(2 ** 20) };
  const constants = { w1: external('w1'), w2: external('w2'), w3 };
  const inputs = { x: { type: 'uint8', dims: ['rows', 1024] } };
  const folder = mkdtempSync(join(tmpdir(), 'lanes-'));
  onTestFinished(() => (vi.unstubAllEnvs(), rmSync(folder, { recursive: true })));
  const path = join(folder, 'model.onnx');
  writeFileSync(path, onnxFile({ nodes, constants, inputs, outputs: { y1: {}, y2: {}, y3: {} } }));
  vi.stubEnv('LANES_TEST_MODEL', path);

  const url = new URL('weights-scenario.js', import.meta.url).href;
  const { bytesBefore, bytesAfter, sums } = runScenario(url, 'twoFiles', {
    flags: ['--expose-gc'],
  });
  expect(bytesBefore).toBeGreaterThan(1.5 * 2 ** 20);
  expect(bytesAfter).toBeLessThan(0.5 * 2 ** 20);
  // These two weights lie at the same offset of different files.
  expect(sums).toEqual([1024, 2048]);
});
