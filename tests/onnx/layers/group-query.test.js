import { expect, test } from 'vitest';
import { expectOp, expectSameAsOrt, runGraph } from '../agreement.js';
import { float, longs, tensor } from '../files.js';
import { choices, rounds } from './support.js';

const int32s = (...values) => tensor('int32', [values.length], values);
const OP = 'com.microsoft.GroupQueryAttention';
const HEADS = { num_heads: 2, kv_num_heads: 1 };
const { floats } = choices(0);

test.each([
  ['a prompt', 2, 10, 0],
  ['a token after sequences of different lengths', 3, 1, 11],
  ['a second prompt', 1, 4, 7],
])('GroupQueryAttention of %s', (_, batch, queries, past) =>
  rounds(12, ({ integer, oneOf, maybe, floats, integers }) => {
    const groups = integer(1, 2);
    const [heads, total, rotates] = [groups * integer(1, 3), past + queries, oneOf(0, 1)];
    const [pairs, isPacked] = [oneOf(8, 16), oneOf(true, false)];
    const lasts = Array.from({ length: batch }, (_, i) =>
      i > 0 && past ? integer(1, past) : total - 1,
    );
    const operand = (count) => floats(batch, queries, count * 32);
    const inputs = [
      ...(isPacked
        ? [operand(heads + 2 * groups), null, null]
        : [heads, groups, groups].map(operand)),
      ...[0, 1].map(() => floats(batch, groups, past, 32)),
      ...[int32s(...lasts), tensor('int32', [], [total])],
      ...[0, 1].map(() => (rotates ? floats(20, pairs) : null)),
      rotates && past ? maybe(() => integers('int64', [batch, queries], 0, 19)) : null,
      maybe(() => floats(oneOf(1, batch), oneOf(1, heads), queries, total)),
      oneOf(null, null, floats(heads)),
    ];
    const attributes = {
      num_heads: heads,
      kv_num_heads: groups,
      do_rotary: rotates,
      rotary_interleaved: oneOf(0, 1),
      local_window_size: oneOf(-1, 3),
      softcap: float(oneOf(0, 1.5)),
      smooth_softmax: oneOf(undefined, undefined, 1),
    };
    return expectOp(OP, inputs, attributes, {
      outputs: 3,
      constant: [6],
    });
  }),
);

test.each([
  [5, 4, /seqlens_k holds 5, which is not in \[0, 3\]/],
  [3, 9, /a total length of 9 does not suit 3 past positions and 1 new ones/],
])('GroupQueryAttention refuses a last position of %i in %i', async (last, total, message) => {
  const inputs = ['x', 'x', 'x', 'past', 'past', 'lasts', 'total'];
  const nodes = [[OP, inputs, 'y', { num_heads: 1, kv_num_heads: 1 }]];
  const feeds = {
    x: floats(1, 1, 8),
    past: floats(1, 1, 3, 8),
    lasts: int32s(last),
    total: int32s(total),
  };
  await expect(runGraph({ nodes, outputs: { y: {} } }, feeds)).rejects.toThrow(message);
});

/** One sequence of `queries` new positions, which end at `total`, and a cache with `room`. */
const operands = (queries, total, room, added = queries) => [
  ...[floats(1, queries, 32), floats(1, added, 16), floats(1, added, 16)],
  ...[floats(1, 1, room, 16), floats(1, 1, room, 16), int32s(total - 1), int32s(total)],
];
const angles = [floats(12, 8), floats(12, 8)];

test.each([
  ['a cache with room to spare', operands(1, 5, 9), {}, 3],
  ['a prompt into such a cache', operands(4, 4, 9), {}, 3],
  ['the cache of another layer', [...operands(1, 5, 5, 0), ...angles], { do_rotary: 1 }, 3],
  [
    'a prompt with its positions',
    [...operands(3, 3, 0), ...angles, tensor('int64', [1, 3], [4, 5, 6])],
    { do_rotary: 1 },
    3,
  ],
  ['no causal mask', operands(4, 4, 0), { causal: 0 }, 3],
  [
    'its scores',
    [...operands(1, 5, 4), null, null, null, floats(1, 2, 1, 5)],
    { qk_output: 1, softcap: float(0.5) },
    4,
  ],
  ['the scores of a prompt', operands(3, 7, 4), { qk_output: 1, softcap: float(0.5) }, 4],
  ['its weights', operands(3, 7, 4), { qk_output: 2 }, 4],
])('%s', (_, inputs, attributes, outputs) =>
  expectOp(OP, inputs, { ...HEADS, ...attributes }, { outputs }),
);

test('a prompt that is padded on the right', () => {
  const nodes = [
    [
      OP,
      ['q', 'k', 'v', '', '', 'lasts', 'total', 'cos', 'sin'],
      ['y', 'keys', 'values'],
      { ...HEADS, do_rotary: 1 },
    ],
    // What the padding itself gives is not defined.
    ['Slice', ['y', 'zero', 'three', 'one'], 'real'],
  ];
  const constants = {
    cos: angles[0],
    sin: angles[1],
    total: int32s(5),
    zero: longs(0),
    one: longs(1),
    three: longs(3),
  };
  const feeds = {
    q: floats(2, 5, 32),
    k: floats(2, 5, 16),
    v: floats(2, 5, 16),
    lasts: int32s(2, 4),
  };
  return expectSameAsOrt({ nodes, constants, outputs: { real: {}, values: {} } }, feeds);
});

// transformers.js takes its first token from the last query, even if that is padding.
test.each([{ local_window_size: -1 }, {}, { softcap: float(5) }, { smooth_softmax: 1 }])(
  'the queries that are padding, with %o',
  (attributes) => {
    const inputs = [floats(2, 7, 32), floats(2, 7, 16), floats(2, 7, 16), null, null];
    return expectOp(
      OP,
      [...inputs, int32s(2, 6), int32s(7)],
      { ...HEADS, local_window_size: 2, ...attributes },
      { outputs: 3 },
    );
  },
);

// onnxruntime-web lacks these inputs.
test('the norms of queries and keys are RMS norms of each head', async () => {
  const epsilon = float(0.1);
  const normed = (name) => [
    ['Reshape', [name, 'apart'], `${name}1`],
    ['RMSNormalization', [`${name}1`, `${name}Scale`], `${name}2`, { epsilon }],
    ['Reshape', [`${name}2`, 'joined'], `${name}Normed`],
  ];
  const rest = ['v', '', '', 'lasts', 'total'];
  const nodes = [
    ...[...'qk'].flatMap(normed),
    [OP, ['qNormed', 'kNormed', ...rest], 'outside', HEADS],
    [
      OP,
      ['q', 'k', ...rest, ...Array(7).fill(''), 'qScale', 'kScale'],
      'inside',
      { ...HEADS, qk_norm_epsilon: epsilon },
    ],
  ];
  const constants = {
    apart: longs(0, 0, -1, 16),
    joined: longs(0, 0, -1),
    lasts: int32s(2),
    total: int32s(3),
    qScale: floats(16),
    kScale: floats(16),
  };
  const feeds = { q: floats(1, 3, 32), k: floats(1, 3, 16), v: floats(1, 3, 16) };
  const graph = { nodes, constants, outputs: { inside: {}, outside: {} }, opset: 23 };
  const [{ inside, outside }] = await runGraph(graph, feeds);
  expect(inside).toEqual(outside);
});
