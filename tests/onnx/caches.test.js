// An output that extends an input, and comes back as that input, is not copied.
import * as lanes from 'onnxruntime-lanes';
import { describe, expect, test, vi } from 'vitest';
import { longs, tensor } from './files.js';
import { engine, withSession } from './sessions.js';

const MB = 2 ** 20;
const inUse = () => engine().heap.bytesInUse;
const sizeOf = (dims) => dims.reduce((a, b) => a * b, 1);
const range = (length) => Array.from({ length }, (_, i) => i);

/** The positions from `first` on, in which every element tells where it belongs. */
function positions(dims, axis, first, count, added = 0) {
  const shape = dims.with(axis, count);
  const inner = sizeOf(shape.slice(axis + 1));
  const data = new Float32Array(sizeOf(shape)).map((_, i) => {
    const [outer, at] = [Math.floor(i / inner / count), Math.floor(i / inner) % count];
    return added + 64 * (first + at) + ((outer * inner + (i % inner)) % 61);
  });
  return { type: 'float32', dims: shape, data };
}

const plain = ({ type, dims, data }) => ({ type, dims, data });

const appending = (axis, type = 'float32') => ({
  inputs: { past: { type }, x: { type } },
  nodes: [['Concat', ['past', 'x'], 'present', { axis }]],
  outputs: { present: {} },
});

/** The bytes that `action` copies into the heap and out of it. */
async function traffic(action) {
  const { heap } = engine();
  const [written, read] = [heap.bytesWritten, heap.bytesRead];
  const result = await action();
  return { result, written: heap.bytesWritten - written, read: heap.bytesRead - read };
}

/** `use` gets `add(past, count, added)`, which gives the present. All presents are disposed of at the end. */
function withCache(graph, dims, axis, use, feeds = {}) {
  return withSession(graph, async (run, session) => {
    const made = [];
    const add = async (past, count = 1, added = 0) => {
      const x = positions(dims, axis, past?.dims[axis] ?? 0, count, added);
      const outputs = await run({ ...feeds, x, past: past ?? positions(dims, axis, 0, 0) });
      made.push(...Object.values(outputs));
      return outputs.present;
    };
    try {
      await use(add, run, session);
    } finally {
      for (const output of made) output.dispose();
    }
  });
}

const HEADS = [1, 3, 0, 8];
const withHeads = (use) => withCache(appending(2), HEADS, 2, use);
const headsUpTo = (length) => positions(HEADS, 2, 0, length);

/** Adds positions one by one, which must move only them, and then checks every present. */
async function expectGrowth(add, dims, axis) {
  const presents = [await add(null, 2), await add(await add(null, 2))];
  const before = inUse();
  const { written, read } = await traffic(async () => {
    for (let i = 0; i < 5; i++) presents.push(await add(presents.at(-1)));
  });
  expect(inUse()).toBeLessThan(before + 1024);
  expect(written).toBeLessThanOrEqual(5 * (4 * sizeOf(dims.with(axis, 1)) + 1));
  expect(read).toBe(0);
  presents.forEach((x, i) => expect(plain(x)).toEqual(positions(dims, axis, 0, 2 + i)));
}

test.each([
  ['heads', [2, 3, 0, 4], 2, -2],
  ["Bloom's keys", [6, 4, 0], 2, 2],
  ["GPTBigCode's pairs", [2, 0, 8], 1, -2],
  ['one head', [1, 1, 0, 8], 2, 2],
  ['a vector', [0], 0, 0],
])('a cache of %s grows in place', (_, dims, axis, written) =>
  withCache(appending(written), dims, axis, (add) => expectGrowth(add, dims, axis)),
);

test('a cache passes through Identity, a branch and a cut, and its shape costs nothing', () => {
  const branch = (nodes) => ({ nodes, outputs: { joined: {} } });
  const then_branch = branch([
    ['Identity', ['inner'], 'innermost'],
    ['Concat', ['innermost', 'x'], 'joined', { axis: 2 }],
  ]);
  const graph = {
    inputs: { ...appending(2).inputs, flag: tensor('bool', [1], [1]) },
    nodes: [
      ['Identity', ['past'], 'inner'],
      ['If', ['flag'], 'chosen', { then_branch, else_branch: branch([['Neg', ['x'], 'joined']]) }],
      ['Shape', ['chosen'], 'shape'],
      ['NonZero', ['flag'], 'places'],
      ['Identity', ['chosen'], 'present'],
    ],
    outputs: { present: {}, shape: {}, places: {} },
  };
  const check = async (add) => {
    let present = await add(null, 2);
    present = await add(present);
    const before = inUse();
    const { jobs } = await lanes.profile(async () => (present = await add(present)));
    expect(jobs.filter(({ shape }) => shape.length === 4)).toMatchObject([
      { name: 'Concat', shape: [4, 1, 3, 8] },
    ]);
    expect(inUse()).toBeLessThan(before + 1024);
    expect(plain(present)).toEqual(headsUpTo(4));
  };
  return withCache(graph, HEADS, 2, check, { flag: tensor('bool', [1], [1]) });
});

test('other ops, other axes and other shapes see the elements in order', () => {
  const graph = {
    inputs: appending(2).inputs,
    nodes: [
      ['Concat', ['past', 'x'], 'present', { axis: 2 }],
      ['Neg', ['present'], 'negated'],
      ['Concat', ['past', 'past'], 'doubled', { axis: 0 }],
    ],
    outputs: { present: {}, negated: {}, doubled: {} },
  };
  return withCache(graph, HEADS, 2, async (add, run) => {
    const past = await add(await add(null, 2));
    const { present, negated, doubled } = await run({ past, x: positions(HEADS, 2, 3, 1) });
    expect(negated.data).toEqual(present.data.map((x) => -x));
    expect([...doubled.data]).toEqual([...headsUpTo(3).data, ...headsUpTo(3).data]);
    past.dims = [1, 1, 9, 8];
    const x = tensor('float32', [1, 1, 1, 8], range(8));
    const outputs = await run({ past, x }, ['present']);
    expect([...outputs.present.data]).toEqual([...headsUpTo(3).data, ...range(8)]);
  });
});

test('a part of a cache that comes back does not write over the rest', () => {
  const graph = {
    ...appending(0),
    constants: { zero: longs(0), end: longs(-1) },
    nodes: [...appending(0).nodes, ['Slice', ['present', 'zero', 'end'], 'shorter']],
    outputs: { present: {}, shorter: {} },
  };
  const dims = [0, 2048];
  return withCache(graph, dims, 0, async (add, run) => {
    const feeds = { past: positions(dims, 0, 0, 0), x: positions(dims, 0, 0, 4) };
    const { present, shorter } = await run(feeds);
    await add(shorter, 2, 0.5);
    expect(present.data).toEqual(feeds.x.data);
    shorter.dispose();
  });
});

describe('going on twice from one cache', () => {
  const lastOf = ({ data }) => data.at(-1) % 1;

  test('gives each its own values, also at the same time', () =>
    withHeads(async (add) => {
      const past = await add(await add(null, 2));
      const forks = await Promise.all([0.25, 0.5, 0.75].map((added) => add(past, 1, added)));
      const longer = await Promise.all(forks.map((fork) => add(fork, 1, 0.125)));
      expect(forks.map(lastOf)).toEqual([0.25, 0.5, 0.75]);
      expect(longer.map(({ data }) => data.at(-9) % 1)).toEqual([0.25, 0.5, 0.75]);
      expect(plain(past)).toEqual(headsUpTo(3));
    }));

  test('copies nothing once the first way is disposed of, or has failed', () => {
    const graph = {
      inputs: { ...appending(2).inputs, i: longs(0) },
      nodes: [...appending(2).nodes, ['Gather', ['x', 'i'], 'picked']],
      outputs: { present: {}, picked: {} },
    };
    const check = async (add, run) => {
      const past = await add(null, 2);
      (await add(await add(past, 1, 0.5))).dispose();
      const other = await add(null, 2);
      (await add(other, 1, 0.5)).dispose();
      const x = positions(HEADS, 2, 2, 1, 0.5);
      await expect(run({ past: other, x, i: longs(7) })).rejects.toThrow('Gather');
      const before = inUse();
      const present = await add(other);
      expect(inUse()).toBeLessThan(before + 1024);
      expect(plain(present)).toEqual(headsUpTo(3));
    };
    return withCache(graph, HEADS, 2, check, { i: longs(0) });
  });
});

test('a present that has been changed comes back as it is now', () =>
  withHeads(async (add) => {
    const first = await add(null, 2);
    const second = await add(first);
    second.data[0] = -1;
    expect((await add(second)).data[0]).toBe(-1);
    expect(plain(first)).toEqual(headsUpTo(2));
  }));

test("a look at the class of a present's cpuData copies nothing, and any use gives its data", () =>
  withHeads(async (add) => {
    const presents = [await add(null, 2)];
    for (let i = 0; i < 4; i++) presents.push(await add(presents[i]));
    const look = (x) => [x.location, x.cpuData instanceof Float32Array];
    const { result, read } = await traffic(() => presents.map(look));
    expect(result).toEqual(Array(5).fill(['cpu', true]));
    if ('Float16Array' in globalThis) expect(read).toBe(0);
    expect(structuredClone(presents[0]).cpuData).toEqual(headsUpTo(2).data);
    expect([...presents[1].cpuData]).toEqual([...headsUpTo(3).data]);
    const { cpuData, dims } = presents[2];
    cpuData[0] = -1;
    expect([presents[2].data[0], cpuData.length]).toEqual([-1, 4 * 24]);
    expect((await add(new lanes.Tensor('float32', cpuData, dims))).data[0]).toBe(-1);
    expect(ArrayBuffer.isView(await presents[3].getData())).toBe(true);
    presents[4].dispose();
    expect([presents[4].location, presents[4].cpuData]).toEqual(['none', undefined]);
  }));

test('an input that the branch does not read is not copied in', () => {
  const branch = (...nodes) => ({ nodes, outputs: { z: {} } });
  const branches = {
    then_branch: branch(['Size', ['large'], 'size'], ['Cast', ['size'], 'z', { to: 1 }]),
    else_branch: branch(['ReduceSum', ['cast'], 'z', { keepdims: 0 }]),
  };
  const [large, flag] = [positions([0], 0, 0, 100), (x) => tensor('bool', [1], [x])];
  const graph = {
    inputs: { large, flag: flag(0) },
    nodes: [
      ['Cast', ['large'], 'cast', { to: 1 }],
      ['If', ['flag'], 'y', branches],
    ],
    outputs: { y: {} },
  };
  return withSession(graph, async (run) => {
    const { result, written } = await traffic(() => run({ large, flag: flag(1) }));
    expect([result.y.data[0], written < 100]).toEqual([100, true]);
    expect((await run({ large, flag: flag(0) })).y.data[0]).toBe(64 * 4950);
  });
});

test('an input that the branch reads through one of two equal conversions is copied in', () => {
  const branch = (op, x) => ({ nodes: [[op, [x], 'z']], outputs: { z: {} } });
  const branches = { then_branch: branch('Neg', 'first'), else_branch: branch('Abs', 'second') };
  const feeds = { x: tensor('int32', [3], [-11, 22, -33]), flag: tensor('bool', [1], [0]) };
  const graph = {
    inputs: feeds,
    nodes: [
      ['Cast', ['x'], 'first', { to: 7 }],
      ['Cast', ['x'], 'second', { to: 7 }],
      ['If', ['flag'], 'y', branches],
    ],
    outputs: { y: {} },
  };
  return withSession(graph, async (run) =>
    expect([...(await run(feeds)).y.data]).toEqual([11n, 22n, 33n]),
  );
});

test('a float16 cache is not copied, and has the values that reading it gives', () => {
  const graph = {
    inputs: { past: { type: 'float16' }, x: { type: 'float16' } },
    nodes: [
      ['Reciprocal', ['x'], 'third'],
      ['Concat', ['past', 'third'], 'present', { axis: 1 }],
      ['Cast', ['past'], 'wide', { to: 1 }],
    ],
    outputs: { present: {}, wide: {} },
  };
  const x = tensor('float16', [2, 1], [0x4200, 0x4200]);
  return withSession(graph, async (run) => {
    const { present: past } = await run({ past: tensor('float16', [2, 0], []), x });
    const { result, jobs } = await lanes.profile(() => run({ past, x }, ['present']));
    expect(jobs.filter(({ shape }) => sizeOf(shape) > 2)).toHaveLength(1);
    const { wide, present } = await run({ past: result.present, x });
    expect([...wide.data]).toEqual(Array(4).fill(1365 / 4096));
    for (const each of [past, present, result.present]) each.dispose();
  });
});

test.each([
  ['Attention', ['x', 'x', 'x', '', 'keys', 'values'], { q_num_heads: 2, kv_num_heads: 2 }],
  ['com.microsoft.MultiHeadAttention', ['x', 'x', 'x', '', '', '', 'keys', 'values']],
  [
    'com.microsoft.GroupQueryAttention',
    ['x', 'x', 'x', 'keys', 'values', 'last', 'total'],
    { num_heads: 2, kv_num_heads: 2 },
  ],
  ['com.microsoft.Attention', ['x', 'weights', '', '', 'keys']],
])("%s's cache grows in place", (op, inputs, attributes = { num_heads: 2 }) => {
  const names = ['keys', 'values'].filter((name) => inputs.includes(name));
  const presents = names.map((name) => `new ${name}`);
  const random = (...dims) => tensor('float32', dims, range(sizeOf(dims)).map(Math.sin));
  const integers = { type: 'int32' };
  const floats = Object.fromEntries(['x', ...names].map((name) => [name, { type: 'float32' }]));
  const graph = {
    opset: 23,
    inputs: { ...floats, last: integers, total: integers },
    constants: { weights: random(16, 48) },
    nodes: [[op, inputs, ['y', ...presents], attributes]],
    outputs: Object.fromEntries(['y', ...presents].map((name) => [name, {}])),
  };
  return withSession(graph, async (run) => {
    const decode = async (handOn) => {
      let pasts = names.map(() => random(...(names.length === 1 ? [2] : []), 2, 2, 0, 8));
      const [results, made] = [[], []];
      for (let at = 0; at < 4; at++) {
        const outputs = await run({
          x: { ...random(2, 1, 16), data: random(32).data.map((x) => Math.cos(x * (at + 2))) },
          last: tensor('int32', [2], [at, at]),
          total: tensor('int32', [], [at + 1]),
          ...Object.fromEntries(names.map((name, i) => [name, pasts[i]])),
        });
        pasts = presents.map((name) => handOn(outputs[name]));
        results.push(outputs.y.data);
        made.push(...pasts);
      }
      return [results, made];
    };
    const copied = await decode(plain);
    const before = inUse();
    const { result, read } = await traffic(() => decode((x) => x));
    expect(read).toBe(4 * 128);
    expect(inUse() - before).toBeLessThan(names.length * 34 * 1024);
    expect([result[0], result[1].map(plain)]).toEqual(copied);
  });
});

describe('presents that are never disposed of', () => {
  const dims = [1, 2, 0, 8192];
  const ROW = 2 ** 16;

  test('take memory and copies in proportion to the cache, and keep their values', () =>
    withCache(appending(2), dims, 2, async (add) => {
      const [before, presents] = [inUse(), [await add(null)]];
      let peak = 0;
      const { read } = await traffic(async () => {
        while (presents.length < 200) {
          presents.push(await add(presents.at(-1)));
          peak = Math.max(peak, inUse() - before);
        }
      });
      expect(peak).toBeLessThan(2.5 * 200 * ROW + 32 * MB);
      expect(read).toBeGreaterThan(0);
      expect(read).toBeLessThan(5 * 200 * ROW);
      for (const length of [1, 5, 6])
        expect(Buffer.from(presents[length - 1].data.buffer).equals(bytesUpTo(length))).toBe(true);
    }));

  const bytesUpTo = (length) => Buffer.from(positions(dims, 2, 0, length).data.buffer);

  test('give way together when memory is short, and can be gone on from', () =>
    withHeads(async (add) => {
      const presents = [await add(null, 2)];
      for (let i = 0; i < 9; i++) presents.push(await add(presents[i]));
      const { read } = await traffic(() => engine().scheduler.caches.drop());
      expect(read).toBe(4 * 11 * 24);
      presents.push(await add(presents[9]));
      presents.forEach((x, i) => expect(plain(x)).toEqual(headsUpTo(2 + i)));
    }));
});

test('a cache takes no room to spare when there is none', () =>
  withHeads(async (add) => {
    const { heap } = engine();
    const allocate = heap.allocate.bind(heap);
    const spy = vi
      .spyOn(heap, 'allocate')
      .mockImplementation((storage) => storage.bytes < 32 * 1024 && allocate(storage));
    const present = await add(await add(null, 2)).finally(() => spy.mockRestore());
    expect(plain(await add(present))).toEqual(headsUpTo(4));
  }));
