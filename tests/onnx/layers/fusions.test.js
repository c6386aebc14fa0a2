// The formulas are written as PyTorch's exporters write them, with shapes that change.
import * as lanes from 'onnxruntime-lanes';
import { describe, expect, test } from 'vitest';
import { expectSameAsOrt, feedsFor } from '../agreement.js';
import { decoderGraph } from '../decoders/graphs.js';
import { onLanes, promptOf } from '../decoders/steps.js';
import { float, longs, onnxFile, tensor } from '../files.js';
import { choices } from './support.js';

const { floats } = choices(0);
const [BATCH, TOKENS, HEADS, DEPTH] = [2, 11, 3, 8];
const WIDTH = HEADS * DEPTH;
const LOWEST = -3.4028234663852886e38;

/**
 * The graph that `formula` writes with `op(name, ...inputs, attributes?)`. An input is a name, or a
 * number or a tensor, which becomes a `Constant`.
 */
function graphOf(formula, opset) {
  const nodes = [];
  function op(name, ...rest) {
    const last = rest.at(-1);
    const attributes = typeof last === 'object' && !last.data ? rest.pop() : {};
    const inputs = rest.map((input) => {
      if (typeof input === 'string') return input;
      return op('Constant', { value: input.data ? input : tensor('float32', [], [input]) });
    });
    return nodes[nodes.push([name, inputs, `t${nodes.length}`, attributes]) - 1][2];
  }
  const result = formula(op);
  return { nodes, outputs: { [result]: {} }, opset };
}

/** The outputs and the jobs of a second run, which has no work on constants. */
async function profiled(graph, feeds) {
  const session = await lanes.InferenceSession.create(onnxFile({ inputs: feeds, ...graph }));
  const run = async () =>
    Object.values(await session.run(feedsFor(lanes, feeds))).map(({ data }) => data);
  await run();
  return lanes.profile(run).finally(() => session.release());
}

/** Expects ONNX Runtime's results, and gives the jobs that made them. */
async function jobsOf(formula, opset, feeds) {
  const dynamic = ({ type, dims }) => ({ type, dims: dims.map((length) => `n${length}`) });
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, x]) => [name, dynamic(x)]));
  const graph = { ...graphOf(formula, opset), inputs };
  await expectSameAsOrt(graph, feeds);
  return (await profiled(graph, feeds)).jobs;
}

const kindsOf = async (...given) => (await jobsOf(...given)).map(({ kind }) => kind);
const x = floats(BATCH, TOKENS, WIDTH);

describe('norms', () => {
  const [scale, shift] = [floats(WIDTH), floats(WIDTH)];
  const mean = (op, opset, y) =>
    opset < 18 ? op('ReduceMean', y, { axes: [-1] }) : op('ReduceMean', y, longs(-1));

  test.each([11, 14, 18])('layer norm, spelt out at opset %i', async (opset) => {
    const formula = (op) => {
      const centred = op('Sub', 'x', mean(op, opset, 'x'));
      const variance = mean(op, opset, op('Pow', op('Cast', centred, { to: 1 }), 2));
      const normed = op('Div', centred, op('Sqrt', op('Add', variance, 1e-12)));
      return op('Add', op('Mul', normed, scale), shift);
    };
    expect(await kindsOf(formula, opset, { x })).toEqual(['layer norm']);
  });

  test.each([
    ['Div', (op, root) => op('Div', 1, root)],
    ['Reciprocal', (op, root) => op('Reciprocal', root)],
  ])('RMS norm by %s', async (_, inverse) => {
    const formula = (op) => {
      const root = op('Sqrt', op('Add', mean(op, 18, op('Pow', 'x', 2)), 1e-6));
      return op('Mul', scale, op('Cast', op('Mul', 'x', inverse(op, root)), { to: 1 }));
    };
    expect(await kindsOf(formula, 18, { x })).toEqual(['layer norm']);
  });

  test('the skip and the bias of a norm go into the product before it', async () => {
    const formula = (op) => {
      const product = op('MatMul', 'x', floats(WIDTH, WIDTH));
      return op('com.microsoft.SkipLayerNormalization', product, 'x', scale, shift, floats(WIDTH));
    };
    expect(await kindsOf(formula, 21, { x })).toEqual(['matrix product', 'layer norm']);
  });
});

test('the residual of a single row goes into a product that has a scale and a shift', async () => {
  const formula = (op) => {
    const scaled = op('Mul', op('MatMul', 'x', floats(WIDTH, WIDTH)), floats(WIDTH));
    return op('Add', op('Add', scaled, floats(WIDTH)), 'x');
  };
  expect(await kindsOf(formula, 21, { x: floats(1, 1, WIDTH) })).toEqual(['matrix product']);
});

describe('GELU', () => {
  const erf = (op) => op('Add', op('Erf', op('Div', 'x', Math.SQRT2)), 1);
  const tanh = (op, cube) => {
    const sum = op('Add', 'x', op('Mul', cube, 0.044715));
    return op('Add', op('Tanh', op('Mul', sum, Math.sqrt(2 / Math.PI))), 1);
  };

  test.each([
    ['GeluByErf', (op) => op('Mul', op('Mul', 'x', erf(op)), 0.5)],
    ['GeluByErf', (op) => op('Mul', 'x', op('Mul', 0.5, erf(op)))],
    ['GeluByTanh', (op) => op('Mul', op('Mul', 'x', 0.5), tanh(op, op('Pow', 'x', 3)))],
    [
      'GeluByTanh',
      (op) => op('Mul', 0.5, op('Mul', 'x', tanh(op, op('Mul', 'x', op('Mul', 'x', 'x'))))),
    ],
  ])('%s, form %#', async (ops, formula) => {
    expect(await jobsOf(formula, 14, { x })).toMatchObject([{ attributes: { ops } }]);
  });
});

describe('attention', () => {
  const hiding = (value, rows = 1) => {
    const length = BATCH * rows * TOKENS;
    const elements = Array.from({ length }, (_, i) => (i % 4 === 3 ? value : 0));
    return tensor('float32', [BATCH, 1, rows, TOKENS], elements);
  };
  const [q, k, v] = [0, 1, 2].map(() => floats(BATCH, TOKENS, WIDTH));
  const heads = (op, y, perm = [0, 2, 1, 3]) =>
    op('Transpose', op('Reshape', y, longs(0, 0, -1, DEPTH)), { perm });
  const keys = (op) => heads(op, 'k', [0, 2, 3, 1]);
  const joined = (op, y) =>
    op('Reshape', op('Transpose', y, { perm: [0, 2, 1, 3] }), longs(0, 0, -1));
  const weighed = (op, scores, guard = (weights) => weights) =>
    joined(op, op('MatMul', guard(op('Softmax', scores, { axis: 3 })), heads(op, 'v')));

  /** `scaled_dot_product_attention`, which takes its scale from a shape, and half of it on each side. */
  function sdpa(op, guard) {
    const queries = heads(op, 'q');
    const depth = op('Cast', op('Slice', op('Shape', queries), longs(-1), longs(2 ** 40)), {
      to: 1,
    });
    const scale = op('Cast', op('Div', tensor('float32', [1], [1]), op('Sqrt', depth)), { to: 1 });
    const halves = [queries, keys(op)].map((y) => op('Mul', y, op('Sqrt', scale)));
    return weighed(op, op('Add', op('MatMul', ...halves), 'mask'), guard);
  }
  const guardedSdpa = (op) =>
    sdpa(op, (weights) => op('Where', op('IsNaN', weights), tensor('float32', [1], [0]), weights));

  test.each([
    [
      "BERT's",
      11,
      hiding(-10000),
      (op) =>
        weighed(
          op,
          op('Add', op('Div', op('MatMul', heads(op, 'q'), keys(op)), Math.sqrt(DEPTH)), 'mask'),
        ),
    ],
    [
      "DistilBERT's",
      13,
      tensor('bool', [BATCH, 1, 1, TOKENS], hiding(1).data),
      (op) => {
        const scores = op('MatMul', op('Div', heads(op, 'q'), Math.sqrt(DEPTH)), keys(op));
        return weighed(op, op('Where', op('Expand', 'mask', op('Shape', scores)), LOWEST, scores));
      },
    ],
    [
      "Whisper's, on 3 axes",
      14,
      hiding(LOWEST, TOKENS),
      (op) => {
        const flat = (y) => op('Reshape', y, longs(BATCH * HEADS, TOKENS, -1));
        const apart = (y) => op('Reshape', y, longs(BATCH, HEADS, TOKENS, -1));
        const turned = op('Transpose', flat(heads(op, 'k')), { perm: [0, 2, 1] });
        const scores = op('MatMul', flat(heads(op, op('Mul', 'q', 0.125))), turned);
        const weights = op('Softmax', flat(op('Add', apart(scores), 'mask')), { axis: -1 });
        return joined(op, apart(op('MatMul', flat(apart(weights)), flat(heads(op, 'v')))));
      },
    ],
    ['SDPA', 14, hiding(LOWEST, TOKENS), (op) => sdpa(op)],
    ['SDPA with its guard', 21, hiding(-Infinity, TOKENS), guardedSdpa],
  ])('%s is one job', async (_, opset, mask, formula) => {
    expect(await kindsOf(formula, opset, { q, k, v, mask })).toEqual(['attention']);
  });

  test.each([-Infinity, Infinity, NaN])(
    'the guard zeroes a row whose scores are %d',
    async (value) => {
      const mask = hiding(0, TOKENS);
      mask.data.fill(value, 2 * TOKENS, 3 * TOKENS);
      const graph = graphOf(guardedSdpa, 21);
      const feeds = { q, k, v: tensor('float32', v.dims, v.data.with(1, Infinity)), mask };
      const { result, jobs } = await profiled(graph, feeds);
      expect(jobs).toMatchObject([{ kind: 'attention' }]);
      const [data] = result;
      // Zero times the infinite value is NaN, as it is apart.
      expect([...data.subarray(2 * WIDTH, 3 * WIDTH)].map(Math.abs)).toEqual(
        Array(WIDTH).fill(0).with(1, NaN),
      );
      expect(data.subarray(0, WIDTH).filter(Number.isFinite)).toHaveLength(WIDTH - 1);
    },
  );

  test('a guard that does not give zeros stays apart', async () => {
    const formula = (op) => sdpa(op, (weights) => op('Where', op('IsNaN', weights), 1, weights));
    expect(await kindsOf(formula, 21, { q, k, v, mask: hiding(0) })).not.toContain('attention');
  });

  const grouped = { k: floats(BATCH, TOKENS, DEPTH), v: floats(BATCH, TOKENS, DEPTH) };

  test.each([
    [
      'Attention',
      grouped,
      { q_num_heads: HEADS, kv_num_heads: 1, is_causal: 1, softcap: float(2) },
    ],
    ['com.microsoft.MultiHeadAttention', { k, v }, { num_heads: HEADS, unidirectional: 1 }],
  ])('%s is one job', async (name, feeds, attributes) => {
    const formula = (op) => op(name, 'q', 'k', 'v', attributes);
    expect(await kindsOf(formula, 23, { q, ...feeds })).toEqual(['attention']);
  });

  test.each([1, TOKENS])('GroupQueryAttention of %i queries takes the kernel', async (queries) => {
    const [past, total] = [floats(1, 1, 9, DEPTH), 9 + queries];
    const lengths = [total - 1, total].map((length) => tensor('int32', [1], [length]));
    const formula = (op) =>
      op('com.microsoft.GroupQueryAttention', 'qkv', '', '', past, past, ...lengths, {
        num_heads: HEADS,
        kv_num_heads: 1,
        local_window_size: 4,
      });
    const graph = graphOf(formula, 21);
    const { jobs } = await profiled(graph, { qkv: floats(1, queries, WIDTH + 2 * DEPTH) });
    expect(jobs.map(({ kind }) => kind)).toContain('attention');
  });

  test.each([0, NaN])(
    'one query writes its guarded weights, under a mask with %d',
    async (value) => {
      let guarded;
      const graph = graphOf(
        (op) =>
          sdpa(
            op,
            (weights) =>
              (guarded = op('Where', op('IsNaN', weights), tensor('float32', [1], [0]), weights)),
          ),
        21,
      );
      graph.outputs[guarded] = {};
      const mask = hiding(-Infinity);
      mask.data.fill(-Infinity, TOKENS).fill(value, TOKENS, TOKENS + 1);
      const feeds = { q: floats(BATCH, 1, WIDTH), k, v, mask };
      const { result, jobs } = await profiled(graph, feeds);
      expect(jobs).toMatchObject([{ kind: 'attention' }]);
      const head = Array(TOKENS)
        .fill(0)
        .with(0, Number(value === 0));
      expect([...result[1].subarray(HEADS * TOKENS)]).toEqual(Array(HEADS).fill(head).flat());
      if (value === 0) await expectSameAsOrt(graph, feeds);
    },
  );
});

test.each([0, 1])(
  'RotaryEmbedding is a check and one job, with interleaved %i',
  async (interleaved) => {
    const ids = tensor(
      'int64',
      [BATCH, TOKENS],
      Array.from({ length: BATCH * TOKENS }, (_, i) => (7 * i) % 20),
    );
    const attributes = { num_heads: HEADS, rotary_embedding_dim: 4, interleaved };
    const formula = (op) =>
      op('RotaryEmbedding', 'x', floats(20, 2), floats(20, 2), 'ids', attributes);
    expect(await kindsOf(formula, 23, { x, ids })).toEqual(['RotaryEmbedding', 'rotate pairs']);
  },
);

test.each([
  ['plain', 17],
  ['fused', 14],
])("a token in a %s decoder's layer takes at most %i jobs", async (form, most) => {
  const kindsWith = (layers) =>
    onLanes(decoderGraph({ form, layers }), async (start) => {
      const last = (await (await start.add([promptOf(9)])).decode(2)).at(-1);
      const { jobs } = await lanes.profile(() => last.add(last.best));
      return jobs.map(({ kind }) => kind);
    });
  const [fewer, more] = [await kindsWith(2), await kindsWith(3)];
  const added = (name) =>
    [more, fewer]
      .map((kinds) => kinds.filter((kind) => kind === name).length)
      .reduce((a, b) => a - b);
  expect(more.length - fewer.length).toBeLessThanOrEqual(most);
  expect(['attention', 'rotate pairs', 'layer norm'].map(added)).toEqual([1, 2, 2]);
});

test("a recurrent layer's jobs do not grow with its sequence", async () => {
  const formula = (op) => op('GRU', 'x', floats(1, 12, 3), floats(1, 12, 4), { hidden_size: 4 });
  const kinds = await kindsOf(formula, 21, { x: floats(200, 1, 3) });
  expect(kinds).toEqual(['matrix product', 'GRU']);
});
