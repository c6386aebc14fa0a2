// Small Llama decoders with seeded weights, node for node as their exporters write them.
import { fixedDraws } from '../draws.js';
import { float, longs, tensor } from '../files.js';

const DEFAULTS = {
  /** `plain` is PyTorch's export, and `fused` that of ONNX Runtime's model builder. */
  form: 'plain',
  /** `float`, `q8` or `q4`. The two others are the float ones, rounded. */
  weights: 'float',
  /** The table of tokens also makes the logits. */
  isTied: false,
  layers: 3,
  heads: 4,
  groups: 2,
  headSize: 32,
  inner: 160,
  vocabulary: 200,
  positions: 256,
};
const BLOCK = 32;
const EPSILON = 1e-5;

const scalar = (type, value) => tensor(type, [], [value]);
const largestOf = (values) => values.reduce((most, x) => Math.max(most, Math.abs(x)), 0);

/** Ops take names or tensors, which become constants, and give their output's name. */
class Builder {
  nodes = [];
  constants = {};
  #count = 0;

  nameOf(operand) {
    if (typeof operand === 'string') return operand;
    const name = `c${this.#count++}`;
    this.constants[name] = operand;
    return name;
  }

  /** @param outputs Their names. Null stands for a new one. */
  many(op, inputs, outputs, attributes) {
    const names = outputs.map((name) => name ?? `t${this.#count++}`);
    this.nodes.push([op, inputs.map((input) => this.nameOf(input)), names, attributes]);
    return names;
  }

  op = (op, inputs, attributes, output = null) => this.many(op, inputs, [output], attributes)[0];

  length = (x, axis) => this.op('Gather', [this.op('Shape', [x]), scalar('int64', axis)]);

  /** Of numbers, and of scalars by name. */
  shape(...lengths) {
    const vectorOf = (n) =>
      typeof n === 'string' ? this.op('Unsqueeze', [n, longs(0)]) : longs(n);
    return this.op('Concat', lengths.map(vectorOf), { axis: 0 });
  }
}

function bytesOf({ dims, data }) {
  const scale = largestOf(data) / 127;
  const rounded = data.map((x) => Math.round(x / scale));
  return [tensor('int8', dims, rounded), scalar('float32', scale), scalar('int8', 0)];
}

/** Each column in blocks, two weights to a byte, and a scale for each block. */
function nibblesOf({ dims: [depth, columns], data }) {
  const [packed, scales] = [[], []];
  for (let column = 0; column < columns; column++) {
    for (let start = 0; start < depth; start += BLOCK) {
      const block = Array.from({ length: BLOCK }, (_, i) => data[(start + i) * columns + column]);
      const scale = largestOf(block) / 7;
      const nibbles = block.map((x) => 8 + Math.round(x / scale));
      for (let i = 0; i < BLOCK; i += 2) packed.push(nibbles[i] | (nibbles[i + 1] << 4));
      scales.push(scale);
    }
  }
  const blocks = [columns, depth / BLOCK];
  return [tensor('uint8', [...blocks, BLOCK / 2], packed), tensor('float32', blocks, scales)];
}

/** Gives `x` times each matrix. */
function products(b, { weights, form }, x, ...matrices) {
  const { op } = b;
  if (weights === 'float') return matrices.map((matrix) => op('MatMul', [x, matrix]));
  if (weights === 'q4') {
    const settings = { bits: 4, block_size: BLOCK, accuracy_level: form === 'fused' ? 4 : 0 };
    return matrices.map((matrix) => {
      const [K, N] = matrix.dims;
      return op('com.microsoft.MatMulNBits', [x, ...nibblesOf(matrix)], { K, N, ...settings });
    });
  }
  const [bytes, step, zero] = b.many('DynamicQuantizeLinear', [x], [null, null, null]);
  return matrices.map(bytesOf).map(([matrix, scale, matrixZero]) => {
    const sums = op('Cast', [op('MatMulInteger', [bytes, matrix, zero, matrixZero])], { to: 1 });
    return op('Mul', [sums, op('Mul', [step, scale])]);
  });
}

const frequenciesOf = ({ headSize }) =>
  Array.from({ length: headSize / 2 }, (_, i) => 10000 ** ((-2 * i) / headSize));

/** Whether each query may see each key: [batch, 1, queries, keys]. */
function plainMask(b, embedded) {
  const { op } = b;
  const range = (start, end) => op('Range', [start, end, scalar('int64', 1)]);
  const [past, batch] = [b.length('past_key_values.0.key', 2), b.length(embedded, 0)];
  const total = op('Add', [past, b.length(embedded, 1)]);
  const isReal = op('Cast', ['attention_mask'], { to: 9 });
  const queries = op('Unsqueeze', [range(past, total), longs(0, 1, 3)]);
  const keys = op('Unsqueeze', [range(scalar('int64', 0), total), longs(0, 1, 2)]);
  const rows = op('Unsqueeze', [range(scalar('int64', 0), batch), longs(1, 2, 3)]);
  const places = op('Add', [keys, op('Mul', [rows, b.length(isReal, 1)])]);
  const picked = op('Gather', [op('Flatten', [isReal], { axis: 2 }), places]);
  const isKey = op('Reshape', [picked, op('Shape', [places])]);
  const both = op('And', [op('LessOrEqual', [keys, queries]), isKey]);
  return op('Expand', [both, b.shape(batch, 1, b.length(embedded, 1), total)]);
}

function plainForm(b, settings, embedded) {
  const { op } = b;
  const { heads, groups, headSize } = settings;
  const frequencies = tensor('float32', [1, headSize / 2, 1], frequenciesOf(settings));
  const spread = op('Expand', [frequencies, b.shape(b.length('position_ids', 0), 1, 1)]);
  const positions = op('Cast', [op('Unsqueeze', ['position_ids', longs(1)])], { to: 1 });
  const half = op('Transpose', [op('MatMul', [spread, positions])], { perm: [0, 2, 1] });
  const angles = op('Concat', [half, half], { axis: -1 });
  const [cos, sin] = ['Cos', 'Sin'].map((f) => op('Unsqueeze', [op(f, [angles]), longs(1)]));
  const mask = plainMask(b, embedded);
  const slice = (x, start, end) => op('Slice', [x, longs(start), end, longs(3), longs(1)]);

  function rotated(x) {
    const second = op('Neg', [slice(x, headSize / 2, longs(2n ** 63n - 1n))]);
    const turned = op('Concat', [second, slice(x, 0, longs(headSize / 2))], { axis: -1 });
    return op('Add', [op('Mul', [x, cos]), op('Mul', [turned, sin])]);
  }

  function appended(layer, part, x) {
    const name = `${layer}.${part}`;
    const all = op('Concat', [`past_key_values.${name}`, x], { axis: -2 }, `present.${name}`);
    if (heads === groups) return all;
    const [batch, length] = [0, 2].map((axis) => b.length(all, axis));
    const apart = b.shape(batch, groups, heads / groups, length, headSize);
    const copies = op('Expand', [op('Unsqueeze', [all, longs(2)]), apart]);
    return op('Reshape', [copies, b.shape(batch, heads, length, headSize)]);
  }

  return {
    inputs: { position_ids: { type: 'int64', dims: ['batch_size', 'sequence_length'] } },
    norm(x, residual, scale) {
      const sum = residual ? op('Add', [residual, x]) : x;
      const mean = op('ReduceMean', [op('Pow', [sum, scalar('float32', 2)]), longs(-1)]);
      const root = op('Sqrt', [op('Add', [mean, scalar('float32', EPSILON)])]);
      return [op('Mul', [scale, op('Mul', [sum, op('Div', [scalar('float32', 1), root])])]), sum];
    },
    attend(layer, x, matrices) {
      const [batch, length] = [0, 1].map((axis) => b.length(x, axis));
      const apart = b.shape(batch, length, -1, headSize);
      const [q, k, v] = products(b, settings, x, ...matrices).map((y) =>
        op('Transpose', [op('Reshape', [y, apart])], { perm: [0, 2, 1, 3] }),
      );
      const [keys, values] = [appended(layer, 'key', rotated(k)), appended(layer, 'value', v)];
      const scaled = (y) => op('Mul', [y, scalar('float32', headSize ** -0.25)]);
      const across = op('Transpose', [keys], { perm: [0, 1, 3, 2] });
      const scores = op('MatMul', [scaled(rotated(q)), scaled(across)]);
      const [zero, never] = [0, -Infinity].map((value) => tensor('float32', [1], [value]));
      const bias = op('Where', [slice(mask, 0, b.shape(b.length(keys, 2))), zero, never]);
      const shares = op('Softmax', [op('Add', [scores, bias])], { axis: -1 });
      const mixed = op('MatMul', [op('Where', [op('IsNaN', [shares]), zero, shares]), values]);
      const joined = b.shape(batch, length, -1);
      return op('Reshape', [op('Transpose', [mixed], { perm: [0, 2, 1, 3] }), joined]);
    },
  };
}

function sideBySide(matrices) {
  const rowOf = (i) =>
    matrices.flatMap(({ dims: [, n], data }) => [...data.subarray(i * n, (i + 1) * n)]);
  const rows = Array.from({ length: matrices[0].dims[0] }, (_, i) => rowOf(i));
  return tensor('float32', [rows.length, rows[0].length], rows.flat());
}

function fusedForm(b, settings) {
  const { op } = b;
  const { heads, groups, headSize, positions } = settings;
  const counts = op('ReduceSum', ['attention_mask', longs(1)], { keepdims: 0 });
  const lasts = op('Cast', [op('Sub', [counts, longs(1)])], { to: 6 });
  const total = op('Cast', [b.length('attention_mask', 1)], { to: 6 });
  const frequencies = frequenciesOf(settings);
  const angles = Array.from({ length: positions }, (_, i) => frequencies.map((f) => f * i)).flat();
  const tables = [Math.cos, Math.sin].map((f) =>
    b.nameOf(tensor('float32', [positions, headSize / 2], angles.map(f))),
  );
  const epsilon = float(EPSILON);
  return {
    norm(x, residual, scale) {
      if (!residual) return [op('SimplifiedLayerNormalization', [x, scale], { epsilon }), x];
      const name = 'com.microsoft.SkipSimplifiedLayerNormalization';
      const outputs = b.many(name, [residual, x, scale], [null, '', '', null], { epsilon });
      return [outputs[0], outputs[3]];
    },
    attend(layer, x, matrices) {
      const [packed] = products(b, settings, x, sideBySide(matrices));
      const cache = (prefix) => ['key', 'value'].map((part) => `${prefix}.${layer}.${part}`);
      const inputs = [packed, '', '', ...cache('past_key_values'), lasts, total, ...tables];
      const attributes = { num_heads: heads, kv_num_heads: groups, do_rotary: 1 };
      const outputs = [null, ...cache('present')];
      return b.many('com.microsoft.GroupQueryAttention', inputs, outputs, attributes)[0];
    },
  };
}

function cachePorts({ layers, groups, headSize }, prefix, length) {
  const port = { type: 'float32', dims: ['batch_size', groups, length, headSize] };
  const names = Array.from({ length: layers }, (_, i) => [`${i}.key`, `${i}.value`]).flat();
  return Object.fromEntries(names.map((name) => [`${prefix}.${name}`, port]));
}

/** A graph for `onnxFile`. Its sizes alone decide its weights, so all forms are one model. */
export function decoderGraph(options) {
  const settings = { ...DEFAULTS, ...options };
  const { form, weights, isTied, layers, heads, groups, headSize, inner, vocabulary } = settings;
  const [b, { floats }, width] = [new Builder(), fixedDraws(7), heads * headSize];
  const { op } = b;
  const matrix = (depth, n) => floats([depth, n], -Math.sqrt(3 / depth), Math.sqrt(3 / depth));
  const times = (x, ...matrices) => products(b, settings, x, ...matrices);

  const rows = floats([vocabulary, width], -0.25, 0.25);
  const [table, ...rounding] = (weights === 'q8' ? bytesOf(rows) : [rows]).map((x) => b.nameOf(x));
  const widened = (x) => (weights === 'q8' ? op('DequantizeLinear', [x, ...rounding]) : x);
  let x = widened(op('Gather', [table, 'input_ids']));
  let residual = null;
  const { inputs, norm, attend } = (form === 'fused' ? fusedForm : plainForm)(b, settings, x);
  const normed = () => ([x, residual] = norm(x, residual, floats([width], 0.8, 1.2)))[0];
  for (let layer = 0; layer < layers; layer++) {
    const matrices = [heads, groups, groups].map((count) => matrix(width, count * headSize));
    [x] = times(attend(layer, normed(), matrices), matrix(width, width));
    const [gate, up] = times(normed(), matrix(width, inner), matrix(width, inner));
    [x] = times(op('Mul', [op('Mul', [gate, op('Sigmoid', [gate])]), up]), matrix(inner, width));
  }
  if (isTied) op('MatMul', [normed(), op('Transpose', [widened(table)], { perm: [1, 0] })]);
  else times(normed(), matrix(width, vocabulary));
  b.nodes.at(-1)[2] = ['logits'];

  return {
    opset: 18,
    nodes: b.nodes,
    constants: b.constants,
    inputs: {
      input_ids: { type: 'int64', dims: ['batch_size', 'sequence_length'] },
      attention_mask: { type: 'int64', dims: ['batch_size', 'total_sequence_length'] },
      ...inputs,
      ...cachePorts(settings, 'past_key_values', 'past_sequence_length'),
    },
    outputs: {
      logits: { type: 'float32', dims: ['batch_size', 'sequence_length', vocabulary] },
      ...cachePorts(settings, 'present', 'total_sequence_length'),
    },
  };
}
