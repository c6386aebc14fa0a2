// Models of which only a small part needs a new plan at each call.
import * as lanes from 'onnxruntime-lanes';
import { expect, test } from 'vitest';
import { expectSameAsOrt, feedsFor } from './agreement.js';
import { fixedDraws, forDraws } from './draws.js';
import { float, longs, tensor } from './files.js';
import { engine, withSession } from './sessions.js';

const WIDTH = 12;
const rows = (name) => ({ type: 'float32', dims: [name, WIDTH] });

/**
 * Layers that multiply by weights, and then attend to each of `memories`.
 * @param extra gives nodes of a layer, from its scores to their replacement.
 */
function layered(count, { memories = ['memory'], extra } = {}) {
  const draw = fixedDraws();
  const nodes = [['Gather', ['table', 'ids'], 'x0']];
  const constants = { table: draw.floats([20, WIDTH]) };
  let x = 'x0';
  for (let layer = 0; layer < count; layer++) {
    for (const memory of memories) {
      const at = (name) => `${name} ${layer} ${memory}`;
      constants[at('w')] = draw.floats([WIDTH, WIDTH]);
      nodes.push(
        ['MatMul', [x, at('w')], at('q')],
        ['Transpose', [memory], at('keys')],
        ['MatMul', [at('q'), at('keys')], at('scores')],
        ...(extra?.(layer, at('scores'), at('changed'), constants) ?? []),
        ['Softmax', [at(extra ? 'changed' : 'scores')], at('weights')],
        ['MatMul', [at('weights'), memory], at('mixed')],
        ['Add', [x, at('mixed')], (x = at('x'))],
      );
    }
  }
  nodes.push(['Gemm', [x, 'table'], 'logits', { transB: 1 }]);
  const inputs = { ids: { type: 'int64', dims: ['count'] } };
  for (const memory of memories) inputs[memory] = rows(`length of ${memory}`);
  return { nodes, constants, inputs, outputs: { logits: { type: 'float32' } } };
}

const callOf = (length, more = {}) => ({
  ids: longs(length % 20),
  memory: fixedDraws(length).floats([length, WIDTH]),
  ...more,
});
/** Each is longer by another step, so none is planned ahead. */
const callsOf = (count, more) =>
  Array.from({ length: count }, (_, i) => callOf(2 + (i * (i + 1)) / 2, more));

/** The number of plans that each call has made. The answers must be ONNX Runtime's. */
async function newPlansFor(graph, calls) {
  await expectSameAsOrt(graph, ...calls);
  return withSession(graph, async (_, session) => {
    const counts = [];
    for (const feeds of calls) {
      const old = new Set(engine().plans.plans.keys());
      for (const output of Object.values(await session.run(feedsFor(lanes, feeds))))
        output.dispose();
      counts.push([...engine().plans.plans.keys()].filter((plan) => !old.has(plan)).length);
    }
    return counts;
  });
}

test('the weights keep their plans, and all layers share one for each new length', async () => {
  const counts = await newPlansFor(layered(5), callsOf(20));
  // The whole; then a part before each layer, one after the last, and the shared one.
  expect(counts).toEqual([1, 7, ...Array(18).fill(1)]);
});

test('while lengths grow evenly, the next one is planned ahead', async () => {
  const calls = [2, 3, 4, 5, 6, 6, 7].map((length) => callOf(length));
  expect(await newPlansFor(layered(3), calls)).toEqual([1, 5, 1, 2, 1, 0, 0]);
});

test('a length that is refused troubles no call before it or after it', async () => {
  const extra = (_, x, y, constants) => {
    Object.assign(constants, { bias: fixedDraws().floats([1, 6]), zeros: longs(0, 0) });
    return [
      ['Shape', [x], `${x} shape`],
      ['Slice', ['bias', 'zeros', `${x} shape`], `${x} bias`],
      ['Add', [x, `${x} bias`], y],
    ];
  };
  await withSession(layered(2, { extra }), async (run) => {
    await expect(run(callOf(9))).rejects.toThrow(/Add/);
    for (let length = 2; length <= 6; length++) await run(callOf(length));
    await expect(run(callOf(7))).rejects.toThrow(/Add/);
  });
});

test.each([
  ['an attribute', (i, x, y) => [['LeakyRelu', [x], y, { alpha: float(i % 2 ? 0.5 : 0.1) }]]],
  ['an op', (i, x, y) => [[i % 2 ? 'Abs' : 'Neg', [x], y]]],
  [
    'a constant',
    (i, x, y, constants) => {
      constants[`scale ${i}`] = tensor('float32', [], [1 + (i % 2)]);
      return [['Mul', [x, `scale ${i}`], y]];
    },
  ],
  [
    'the order of operands',
    (i, x, y) => [
      ['Sin', [x], `${x} sine`],
      ['Sub', i % 2 ? [x, `${x} sine`] : [`${x} sine`, x], y],
    ],
  ],
])('layers that differ in %s have plans of their own', async (_, extra) => {
  const counts = await newPlansFor(layered(4, { extra }), callsOf(5));
  expect(counts.slice(2)).toEqual([2, 2, 2]);
});

test('a step that begins to vary only later gets new plans then', async () => {
  const graph = layered(2);
  Object.assign(graph.constants, { five: longs(5), first: longs(0), second: longs(1) });
  graph.nodes.splice(
    0,
    1,
    ['Shape', ['memory'], 'shape'],
    ['Slice', ['shape', 'first', 'second'], 'length'],
    ['Div', ['length', 'five'], 'row'],
    ['Gather', ['table', 'row'], 'position'],
    ['Gather', ['table', 'ids'], 'word'],
    ['Add', ['word', 'position'], 'x0'],
  );
  const counts = await newPlansFor(
    graph,
    [2, 4, 3, 5, 11].map((length) => callOf(length)),
  );
  expect(counts[2]).toBeLessThan(counts[3]);
});

test('the branch of a merged decoder is divided', async () => {
  const [{ inputs, ...cached }, plain] = [layered(3), layered(1)];
  delete plain.inputs;
  const graph = {
    inputs: { ...inputs, flag: { type: 'bool', dims: [1] } },
    nodes: [['If', ['flag'], 'y', { then_branch: cached, else_branch: plain }]],
    outputs: { y: { type: 'float32' } },
  };
  const flag = (value) => ({ flag: tensor('bool', [1], [value]) });
  const calls = [callOf(1, flag(0)), ...callsOf(6, flag(1)), callOf(9, flag(0))];
  const counts = await newPlansFor(graph, calls);
  expect(counts.slice(3, 7)).toEqual([1, 1, 1, 1]);
  expect(Math.max(...counts)).toBe(5);
});

test('an input that changes now and then, as an encoder’s output does, is learnt too', async () => {
  const source = (length) => ({ source: fixedDraws(length).floats([length, WIDTH]) });
  const calls = [30, 31, 32, 33].flatMap((length) => callsOf(4, source(length)));
  const counts = await newPlansFor(layered(3, { memories: ['memory', 'source'] }), calls);
  // Both kinds of attention are alike here, and the memory's lengths come again.
  expect(counts.slice(8).reduce((sum, count) => sum + count)).toBeLessThanOrEqual(3);
});

test('another batch gets parts of its own, and a prompt one plan', async () => {
  const batch = (length, ...ids) => callOf(length, { ids: longs(...ids) });
  const pairs = [10, 11, 13, 16].map((length) => batch(length, 1, 2));
  const calls = [...callsOf(3), batch(20, 1, 2, 3), ...pairs, callOf(30)];
  expect(await newPlansFor(layered(3), calls)).toEqual([1, 5, 1, 1, 1, 5, 1, 1, 1]);
});

test('a model whose weights all meet the changing input stays whole', async () => {
  const calls = [1, 2, 3, 4].map((count) => callOf(5, { ids: longs(...Array(count).fill(3)) }));
  expect(await newPlansFor(layered(3), calls)).toEqual([1, 1, 1, 1]);
});

test('a bad index in one part fails that call alone', async () => {
  await withSession(layered(3), async (run) => {
    const dataOf = async (feeds) => Object.values(await run(feeds))[0].data;
    for (const feeds of callsOf(3)) await run(feeds);
    const before = await dataOf(callOf(7));
    await expect(run(callOf(7, { ids: longs(99) }))).rejects.toThrow(/99/);
    expect(await dataOf(callOf(7))).toEqual(before);
  });
});

test('a loop whose body is divided anew leaves no plan behind', async () => {
  const { nodes, constants, inputs } = layered(2, { memories: ['memory', 'source'] });
  const { ids, memory, source } = inputs;
  const [scalarOf, any] = [(type) => ({ type, dims: [] }), { type: 'float32' }];
  const body = {
    inputs: { turn: scalarOf('int64'), goes: scalarOf('bool'), memory, source },
    constants: { ...constants, first: longs(0), eight: longs(8) },
    nodes: [
      ...nodes,
      ['Concat', ['memory', 'x0'], 'longer', { axis: 0 }],
      // The source begins to grow when the memory has 8 rows.
      ['Shape', ['memory'], 'length', { end: 1 }],
      ['Div', ['length', 'eight'], 'added'],
      ['Slice', ['x0', 'first', 'added'], 'row'],
      ['Concat', ['source', 'row'], 'later', { axis: 0 }],
    ],
    outputs: { goes: scalarOf('bool'), longer: any, later: any, logits: any },
  };
  const graph = {
    inputs: { ids, start: memory, turns: scalarOf('int64') },
    nodes: [['Loop', ['turns', '', 'start', 'start'], ['last', 'other', 'all'], { body }]],
    outputs: { all: any },
  };
  const feeds = { ids: longs(3), start: callOf(1).memory, turns: tensor('int64', [], [12]) };
  const before = engine().plans.plans.size;
  await expectSameAsOrt(graph, feeds);
  expect(engine().plans.plans.size).toBe(before);
});

test('a call whose shapes do not fit does not keep later ones from being divided', () => {
  const graph = layered(3);
  graph.inputs.memory = { type: 'float32' };
  return withSession(graph, async (run) => {
    const wide = fixedDraws().floats([2, WIDTH + 1]);
    await run(callOf(2));
    await expect(run(callOf(2, { memory: wide }))).rejects.toThrow('MatMul');
    await run(callOf(3));
    const before = engine().plans.plans.size;
    await run(callOf(4));
    expect(engine().plans.plans.size - before).toBe(5);
  });
});

test('any graph of steady and varying steps gives the same in parts', async () => {
  let divided = 0;
  await forDraws(30, async (draw) => {
    const constants = { first: longs(0) };
    const [nodes, steady, varying] = [[], ['x'], ['memory']];
    for (let i = 0; i < 24; i++) {
      const [y, w] = [`y${i}`, `w${i}`];
      const [a, b] = [draw.oneOf(...steady.slice(-4)), draw.oneOf(...steady)];
      const long = draw.oneOf(...varying);
      const weigh = () => {
        constants[w] = draw.floats([WIDTH, WIDTH], -0.3, 0.3);
        return [steady, ['MatMul', [a, w], y]];
      };
      const [kind, ...added] = draw.oneOf(
        weigh,
        weigh,
        () => [steady, ['Sub', [a, b], y]],
        () => [steady, ['Tanh', [a], y]],
        () => [steady, ['Shape', [b], w], ['Reshape', [a, w], y]],
        () => [steady, ['ReduceMax', [long, 'first'], y]],
        () => [
          steady,
          ['Size', [long], w],
          ['CastLike', [w, a], `n${i}`],
          ['Div', [a, `n${i}`], y],
        ],
        () => [varying, ['Mul', [long, a], y]],
        () => [varying, ['Concat', [long, a], y, { axis: 0 }]],
      )();
      nodes.push(...added);
      kind.push(y);
    }
    const wanted = [...steady.slice(-3), ...varying.slice(1).slice(-2)];
    const outputs = Object.fromEntries(wanted.map((name) => [name, { type: 'float32' }]));
    const graph = { nodes, constants, outputs, inputs: { x: rows('one'), memory: rows('length') } };
    const calls = [2, 3, 4, 2].map((length) => ({
      x: draw.floats([1, WIDTH]),
      memory: draw.floats([length, WIDTH]),
    }));
    if ((await newPlansFor(graph, calls))[1] > 1) divided++;
  });
  expect(divided).toBeGreaterThan(15);
});
