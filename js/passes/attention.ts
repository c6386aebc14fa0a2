/** Attention as one kernel, which reads and writes its heads where they lie: see attention.h in cc. */
import type { MatrixLayout, ScoreOp } from '#native';
import { NO_EPILOGUE } from '../graph/epilogue';
import { is, type NodeOf } from '../graph/operations';
import type { Node, Value } from '../graph/types';
import { fillsStorage } from '../graph/value';
import {
  instructionOf,
  pattern,
  producerOf,
  replaced,
  type Idiom,
  type Replacement,
} from './pattern';
import { axesOfBroadcast, axesOfCopy, beforeCopy, denseLayout, inverted, traced } from './strides';

/** A block of keys and one of values then take at most 2 MB of each thread's scratch. */
const MAX_DEPTH = 1024;
/** Room for a scale, a soft cap, a bias and two masks. */
const MAX_SCORE_OPS = 8;
/** Softmax takes shorter rows four at a time, which is faster if there are many. */
const MIN_KEYS = 8;
const MANY_ROWS = 256;
/** To write the weights, the kernel must stream the keys, which is slower than tiles for more queries. */
const MAX_WEIGHED_QUERIES = 16;
const [QUERIES, KEYS, VALUES] = [0, 1, 2];

const isPlainProduct = (node: Node | null): node is NodeOf<'matrixProduct'> =>
  node !== null &&
  is(node, 'matrixProduct') &&
  node.attributes.epilogue === NO_EPILOGUE &&
  !node.attributes.product.transposeA;

function layoutOfOperand({ attributes }: NodeOf<'matrixProduct'>, isRight: boolean): MatrixLayout {
  const { rows, depth, columns, transposeB, batches } = attributes.product;
  const isTransposed = isRight && transposeB;
  return {
    batches: batches
      .map(({ length, strideA, strideB }) => ({
        length,
        stride: depth * (isRight ? strideB * columns : strideA * rows),
      }))
      .reverse(),
    rowStride: isTransposed ? 1 : isRight ? columns : depth,
    columnStride: isTransposed ? depth : 1,
  };
}

/** The factor of a node that multiplies or divides its operand `position` by a literal. */
function factorOf(node: Node, position: number): number | null {
  const name = instructionOf(node)?.operator.name;
  const literal = node.inputs[1 - position]?.storage.literal ?? NaN;
  const factor =
    name === 'Multiply' ? literal : name === 'RealDiv' && position === 0 ? 1 / literal : NaN;
  return isModest(factor) ? factor : null;
}

/** Scales are joined, and applied to the scores. Moving others could move an overflow. */
const isModest = (scale: number): boolean => Math.abs(Math.log2(Math.abs(scale))) <= 10;

/** The product that the scores come from, and then each elementwise node with its operand that they are. */
function sourceOf(
  scores: Value,
  opsLeft: number,
): [NodeOf<'matrixProduct'>, ...(readonly [Node, number])[]] | null {
  const node = scores.storage.references === 1 ? producerOf(scores) : null;
  if (isPlainProduct(node)) return [node];
  if (!node || !instructionOf(node) || opsLeft === 0) return null;
  for (const [position, operand] of node.inputs.entries()) {
    const path = operand.size === scores.size ? sourceOf(operand, opsLeft - 1) : null;
    if (path) return [...path, [node, position]];
  }
  return null;
}

/** Whether `node` is `isNaN(weights) ? 0 : weights`, which PyTorch's exporter puts after the softmax. */
function isNanGuard(node: Node | null, softmax: Node): boolean {
  if (!node || instructionOf(node)?.operator.name !== 'Select') return false;
  const [condition, zero, weights] = node.inputs;
  const test = fillsStorage(condition) ? condition.storage.producer : null;
  return (
    zero.storage.literal === 0 &&
    instructionOf(test)?.operator.name === 'IsNan' &&
    node.outputs[0].size === weights.size &&
    [weights, ...(test?.inputs ?? [])].every((x) => producerOf(x) === softmax)
  );
}

/** Whether its result only rises or only falls with operand `position`, and is NaN for all or for none. */
function isMonotonic(node: Node, position: number): boolean {
  const name = instructionOf(node)?.operator.name ?? '';
  return ['Add', 'Sub', 'Select', 'Tanh'].includes(name) || factorOf(node, position) !== null;
}

/**
 * A product with one right matrix has all its batches as rows. This makes them batches again.
 * @param isLeft Whether the layout is that of the rows, and not of what they share.
 */
const unfolded = (
  layout: MatrixLayout,
  count: number,
  rows: number,
  isLeft: boolean,
): MatrixLayout => ({
  ...layout,
  batches: [{ length: count, stride: isLeft ? rows * layout.rowStride : 0 }, ...layout.batches],
});

/** @param parts Into how many matrices the rows of each product's are cut. */
function complete(
  softmax: NodeOf<'softmax'>,
  last: NodeOf<'matrixProduct'>,
  parts: number,
): Replacement | null {
  const weighing = producerOf(last.inputs[0]);
  const zeroesNanWeights = isNanGuard(weighing, softmax);
  if (weighing !== softmax && !zeroesNanWeights) return null;
  const path = sourceOf(softmax.inputs[0], MAX_SCORE_OPS);
  if (path === null) return null;
  const [first, ...followers] = path;
  const { rows, depth, columns: keys } = first.attributes.product;
  const { rows: weighed, depth: weights, columns: width } = last.attributes.product;
  const queries = rows / parts;
  const batches = softmax.attributes[0] / queries;
  if (weighed !== rows || weights !== keys || softmax.attributes[1] !== keys) return null;
  if (last.outputs[0].size !== batches * queries * width) return null;
  if (depth === 0 || Math.max(depth, width) > MAX_DEPTH) return null;
  if (keys < MIN_KEYS && batches * queries >= MANY_ROWS) return null;

  const inputs = [...first.inputs, last.inputs[1]];
  const layouts = [
    layoutOfOperand(first, false),
    layoutOfOperand(first, true),
    layoutOfOperand(last, true),
  ].map((layout, index) =>
    parts === 1 ? layout : unfolded(layout, parts, queries, index === QUERIES),
  );
  const scoreOps: ScoreOp[] = [];
  let scale = 1;
  let areOpsMonotonic = true;
  for (const [node, position] of followers) {
    const factor = scoreOps.length === 0 ? factorOf(node, position) : null;
    if (factor !== null && isModest(scale * factor)) {
      scale *= factor;
      continue;
    }
    const [{ operator, shape }] = (node as NodeOf<'elementwise'>).attributes;
    scoreOps.push({ address: operator.address, position });
    areOpsMonotonic &&= isMonotonic(node, position);
    for (const operand of node.inputs.filter((_, index) => index !== position)) {
      const axes = axesOfBroadcast(operand.shape, shape);
      const layout = traced(denseLayout(batches, queries, keys), queries, keys, axes);
      if (layout === null || layout.columnStride > 1) return null;
      inputs.push(operand);
      layouts.push(layout);
    }
  }
  const output = denseLayout(batches, queries, width);
  const shape = {
    batches,
    queries,
    keys,
    depth,
    width,
    scale,
    scoreOps,
    areOpsMonotonic: areOpsMonotonic && scoreOps.length > 0,
    zeroesNanWeights,
    layouts,
    output,
  };
  const byproduct = queries <= MAX_WEIGHED_QUERIES ? weighing?.outputs[0] : undefined;
  return { op: 'attention', attributes: [shape], inputs, byproduct };
}

/** Its landmark is the softmax. */
export const attention: Idiom = (node) => {
  if (!is(node, 'softmax')) return null;
  return (last) => {
    if (!isPlainProduct(last)) return null;
    // Heads that share the only keys may have become rows, over which a mask has no one stride.
    const { shape } = node.inputs[0];
    const parts = last.attributes.product.rows / shape[shape.length - 2];
    const canUnfold = parts > 1 && Number.isInteger(parts);
    return complete(node, last, 1) ?? (canUnfold ? complete(node, last, parts) : null);
  };
};

function isReadable({ rowStride, columnStride }: MatrixLayout, index: number): boolean {
  if (columnStride === 1) return true;
  if (index === KEYS || index === VALUES) return rowStride === 1;
  return index !== QUERIES && columnStride === 0;
}

/**
 * The transposes that split heads or turn a cache, the slices of a joint projection, and the tiling
 * of shared keys or of a mask.
 */
export const splitHeads = pattern({
  producers: ['stridedCopy'],
  consumers: ['attention'],
  rewrite(_copy, { attributes: [shape], inputs }, index) {
    const { queries, keys, depth, width, layouts } = shape;
    const [rows, columns] = [
      [queries, depth],
      [depth, keys],
      [keys, width],
    ][index] ?? [queries, keys];
    const source = beforeCopy({ x: inputs[index], layout: layouts[index] }, rows, columns);
    if (source === null || !isReadable(source.layout, index)) return null;
    return {
      op: 'attention',
      attributes: [{ ...shape, layouts: replaced(layouts, index, source.layout) }],
      inputs: replaced(inputs, index, source.x),
    };
  },
});

/** A scale on the queries or on the keys, which would stand between the kernel and their transpose. */
export const scaledHeads = pattern({
  producers: ['elementwise'],
  consumers: ['attention'],
  rewrite(scaling, { attributes: [shape], inputs }, index) {
    if (scaling.inputs.length !== 2) return null;
    const position = scaling.inputs[0].storage.literal === null ? 0 : 1;
    const scale = shape.scale * (factorOf(scaling, position) ?? NaN);
    if (index > KEYS || !isModest(scale) || inputs[index].storage.references > 1) return null;
    return {
      op: 'attention',
      attributes: [{ ...shape, scale }],
      inputs: replaced(inputs, index, scaling.inputs[position]),
    };
  },
});

export const joinedHeads = pattern({
  producers: ['attention'],
  consumers: ['stridedCopy'],
  rewrite({ attributes: [shape], inputs, outputs }, copy) {
    const axes = copy.outputs[0].size === outputs[0].size ? inverted(axesOfCopy(copy)) : null;
    const output = axes && traced(shape.output, shape.queries, shape.width, axes);
    if (output?.columnStride !== 1) return null;
    return { op: 'attention', attributes: [{ ...shape, output }], inputs };
  },
});
