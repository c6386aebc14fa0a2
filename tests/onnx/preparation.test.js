// Weights are uploaded and packed in slices, between which anything may happen.
import * as lanes from 'onnxruntime-lanes';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tf } from '../support/backend.js';
import { feedsFor } from './agreement.js';
import { onnxFile, tensor } from './files.js';
import { floats } from './quantized-data.js';

const { engine } = tf.findBackend('lanes');
const bitsOf = ({ data }) => [...new Int32Array(data.buffer, data.byteOffset, data.length)];
const { preparation } = engine.scheduler;
const layers = [1, 2, 3, 4, 5, 6];
const constants = {
  ...Object.fromEntries([...layers, 7].map((n) => [`w${n}`, floats(200, 200)])),
  scale: floats(200),
};
const nodes = [
  ...layers.map((n) => ['MatMul', [n > 1 ? `x${n - 1}` : 'x', `w${n}`], `x${n}`]),
  // Nothing can undo this, so the file's copy stays.
  ['Mul', ['w7', 'scale'], 'scaled'],
  ['MatMul', ['x6', 'scaled'], 'y'],
];
const inputs = { x: { type: 'float32', dims: ['rows', 200] } };
const graph = { nodes, constants, inputs, outputs: { y: {} } };
const file = onnxFile(graph);
const [few, more] = [2, 9].map((rows) => feedsFor(lanes, { x: floats(rows, 200) }));

/** Ends each slice after one step, and calls `between` in each task that gets its turn. */
async function inShortSlices(work, between = () => {}) {
  const { advance } = Object.getPrototypeOf(preparation);
  preparation.advance = (ms) => advance.call(preparation, ms === Infinity ? ms : 0);
  let [turns, isOver] = [0, false];
  const look = () => {
    if (preparation.isBusy) between(turns++);
    if (!isOver) setImmediate(look);
  };
  setImmediate(look);
  try {
    return [await work(), turns];
  } finally {
    isOver = true;
    delete preparation.advance;
  }
}

async function wantedFor(feeds) {
  const session = await lanes.InferenceSession.create(file);
  const { y } = await session.run(feeds);
  await session.release();
  return bitsOf(y);
}

test('preparing leaves the thread free, in create and in the first run', async () => {
  const wanted = await wantedFor(few);
  const [session, whileLoading] = await inShortSlices(() => lanes.InferenceSession.create(file));
  const [{ y }, whileRunning] = await inShortSlices(() => session.run(few));
  expect(Math.min(whileLoading, whileRunning)).toBeGreaterThan(0);
  expect(bitsOf(y)).toEqual(wanted);
  await session.release();
});

test.each([
  ['a synchronous read', () => tf.tidy(() => tf.sum(tf.ones([300, 300])).dataSync())],
  ['a shortage', () => engine.scheduler.caches.drop()],
  ['a release', (session) => session.handler.dispose()],
])('preparing for two runs at once survives %s', async (_, interrupt) => {
  const wanted = [await wantedFor(few), await wantedFor(more)];
  const before = engine.heap.bytesInUse;
  const session = await lanes.InferenceSession.create(file);
  const [answers, turns] = await inShortSlices(
    () => Promise.all([session.run(few), session.run(more)]),
    (turn) => turn === 0 && interrupt(session),
  );
  expect(turns).toBeGreaterThan(0);
  expect(answers.map(({ y }) => bitsOf(y))).toEqual(wanted);
  await session.release();
  expect(engine.heap.bytesInUse).toBeLessThanOrEqual(before);
});

test('weights are not packed again for a later plan, even if the first has gone', async () => {
  const session = await lanes.InferenceSession.create(file);
  await session.run(few);
  engine.plans.giveWay();
  const { jobs } = await lanes.profile(() => session.run(more));
  expect(jobs).toHaveLength(layers.length + 1);
  await session.release();
});

test.each([
  ['weights', false, /^(MatMul|Mul|weights)[^:]*: out of memory/],
  ['a result', true, /^model: out of memory/],
])('a run can be tried again after there was no room for %s', async (_, hasRun, message) => {
  const wanted = await wantedFor(more);
  const session = await lanes.InferenceSession.create(file);
  const { heap } = engine;
  if (hasRun) await session.run(more);
  // The input is as large as the result.
  let granted = hasRun ? 1 : 0;
  const least = 4 * 200 * (hasRun ? 9 : 200);
  const { allocate } = Object.getPrototypeOf(heap);
  const isRefused = ({ bytes }) => bytes >= least && granted-- <= 0;
  heap.allocate = (storage) => !isRefused(storage) && allocate.call(heap, storage);
  try {
    await expect(session.run(more)).rejects.toThrow(message);
  } finally {
    delete heap.allocate;
  }
  expect(bitsOf((await session.run(more)).y)).toEqual(wanted);
  await session.release();
});

test.each([
  ['dense', 1],
  ['pruned', 7],
])('%s weights are right if packing them pauses at every chance', async (kind, spacing) => {
  const [depth, columns] = [1100, 2003];
  const weightAt = (i) => ((i % 13) - 6) * Number(i % spacing === 0);
  const w = tensor('float32', [depth, columns], new Float32Array(depth * columns));
  w.data.forEach((_, i) => (w.data[i] = weightAt(i)));
  const x = tensor('float32', [2, depth], new Float32Array(2 * depth).fill(1));
  const session = await lanes.InferenceSession.create(
    onnxFile({
      nodes: [['MatMul', ['x', 'w'], 'y']],
      constants: { w },
      inputs: { x: { type: 'float32', dims: ['rows', depth] } },
      outputs: { y: {} },
    }),
  );
  const { native } = engine.planner.instance;
  const { advance } = native;
  let slices = 0;
  const spy = vi.spyOn(native, 'advance').mockImplementation((run) => {
    slices += Number(preparation.isBusy);
    return advance(run, 0);
  });
  onTestFinished(() => (spy.mockRestore(), session.release()));

  const { y } = await session.run(feedsFor(lanes, { x }));
  const sums = new Float32Array(columns);
  w.data.forEach((weight, i) => (sums[i % columns] += weight));
  expect(y.data.slice(columns)).toEqual(sums);
  // Lists are made in one step.
  expect(slices > 1).toBe(kind === 'dense');
});
