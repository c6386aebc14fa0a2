/** Rotary position embedding as one kernel: see rotation.h in cc. */
import type { MatrixLayout } from '#native';
import { is, type NodeOf } from '../graph/operations';
import type { Node, Value } from '../graph/types';
import { sameShape } from '../graph/value';
import {
  instructionOf,
  pattern,
  producerOf,
  replaced,
  type Idiom,
  type Replacement,
} from './pattern';
import { axesOfBroadcast, beforeCopy, denseLayout, merged, traced, type Matrices } from './strides';

/** The operands of the elementwise op `name` that makes `x`, and else none. */
function operandsOf(x: Value, name: string): readonly Value[] {
  const node = producerOf(x);
  return node && instructionOf(node)?.operator.name === name ? node.inputs : [];
}

/** Both orders of a commutative op's operands. */
const bothWays = (operands: readonly Value[]): (readonly Value[])[] =>
  operands.length === 2 ? [operands, [operands[1], operands[0]]] : [];

const isSame = (a: Value, b: Value): boolean =>
  a.storage === b.storage && a.offset === b.offset && a.size === b.size;

/** Equal for layouts that visit the same places in a row of `columns`. */
function signatureOf({ batches, columnStride }: MatrixLayout, columns: number): string {
  const loops = [{ length: columns, stride: columnStride }, ...batches].reverse();
  const lengths = loops.map(({ length }) => length);
  return merged(lengths, (axis) => loops[axis].stride)
    .map(({ length, stride }) => `${length}:${stride}`)
    .join();
}

/** A tensor as vectors of pairs. */
class Pairing {
  readonly vectors: number;
  /** Of the whole tensor, and of one that has only the first or the second of each pair. */
  readonly whole: MatrixLayout;
  readonly half: MatrixLayout;

  constructor(
    size: number,
    readonly pairs: number,
    readonly isInterleaved: boolean,
  ) {
    this.vectors = size / (2 * pairs);
    this.whole = denseLayout(this.vectors, 2, pairs);
    if (isInterleaved) Object.assign(this.whole, { rowStride: 1, columnStride: 2 });
    this.half = { ...denseLayout(this.vectors, 1, pairs), rowStride: 0 };
  }

  /** Where the `table` lies that is broadcast in `product`, which has this layout. */
  tableOf(table: Value, product: Value, layout: MatrixLayout): Matrices | null {
    const [{ shape }] = (producerOf(product) as NodeOf<'elementwise'>).attributes;
    const broadcast = traced(layout, 2, this.pairs, axesOfBroadcast(table.shape, shape));
    return broadcast && table.dtype === 'float32' ? { x: table, layout: broadcast } : null;
  }

  /** The pairs whose members are copied to these two, from `source` or else from any one tensor. */
  sourceOf(firsts: Value, seconds: Value, source?: Value): Matrices | null {
    const { pairs, half: layout } = this;
    let [a, b]: (Matrices | null)[] = [firsts, seconds].map((x) => ({ x, layout }));
    while (a && b && (a.x.storage !== b.x.storage || a.x.storage !== (source ?? a.x).storage))
      [a, b] = [beforeCopy(a, 1, pairs), beforeCopy(b, 1, pairs)];
    if (!a || !b || signatureOf(a.layout, pairs) !== signatureOf(b.layout, pairs)) return null;
    return { x: a.x, layout: { ...a.layout, rowStride: (b.x.offset - a.x.offset) / 4 } };
  }

  node(operands: readonly (Matrices | null)[]): Replacement | null {
    if (!operands.every((each) => each !== null)) return null;
    const { vectors, pairs, isInterleaved } = this;
    const layouts = operands.map(({ layout }) => layout);
    return {
      op: 'rotatePairs',
      attributes: [{ vectors, pairs, rest: 0, positionStride: 0, layouts, isInterleaved }],
      inputs: operands.map(({ x }) => x),
    };
  }
}

/** Neighbours make one vector of the last axis of an operand, which has so many `members` of each pair. */
function pairingOf(join: NodeOf<'concat'>, { shape }: Value, members: number): Pairing {
  const { size } = join.outputs[0];
  const width = join.attributes[0][1] / 4;
  if (width > 1) return new Pairing(size, width, false);
  const pairs = shape[shape.length - 1] / members;
  return new Pairing(size, Number.isInteger(pairs) ? pairs : 1, true);
}

/** x * cos + concat(-seconds, firsts) * sin */
function ofSwapped(join: NodeOf<'concat'>, last: Node): Replacement | null {
  const [[seconds], firsts] = [operandsOf(join.inputs[0], 'Neg'), join.inputs[1]];
  const { size } = join.outputs[0];
  if (last.outputs[0].size !== size) return null;
  for (const [straight, crossed] of bothWays(operandsOf(last.outputs[0], 'Add'))) {
    const [, sines] =
      bothWays(operandsOf(crossed, 'Multiply')).find(([x]) => producerOf(x) === join) ?? [];
    if (!sines || straight.size !== size || crossed.size !== size) continue;
    for (const [x, cosines] of bothWays(operandsOf(straight, 'Multiply'))) {
      if (x.size !== size) continue;
      const pairing = pairingOf(join, x, 2);
      const { whole, pairs } = pairing;
      const source = pairing.sourceOf(firsts, seconds, x);
      if (source?.x.offset !== x.offset || source.layout.rowStride !== whole.rowStride) continue;
      if (signatureOf(source.layout, pairs) !== signatureOf(whole, pairs)) continue;
      return pairing.node([
        { x, layout: whole },
        pairing.tableOf(cosines, straight, whole),
        pairing.tableOf(sines, crossed, whole),
      ]);
    }
  }
  return null;
}

/** concat(a * cos - b * sin, b * cos + a * sin) */
function ofHalves(join: NodeOf<'concat'>): Replacement | null {
  const [left, right] = [operandsOf(join.inputs[0], 'Sub'), operandsOf(join.inputs[1], 'Add')];
  const { size } = join.inputs[0];
  if (![...left, ...right].every((product) => product.size === size)) return null;
  const isProduct = (product: Value, ...factors: Value[]): boolean =>
    bothWays(operandsOf(product, 'Multiply')).some((operands) =>
      operands.every((x, i) => isSame(x, factors[i]) && sameShape(x.shape, factors[i].shape)),
    );
  for (const [a, cosines] of bothWays(operandsOf(left[0], 'Multiply'))) {
    for (const [b, sines] of bothWays(operandsOf(left[1], 'Multiply'))) {
      const isRotation = bothWays(right).some(
        ([first, second]) => isProduct(first, b, cosines) && isProduct(second, a, sines),
      );
      if (!isRotation || a.size !== size || !sameShape(a.shape, b.shape)) continue;
      const pairing = pairingOf(join, a, 1);
      const node = pairing.node([
        pairing.sourceOf(a, b),
        pairing.tableOf(cosines, left[0], pairing.half),
        pairing.tableOf(sines, left[1], pairing.half),
      ]);
      if (node) return node;
    }
  }
  return null;
}

/** Its landmark is the concatenation of two equal parts, of which the first is negated or a difference. */
export const rotation: Idiom = (node) => {
  if (!is(node, 'concat') || node.inputs.length !== 2) return null;
  const [first, second] = node.inputs;
  if (first.size !== second.size) return null;
  if (operandsOf(first, 'Neg').length > 0) return (last) => ofSwapped(node, last);
  if (operandsOf(first, 'Sub').length === 0) return null;
  return (last) => (last === node ? ofHalves(node) : null);
};

/** The elements of each vector that are not turned, which are joined to the others afterwards. */
export const rotatedPart = pattern({
  producers: ['rotatePairs'],
  consumers: ['concat'],
  rewrite({ attributes: [shape], inputs }, { attributes: [, rows], inputs: parts }, index) {
    const { vectors, layouts } = shape;
    if (index !== 0 || parts.length !== 2 || rows !== vectors || shape.rest > 0) return null;
    if (parts[1].storage === parts[0].storage) return null;
    const rest = parts[1].size / vectors;
    return {
      op: 'rotatePairs',
      attributes: [{ ...shape, rest, layouts: [...layouts, denseLayout(vectors, 1, rest)] }],
      inputs: [...inputs, parts[1]],
    };
  },
});

/** The transposes and slices that split heads, and the tiling of the angles. */
export const rotatedInPlace = pattern({
  producers: ['stridedCopy'],
  consumers: ['rotatePairs'],
  rewrite(_copy, { attributes: [shape], inputs }, index) {
    const isRest = shape.rest > 0 && index === inputs.length - 1;
    // The layouts do not tell which rows of the tables the positions pick.
    if (index > 0 && !isRest && shape.positionStride !== 0) return null;
    const [rows, columns] = isRest ? [1, shape.rest] : [2, shape.pairs];
    const source = beforeCopy({ x: inputs[index], layout: shape.layouts[index] }, rows, columns);
    return (
      source && {
        op: 'rotatePairs',
        attributes: [{ ...shape, layouts: replaced(shape.layouts, index, source.layout) }],
        inputs: replaced(inputs, index, source.x),
      }
    );
  },
});
