// Weights stay small, and are held once.
import { loadTFLiteModel } from 'tfjs-backend-lanes/tflite-arrays';
import { expect, test } from 'vitest';
import { expectValues } from '../support/backend.js';
import { heapBytes } from './agreement.js';
import { byte, graphOf, modelFile, noise, op, reseed, tensor, weights } from './files.js';

reseed(0);

const SIDE = 512;
const square = [SIDE, SIDE];
const rows = (type, more) => tensor([1, SIDE], type, { signature: [-1, SIDE], ...more });
const dense = (matrix, type, grid) =>
  op('FULLY_CONNECTED', [rows(type, grid), matrix, null], [rows(type, grid)], [byte(0)]);
const grid = { scale: 0.02, zeroPoint: 128 };
const scales = tensor([SIDE, SIDE / 32], 'float16', {
  data: new Uint16Array((SIDE * SIDE) / 32).fill(0x2c00),
});
const nibbles = tensor(square, 'int4', {
  data: noise('uint8', [SIDE, SIDE / 2]),
  blocks: { size: 32, scales },
});
const plainNibbles = tensor(square, 'int4', { data: nibbles.data, scale: 0.005 });
const embedded = rows('float32');
const ids = tensor([1], 'int32', { signature: [-1] });
const bytes = weights(square, 'int8', { scale: 0.005 });
const halves = tensor(square, 'float16', {
  data: Uint16Array.from({ length: SIDE * SIDE }, (_, i) => 0x2000 + (i % 1021)),
});
const decoded = tensor(square);

test.each([
  ['float32', 4, dense(weights(square), 'float32')],
  ['float16', 4, op('DEQUANTIZE', [halves], [decoded]), dense(decoded, 'float32')],
  ['uint8', 1, dense(weights(square, 'uint8', { ...grid, scale: 0.0003 }), 'uint8', grid)],
  ['int8 with float data', 1, dense(bytes, 'float32')],
  ['int4 in blocks', 0.625, dense(nibbles, 'float32')],
  ['int4 with float data', 0.5, dense(plainNibbles, 'float32')],
  ['int4 with int8 data', 0.5, dense(plainNibbles, 'int8', { scale: 0.02 })],
  ['an int4 table', 0.625, op('EMBEDDING_LOOKUP', [ids, nibbles], [rows('float32')])],
  [
    'a tied int4 table',
    0.625,
    op('EMBEDDING_LOOKUP', [ids, nibbles], [embedded]),
    op('FULLY_CONNECTED', [embedded, nibbles, null], [rows('float32')], [byte(0)]),
  ],
  ['an int8 table', 1, op('EMBEDDING_LOOKUP', [ids, bytes], [rows('float32')])],
])('%s takes %d bytes a weight, once for all batches', async (_name, perWeight, ...ops) => {
  const before = heapBytes();
  const model = await loadTFLiteModel(modelFile(graphOf(...ops)));
  const [{ type, shape }] = model.inputs;
  const inner = shape.slice(1);
  const all = noise(type, [7, ...inner]).map((x) => (type === 'int32' ? Math.abs(x) : x));
  const first = (count) =>
    model.predict({ data: all.subarray(0, (all.length / 7) * count), shape: [count, ...inner] })
      .data;
  const want = first(7);
  for (const count of [2, 3, 4, 5, 6, 2]) {
    expectValues(first(count), want.subarray(0, count * SIDE), { absolute: 1e-4 });
    expect(heapBytes() - before).toBeLessThan(
      (perWeight + Math.min(perWeight / 2, 0.5)) * SIDE * SIDE,
    );
  }
  model.dispose();
  expect(heapBytes()).toBe(before);
});
