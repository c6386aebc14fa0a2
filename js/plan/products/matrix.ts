/** The routes of a matrix product. Prices are in vector ops, fitted to timings on x86-64. */
import type { MatrixProduct } from '#native';
import { NO_EPILOGUE } from '../../graph/epilogue';
import type { Native } from '../../loader/instance';
import type { Recipe } from '../command';
import {
  pixelStride,
  residualOf,
  roundUp,
  UNSUITED,
  VECTOR_OP,
  vectorsOf,
  withEpilogueApart,
  withWeights,
  type Route,
} from './route';
import { panelsOf, panelsOrSparseOf } from './weights';

/** Starting, finishing and storing one vector of sums. */
export const SUM = 3;
/** For one or two columns, whose vectors lie along the depth: a step, and adding up the lanes. */
const [DOT_STEP, DOT_SUM] = [2.2, 9];
/** Setting up the tiles of one matrix of a batch, and transposing it. */
const [MATRIX, TRANSPOSE] = [330, 600];
/** Of tiny matrices: a multiply-add that waits for the last one, and finishing one vector. */
const [CHAINED_STEP, LONE_SUM] = [5.5, 11];
/** Of a kernel that reads each weight once, where it lies: a step, a line, and a matrix. */
const [STREAM_STEP, STREAM_LINE, STREAM] = [2.3, 7, 150];

/** The vector ops of the GEMM microkernel on `rows` rows of `segments` runs of `length` floats. */
export function tileOps(
  native: Native,
  rows: number,
  segments: number,
  length: number,
  columns: number,
): number {
  const perRow = native.isNarrow(columns)
    ? columns * (segments * vectorsOf(length) * DOT_STEP + DOT_SUM)
    : (segments * length + SUM) * vectorsOf(columns);
  return roundUp(rows, native.tileRows()) * perRow;
}

const countOf = ({ batches }: MatrixProduct): number =>
  batches.reduce((count, { length }) => count * length, 1);

export const tiles: Route<'matrixProduct'> = {
  name: 'GEMM',
  price({ product }, native) {
    const { rows, depth, columns, transposeA } = product;
    const setUp = MATRIX + (transposeA ? TRANSPOSE + rows * depth : 0);
    // Packing takes as long as one more row.
    const packing = depth * vectorsOf(columns);
    const each = tileOps(native, rows, 1, depth, columns) + packing + setUp;
    return countOf(product) * each * VECTOR_OP;
  },
  lower({ attributes, inputs }, to) {
    const { product, matrices, epilogue, form } = attributes;
    const { depth, columns, transposeA, transposeB, batches } = product;
    // The form does not depend on the rows, so that inputs of all lengths share it.
    const isWeights = !transposeA && batches.length === 0;
    const recipe: Recipe = isWeights
      ? panelsOrSparseOf(to, inputs[1], depth, columns, transposeB)
      : panelsOf(to, inputs[1], depth, columns, matrices, transposeB);
    const packed = form === 'plain' ? null : to.kept(recipe);
    const operands = withWeights(inputs, packed);
    const rest = [product, epilogue, pixelStride(attributes, to)] as const;
    if (isWeights && packed) to.call('multiplyWeights', operands, rest, residualOf(epilogue));
    else to.call('matMul', operands, [packed !== null, ...rest], residualOf(epilogue));
  },
};

/** Many tiny matrices, multiplied where they lie. */
export const smallMatrices: Route<'matrixProduct'> = {
  name: 'small matrices',
  price({ product, matrices }) {
    const { rows, depth, columns, transposeB } = product;
    if (matrices <= 1 || depth === 0) return UNSUITED;
    const sums = rows * (transposeB ? columns : vectorsOf(columns));
    return countOf(product) * sums * (depth * CHAINED_STEP + LONE_SUM) * VECTOR_OP;
  },
  lower({ attributes: { product, epilogue }, inputs }, to) {
    to.call('multiplySmall', inputs, [product, epilogue], residualOf(epilogue));
  },
};

const streamPrice = (product: MatrixProduct, lines: number, length: number): number =>
  countOf(product) * (lines * (vectorsOf(length) * STREAM_STEP + STREAM_LINE) + STREAM) * VECTOR_OP;

/** The product whose result is this one's transposed, which is the same if a side is 1. */
function swapped(product: MatrixProduct, transposeB: boolean): MatrixProduct {
  return {
    rows: product.columns,
    depth: product.depth,
    columns: product.rows,
    transposeA: false,
    transposeB,
    batches: product.batches.map(({ length, strideA, strideB }) => ({
      length,
      strideA: strideB,
      strideB: strideA,
    })),
  };
}

/** One row, which would not repay packing the matrix. */
export const rowStream: Route<'matrixProduct'> = {
  name: 'row stream',
  price({ product, form }) {
    const { rows, depth, columns, transposeB } = product;
    return form !== 'packed' && rows === 1 && !transposeB && columns >= 4
      ? streamPrice(product, depth, columns)
      : UNSUITED;
  },
  lower({ attributes: { product, epilogue }, inputs }, to) {
    to.call('rowTimesMatrix', inputs, [product, epilogue], residualOf(epilogue));
  },
};

/** The same for one column and a transposed matrix. Its epilogue's operands are single numbers. */
export const columnStream: Route<'matrixProduct'> = {
  name: 'column stream',
  price({ product }) {
    const { rows, depth, columns, transposeA } = product;
    return columns === 1 && transposeA ? streamPrice(product, depth, rows) : UNSUITED;
  },
  lower({ attributes: { product, epilogue }, inputs: [a, b, ...rest] }, to) {
    const attributes = [swapped(product, false), epilogue] as const;
    to.call('rowTimesMatrix', [b, a, ...rest], attributes, residualOf(epilogue));
  },
};

/** So many rows fit one panel, against which the microkernel reads the other operand as streams. */
const MAX_DOT_ROWS = 8;

/**
 * One row and a transposed matrix, whose rows are multiplied where they lie. So are a few rows, if
 * the matrix would have to be packed for each call.
 */
export const rowDots: Route<'matrixProduct'> = {
  name: 'dot products',
  price({ product, form }, native) {
    const { rows, depth, columns, transposeA, transposeB, batches } = product;
    const isFew = form === 'plain' && rows <= MAX_DOT_ROWS && !transposeA && batches.length === 0;
    return form !== 'packed' && (rows === 1 || isFew) && transposeB && !native.isNarrow(columns)
      ? streamPrice(product, columns, depth)
      : UNSUITED;
  },
  lower(node, to) {
    const { product } = node.attributes;
    const [a, b] = node.inputs;
    const { rows, columns } = product;
    withEpilogueApart(node, columns, to, (sums) => {
      const byColumns = rows === 1 ? sums : to.temporary(4 * rows * columns);
      const attributes = [false, swapped(product, true), NO_EPILOGUE, rows] as const;
      to.call('matMul', [b, a], attributes, 0, [byColumns]);
      if (rows > 1) to.call('stridedCopy', [byColumns], [4, [rows, columns], [1, rows]], 0, [sums]);
    });
  },
};
