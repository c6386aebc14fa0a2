// A cache of a fixed size is updated where it lies, unless someone can still see the old one.
import { compile } from 'tfjs-backend-lanes';
import { loadTFLiteModel } from 'tfjs-backend-lanes/tflite';
import { loadTFLiteModel as loadOnArrays } from 'tfjs-backend-lanes/tflite-arrays';
import { describe, expect, test, vi } from 'vitest';
import { tf } from '../support/backend.js';
import { checkingForLeaks, expectReplayed } from '../support/compiled.js';
import { heapBytes } from '../support/plans.js';
import { byte, graphOf, ints, list, modelFile, op, scalar, tensor } from '../tflite/files.js';

const own = checkingForLeaks();
const [LENGTH, WIDTH] = [1024, 128];
const BYTES = 4 * LENGTH * WIDTH;
const TABLE = Float32Array.from({ length: 8 * WIDTH }, (_, i) => 1 + Math.floor(i / WIDTH));

/** Whether `action` ever has a second cache in the heap. */
async function copies(action) {
  const { heap, scheduler } = tf.backend().engine;
  scheduler.flush();
  const before = (heap.peakBytesInUse = heapBytes());
  await action();
  scheduler.flush();
  return heap.peakBytesInUse - before > BYTES / 2;
}

const addressOf = (x) => tf.backend().valueFor(x).storage.address;
const firstsOf = (data, count) => Array.from({ length: count }, (_, i) => data[i * WIDTH]);

const UPDATES = {
  tensorScatterUpdate: (cache, at, row) =>
    tf.tensorScatterUpdate(cache, tf.reshape(at, [1, 1]), row),
  'a mask'(cache, at, row) {
    const mask = tf.cast(tf.reshape(tf.oneHot(at, LENGTH), [LENGTH, 1]), 'float32');
    return tf.add(tf.mul(cache, tf.sub(1, mask)), tf.matMul(mask, row));
  },
};

describe.each([
  ['tensorScatterUpdate', 'eagerly'],
  ['tensorScatterUpdate', 'compiled'],
  ['a mask', 'eagerly'],
  ['a mask', 'compiled'],
])('a variable that %s updates, %s', (name, mode) => {
  /** Token t at position p writes a row of t + 1, and gives the sum of a column. */
  function decoder() {
    const cache = own(tf.variable(tf.zeros([LENGTH, WIDTH]), false));
    const table = tf.tensor(TABLE, [8, WIDTH]);
    const plain = (token, at) =>
      tf.tidy(() => {
        cache.assign(UPDATES[name](cache, at, tf.gather(table, token)));
        return tf.sum(cache, 0);
      });
    const next = mode === 'compiled' ? own(compile(plain)) : plain;
    const step = (token, at) =>
      tf.tidy(() => next(tf.tensor1d([token], 'int32'), tf.scalar(at, 'int32')).dataSync()[0]);
    for (let at = 0; at < 4; at++) step(0, at);
    if (mode === 'compiled') expectReplayed(next);
    return { cache, step };
  }

  test('is written in place', () => {
    const { cache, step } = decoder();
    const address = addressOf(cache);
    expect([step(2, 4), addressOf(cache)]).toEqual([7, address]);
    expect([step(4, 1), addressOf(cache)]).toEqual([11, address]);
    expect(firstsOf(cache.dataSync(), 6)).toEqual([1, 5, 1, 1, 3, 0]);
  });

  test('leaves an earlier value that is held as it was', () => {
    const { cache, step } = decoder();
    const [earlier, part] = [cache.clone(), tf.slice(cache, 0, LENGTH / 2)];
    step(6, 0);
    expect([earlier, part, cache].map((x) => x.dataSync()[0])).toEqual([1, 1, 7]);
  });

  test('is not changed by a call with a bad index', () => {
    const { step } = decoder();
    expect(() => step(8, 0)).toThrow('8');
    expect(step(1, 4)).toBe(6);
  });
});

describe('DYNAMIC_UPDATE_SLICE', () => {
  const whole = () => tensor([1, LENGTH, WIDTH]);
  const [token, start, row] = [
    tensor([1, 1], 'int32'),
    tensor([3], 'int32'),
    tensor([1, 1, WIDTH]),
  ];
  const [old, updated, sums] = [whole(), whole(), tensor([1, WIDTH])];
  const step = [
    op('GATHER', [tensor([8, WIDTH], 'float32', { data: TABLE }), token], [row], [0]),
    op('DYNAMIC_UPDATE_SLICE', [old, row, start], [updated]),
    op('SUM', [updated, list(1)], [sums], [false]),
  ];
  const tensorsFor = (id, at) => [tf.tensor([[id]], [1, 1], 'int32'), tf.tensor(ints(0, at, 0))];

  test('overwrites an input that is disposed of before the read, and no other', async () => {
    const graph = { ops: step, inputs: [old, token, start], outputs: [updated, sums] };
    const model = own(await loadTFLiteModel(modelFile(graph)));
    const next = (cache, id, at) => Object.values(model.predict([cache, ...tensorsFor(id, at)]));
    let cache = tf.tensor(new Float32Array(LENGTH * WIDTH), [1, LENGTH, WIDTH]);
    const inPlace = async () => {
      for (let at = 0; at < 3; at++) {
        const [latest, sum] = next(cache, at, at);
        cache.dispose();
        cache = latest;
        expect((await sum.data())[0]).toBe([1, 3, 6][at]);
      }
    };
    expect(await copies(inPlace)).toBe(false);
    expect(next(cache, 7, 0)[1].dataSync()[0]).toBe(13);
    expect(firstsOf(cache.dataSync(), 4)).toEqual([1, 2, 3, 0]);
  });

  const handle = tensor([], 'resource');
  const open = op('VAR_HANDLE', [], [handle], ['', 'cache']);
  const zeros = op('FILL', [list(1, LENGTH, WIDTH), scalar(0, 'float32')], [whole()]);
  const ops = [
    ...[op('CALL_ONCE', [], [], [1]), open, op('READ_VARIABLE', [handle], [old]), ...step],
    op('ASSIGN_VARIABLE', [handle, updated], []),
  ];
  const zeroing = graphOf(open, zeros, op('ASSIGN_VARIABLE', [handle, zeros.outputs[0]], []));
  const withVariable = modelFile({ ops, inputs: [token, start], outputs: [sums] }, zeroing);
  const arraysFor = (id, at) => [ints(id), ints(0, at, 0)];

  test.each([
    ['tensors', loadTFLiteModel, (model, ...x) => model.predict(tensorsFor(...x)).dataSync()],
    ['arrays', loadOnArrays, (model, ...x) => model.predict(arraysFor(...x)).data],
    ['awaited', loadOnArrays, async (m, ...x) => (await m.predictAsync(arraysFor(...x))).data],
  ])('overwrites a variable, which a bad index leaves as it was: %s', async (_, load, call) => {
    const model = own(await load(withVariable));
    const sumAfter = async (id, at) => (await call(model, id, at))[0];
    expect(await sumAfter(0, 0)).toBe(1);
    expect(await copies(async () => expect(await sumAfter(1, 1)).toBe(3))).toBe(false);
    await expect(sumAfter(8, 0)).rejects.toThrow('GATHER');
    expect(await sumAfter(4, 0)).toBe(7);
    model.resetState();
    expect(await sumAfter(2, 5)).toBe(3);
  });

  async function expectShortage(refusedBytes, call) {
    const { heap } = tf.backend().engine;
    const allocate = heap.allocate.bind(heap);
    const spy = vi
      .spyOn(heap, 'allocate')
      .mockImplementation((storage) => storage.bytes !== refusedBytes && allocate(storage));
    try {
      await expect(async () => call()).rejects.toThrow('out of memory');
    } finally {
      spy.mockRestore();
    }
  }

  test('leaves a variable as it was when memory runs out', async () => {
    const model = own(await loadOnArrays(withVariable));
    model.predict(arraysFor(0, 0));
    await expectShortage(4 * WIDTH, () => model.predict(arraysFor(5, 1)));
    expect(model.predict(arraysFor(1, 2)).data[0]).toBe(3);
  });

  test('leaves a variable as it was when an awaited call has no room for its weights', async () => {
    // Without GATHER, it has no check to wait for.
    const x = tensor([1, 1, 8]);
    const matrix = tensor([WIDTH, 8], 'float32', { data: new Float32Array(8 * WIDTH).fill(1 / 8) });
    const dense = op('FULLY_CONNECTED', [x, matrix, null], [row], [byte(0), byte(0), byte(1)]);
    const file = modelFile(
      { ops: ops.with(3, dense), inputs: [x, start], outputs: [sums] },
      zeroing,
    );
    const model = own(await loadOnArrays(file));
    const sumAfter = async (value, at) =>
      (await model.predictAsync([new Float32Array(8).fill(value), ints(0, at, 0)])).data[0];
    expect(await sumAfter(1, 0)).toBe(1);
    tf.backend().engine.scheduler.caches.drop();
    await expectShortage(4 * 8 * WIDTH, () => sumAfter(5, 1));
    expect(await sumAfter(2, 2)).toBe(3);
  });
});
