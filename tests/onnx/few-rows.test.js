// Products of a token's few rows, which read their weights as streams.
import * as lanes from 'onnxruntime-lanes';
import { expect, test } from 'vitest';
import { expectValues } from '../support/backend.js';
import { longs, tensor } from './files.js';
import { floats } from './quantized-data.js';
import { withSession } from './sessions.js';

const firstRows = ({ dims: [, length], data }, rows) =>
  tensor('float32', [rows, length], data.subarray(0, rows * length));

/** Gives the output `y`, and the route of the job that made it. */
async function routed(run, feeds) {
  const { result, jobs } = await lanes.profile(() => run(feeds));
  return { values: [...result.y.data], route: jobs.findLast(({ route }) => route).route };
}

test.each([
  [70, 48],
  [33, 203],
  [900, 300],
  [4200, 61],
])(
  'one row of %i by %i packed columns has the bits that it has beside another',
  (depth, columns) => {
    const graph = {
      nodes: [
        ['MatMul', ['x', 'w'], 'sums'],
        ['Add', ['sums', 'bias'], 'biased'],
        ['Add', ['biased', 'residual'], 'y'],
      ],
      constants: { w: floats(depth, columns), bias: floats(columns) },
      inputs: {
        x: { type: 'float32', dims: ['rows', depth] },
        residual: { type: 'float32', dims: ['rows', columns] },
      },
      outputs: { y: {} },
    };
    const [x, residual] = [floats(2, depth), floats(2, columns)];
    return withSession(graph, async (run) => {
      const two = await routed(run, { x, residual });
      const one = await routed(run, { x: firstRows(x, 1), residual: firstRows(residual, 1) });
      expect(one).toEqual({ route: 'GEMM', values: two.values.slice(0, columns) });
    });
  },
);

test('up to eight rows are multiplied by a tied table without packing it', () => {
  const [words, depth] = [1003, 70];
  const [table, bias] = [floats(words, depth), floats(words)];
  const graph = {
    nodes: [
      ['Gather', ['table', 'ids'], 'x'],
      ['Transpose', ['table'], 'columns'],
      ['MatMul', ['x', 'columns'], 'logits'],
      ['Add', ['logits', 'bias'], 'y'],
    ],
    constants: { table, bias },
    inputs: { ids: { type: 'int64', dims: ['rows'] } },
    outputs: { y: {} },
  };
  const rowOf = (word) => table.data.subarray(word * depth, (word + 1) * depth);
  const logitsOf = (id) =>
    Array.from(bias.data, (start, word) =>
      rowOf(word).reduce((sum, weight, k) => sum + weight * table.data[id * depth + k], start),
    );
  return withSession(graph, async (run) => {
    for (const rows of [1, 2, 3, 5, 8, 9]) {
      const ids = Array.from({ length: rows }, (_, row) => 111 * row);
      const { values, route } = await routed(run, { ids: longs(...ids) });
      expect(route).toBe(rows <= 8 ? 'dot products' : 'GEMM');
      expectValues(values, ids.flatMap(logitsOf), { absolute: 2e-5 });
    }
  });
});
