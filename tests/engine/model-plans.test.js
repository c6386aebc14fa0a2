// Model files on the engine's tracer, plans and store of weights.
import { compile, whyNotReplayed } from 'tfjs-backend-lanes';
import { loadTFLiteModel } from 'tfjs-backend-lanes/tflite';
import { describe, expect, test } from 'vitest';
import { expectValues, tf } from '../support/backend.js';
import { checkingForLeaks, expectReplayed } from '../support/compiled.js';
import { heapBytes, packingsIn, watched } from '../support/plans.js';
import { randomTensor } from '../support/random.js';
import {
  byte,
  graphOf,
  ints,
  list,
  modelFile,
  op,
  reseed,
  scalar,
  tensor,
  weights,
} from '../tflite/files.js';

reseed(0);
const own = checkingForLeaks();

const SIDE = 256;
const MATRIX_BYTES = 4 * SIDE * SIDE;
const NONE = [byte(0)];

const loaded = async (...subgraphs) => own(await loadTFLiteModel(modelFile(...subgraphs)));
const rows = () => tensor([8, SIDE], 'float32', { signature: [-1, SIDE] });
const vector = (type = 'float32') => tensor([4], type, { signature: [-1] });
const dense = (x, matrix) => op('FULLY_CONNECTED', [x, matrix, null], [rows()], NONE);
const input = (length) => randomTensor([length, SIDE], length);
const read = (make) => tf.tidy(() => make().dataSync());

/** Layers whose weights are a constant's transpose, which has to be folded. */
function layers(count, x = rows()) {
  return Array.from({ length: count }, () => {
    const turned = op('TRANSPOSE', [weights([SIDE, SIDE]), list(1, 0)], [tensor([SIDE, SIDE])]);
    const layer = dense(x, turned.outputs[0]);
    [x] = layer.outputs;
    return [turned, layer];
  }).flat();
}

describe('the weights of a model', () => {
  test('are packed one at a time, and only that form stays', async () => {
    const { heap } = tf.backend().engine;
    const before = (heap.peakBytesInUse = heapBytes());
    await loaded(graphOf(...layers(8)));
    expect(heapBytes() - before).toBeLessThan(8.5 * MATRIX_BYTES);
    expect(heap.peakBytesInUse - before).toBeLessThan(10.5 * MATRIX_BYTES);
  });

  test('are neither folded nor packed again for more shapes than there are plans', async () => {
    const { result: model, ...loading } = await watched(() => loaded(graphOf(...layers(2))));
    expect(packingsIn(loading)).toHaveLength(2);
    const all = input(30);
    const want = read(() => model.predict(all));
    for (let length = 8; length < 30; length++) {
      const x = tf.slice(all, 0, length);
      x.dataSync();
      const { result, scheduled, replays } = await watched(() => read(() => model.predict(x)));
      expect([scheduled, replays]).toEqual([[], 1]);
      expectValues(result, want.subarray(0, length * SIDE));
    }
  });

  test('come from the file again when another form is wanted, or after a shortage', async () => {
    const model = await loaded(graphOf(...layers(1)));
    const all = input(8);
    const want = read(() => model.predict(all));
    const first = read(() => model.predict(tf.slice(all, 0, 1)));
    expectValues(first, want.subarray(0, SIDE), { absolute: 1e-4 });
    tf.backend().engine.scheduler.caches.drop();
    const again = await watched(() => read(() => model.predict(all)));
    expect(packingsIn(again)).toHaveLength(1);
    expectValues(again.result, want);
  });
});

describe('a compiled function that calls a model', () => {
  test('replays as one plan, fused across the call, on the weights that the model has', async () => {
    const model = await loaded(graphOf(...layers(2)));
    const fn = (x) => tf.relu(model.predict(tf.neg(model.predict(tf.neg(x)))));
    const compiled = own(compile(fn));
    const warming = await watched(() => [1, 2, 3].map(() => read(() => compiled(input(8)))));
    expect(packingsIn(warming)).toEqual([]);
    const x = randomTensor([8, SIDE], 1);
    const { result, names, scheduled, replays } = await watched(() => read(() => compiled(x)));
    expectReplayed(compiled);
    expect([scheduled, replays]).toEqual([[], 1]);
    expect(names.at(-1)).toBe('FULLY_CONNECTED+Relu');
    expectValues(
      result,
      read(() => fn(x)),
    );
  });

  test('passes on constants and inputs, and reports a bad index', async () => {
    const picks = tensor([1], 'int32');
    const gather = op('GATHER', [list(7, 8), picks], [tensor([1], 'int32')]);
    const negate = op('NEG', [list(1, 2)], [tensor([2], 'int32')]);
    const outputs = [...gather.outputs, ...negate.outputs, picks];
    outputs.forEach((output, i) => (output.name = `y${i}`));
    const model = await loaded({ ...graphOf(gather, negate), outputs });
    const compiled = own(compile((x) => tf.concat(Object.values(model.predict(x)))));
    const pick = (index) => compiled(tf.tensor([index], [1], 'int32')).arraySync();
    for (const index of [0, 1, 0, 1]) expect(pick(index)).toEqual([7 + index, -1, -2, index]);
    expectReplayed(compiled);
    expect(() => pick(2)).toThrow(/index value 2/);
  });

  test('throws once the model has been disposed of', async () => {
    const model = await loaded(graphOf(op('NEG', [vector()], [vector()])));
    const compiled = own(compile((x) => model.predict(x)));
    for (const n of [1, 2, 3]) expect(compiled(tf.tensor([n])).arraySync()).toEqual([-n]);
    expectReplayed(compiled);
    model.dispose();
    expect(() => compiled(tf.tensor([4]))).toThrow(/disposed of/);
  });

  test('runs as it is written if the model keeps state', async () => {
    const [handle, old, sum] = [tensor([], 'resource'), tensor([1]), tensor([1])];
    const open = op('VAR_HANDLE', [], [handle], ['', 'total']);
    const ops = [
      op('CALL_ONCE', [], [], [1]),
      open,
      op('READ_VARIABLE', [handle], [old]),
      op('ADD', [old, tensor([1])], [sum], NONE),
      op('ASSIGN_VARIABLE', [handle, sum], []),
    ];
    const zero = tensor([1], 'float32', { data: Float32Array.of(0) });
    const model = await loaded(
      { ...graphOf(...ops), outputs: [sum] },
      graphOf(open, op('ASSIGN_VARIABLE', [handle, zero], [])),
    );
    const add = own(compile((x) => model.predict(tf.neg(x))));
    const reset = own(compile(() => model.resetState()));
    for (let round = 0; round < 4; round++) {
      for (const total of [-1, -2, -3]) expect(add(tf.ones([1])).arraySync()).toEqual([total]);
      reset();
    }
    expect(whyNotReplayed(add)).toMatch(/keeps state/);
  });
});

describe('an op that needs data', () => {
  /** The negatives of the positive elements, each times the input's sum, as a row. */
  function picking() {
    const [x, isPositive, picked, scaled] = [vector(), vector('bool'), vector(), vector()];
    const [places, total, negated] = [tensor([4, 1], 'int64'), tensor([]), vector()];
    const rowShape = tensor([2], 'int32');
    return graphOf(
      op('CONCATENATION', [list(1), list(-1)], [rowShape], [0, byte(0)]),
      op('SUM', [x, list(0)], [total], [false]),
      op('NEG', [x], [negated]),
      op('GREATER', [x, scalar(0, 'float32')], [isPositive]),
      op('WHERE', [isPositive], [places]),
      op('GATHER_ND', [negated, places], [picked]),
      op('MUL', [picked, total], [scaled], NONE),
      op('RESHAPE', [scaled, rowShape], [tensor([1, 4], 'float32', { signature: [1, -1] })]),
    );
  }

  test('cuts a model into segments, of which each is replayed', async () => {
    const model = await loaded(picking());
    for (const values of [
      [1, -2, 3, 4],
      [-1, -1, -1, -1],
      [2, 2, -3, 5],
      [1, 2, 3],
      [0, 7, 0, 0],
    ]) {
      const x = tf.tensor(values);
      const total = values.reduce((sum, value) => sum + value);
      const want = values.filter((value) => value > 0).map((value) => -value * total);
      const { result, scheduled, replays } = await watched(() => model.predict(x));
      expect([result.shape, [...result.dataSync()]]).toEqual([[1, want.length], want]);
      // For no elements, the second segment is a constant.
      if (want.length === 0) continue;
      // A new plan reads the shape, which is folded in the first segment.
      const alone = scheduled.filter((name) => name !== 'CONCATENATION');
      expect([new Set(alone), replays]).toEqual([new Set(['WHERE']), 2]);
    }
  });

  test('keeps the order in which a variable is assigned and read, at any lengths', async () => {
    const row = () => tensor([1, SIDE]);
    const [x, long, shape, handle] = [row(), rows(), tensor([2], 'int32'), tensor([], 'resource')];
    const [reshaped, sum, latest, product, y] = Array.from({ length: 5 }, row);
    const ops = [
      op('RESHAPE', [x, shape], [reshaped]),
      op('VAR_HANDLE', [], [handle], ['', 'sum']),
      op('SUM', [long, list(0)], [sum], [true]),
      op('ASSIGN_VARIABLE', [handle, sum], []),
      op('READ_VARIABLE', [handle], [latest]),
      op('FULLY_CONNECTED', [reshaped, weights([SIDE, SIDE]), null], [product], NONE),
      op('ADD', [product, latest], [y], NONE),
    ];
    const model = await loaded({ ops, inputs: [x, long, shape], outputs: [y] });
    const inputsFor = (n) => [tf.zeros([1, SIDE]), tf.ones([n, SIDE]), tf.tensor(ints(1, SIDE))];
    const lengths = [1, 2, 3, 4];
    expect(lengths.map((n) => read(() => model.predict(inputsFor(n)))[0])).toEqual(lengths);
  });

  test('keeps a compiled function from being replayed', async () => {
    const model = await loaded(picking());
    const compiled = own(compile((x) => model.predict(x)));
    for (const n of [1, 2, 3, 4])
      expect(compiled(tf.tensor([n, 0])).arraySync()).toEqual([[-n * n]]);
    expect(whyNotReplayed(compiled)).toMatch(/depends on data/);
  });

  test('leaves weights that are folded before it and read after it in their packed form', async () => {
    const [x, shape, reshaped] = [rows(), tensor([2], 'int32'), rows()];
    const [turned, layer] = layers(1, reshaped);
    const model = await loaded({
      ...graphOf(turned, op('RESHAPE', [x, shape], [reshaped]), layer),
      inputs: [x, shape],
    });
    const inputs = [input(8), tf.tensor([8, SIDE], [2], 'int32')];
    const before = heapBytes();
    const want = tf.tidy(() =>
      tf.matMul(inputs[0], tf.tensor(turned.inputs[0].data, [SIDE, SIDE])).dataSync(),
    );
    expectValues(
      read(() => model.predict(inputs)),
      want,
      { absolute: 1e-4 },
    );
    expect(heapBytes() - before).toBeLessThan(1.5 * MATRIX_BYTES);
    expect(await watched(() => read(() => model.predict(inputs)))).toMatchObject({
      scheduled: [],
      replays: 1,
    });
  });

  test('runs its subgraphs from plans', async () => {
    const [x, largest] = [vector(), tensor([])];
    const model = await loaded(
      graphOf(op('WHILE', [vector()], [vector()], [1, 2])),
      graphOf(
        op('REDUCE_MAX', [x, list(0)], [largest], [false]),
        op('LESS', [largest, scalar(20, 'float32')], [tensor([], 'bool')]),
      ),
      graphOf(op('MUL', [vector(), scalar(2, 'float32')], [vector()], NONE)),
    );
    const start = tf.tensor([1, 3]);
    const { result, scheduled, replays } = await watched(() => model.predict(start).arraySync());
    expect(result).toEqual([8, 24]);
    expect([scheduled, replays]).toEqual([[], 4 + 3]);
  });
});
