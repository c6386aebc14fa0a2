/** Keeps quantised weights as bytes where a file has DequantizeLinear before a float op. */
import { sizeOf } from '../../../graph/value';
import { storedElements } from '../../../model/elements';
import { hasNibbles } from '../../../model/nibbles';
import { attribute, flag } from '../ops/call';
import { isByteType } from '../ops/quantized/operands';
import { TABLE_SHAPE } from '../ops/quantized/tables';
import type { Attribute, Operator, Subgraph, Tensor } from '../types';
import { hasFactors, linksOf, untransposed, type Input, type Links } from './links';

/** The tensor, the scale and the zero point of a conversion. */
const tripleOf = ({ inputs: [x, scale, zeroPoint] }: Operator): (Tensor | null)[] =>
  [x, scale, zeroPoint].map((input) => input ?? null);

const isOneConstant = (x: Input): boolean => Boolean(x?.data && sizeOf(x.shape) === 1);
const isPerTensor = ({ inputs }: Operator): boolean => isOneConstant(inputs[1]);
const blockSizeOf = (operator: Operator): number => attribute(operator, 'block_size', 'int', 0);

/** Whether a conversion of a tensor of `rank` has constant scales that lie along `axis`. */
const liesAlong = (conversion: Operator, axis: number, rank: number): boolean =>
  Boolean(conversion.inputs[1]?.data) &&
  [axis, axis - rank].includes(attribute(conversion, 'axis', 'int', 1));

const isPerChannel = (conversion: Operator, axis: number, rank: number): boolean =>
  isPerTensor(conversion) || (blockSizeOf(conversion) === 0 && liesAlong(conversion, axis, rank));

function withAttributes(operator: Operator, integers: Record<string, number | number[]>): Operator {
  const named = new Map<string, Attribute>(operator.attributes.named);
  for (const [name, value] of Object.entries(integers))
    named.set(name, Array.isArray(value) ? { type: 'ints', value } : { type: 'int', value });
  return { ...operator, attributes: { ...operator.attributes, named } };
}

const numbersOf = (x: Input): number[] =>
  x?.data ? Array.from(storedElements(x.type, x.data, sizeOf(x.shape))) : [];

/** The int32 tensor that `bias` is dequantised from, if its steps are those of the product's sums. */
function integerBias(links: Links, bias: Input, data: Operator, weights: Operator): Input {
  const conversion = links.writerOf(bias, 'DequantizeLinear');
  const [integers, scale, zeroPoint] = conversion?.inputs ?? [];
  if (!integers?.data || integers.type !== 'int32' || integers.shape.length !== 1) return null;
  if (zeroPoint && (!zeroPoint.data || numbersOf(zeroPoint).some(Boolean))) return null;
  const [own, [ofData], ofWeights] = [scale, data.inputs[1], weights.inputs[1]].map(numbersOf);
  const agreesAt = (i: number): boolean =>
    Math.abs(own[i % own.length] / ofData / ofWeights[i % ofWeights.length] - 1) < 1e-6;
  return [...own.keys(), ...ofWeights.keys()].every(agreesAt) ? integers : null;
}

const GATHER_BLOCKS = 'com.microsoft.GatherBlockQuantized';

const INTEGER_FORMS = new Map([
  ['Conv', 'QLinearConv'],
  ['MatMul', 'QLinearMatMul'],
  ['Gemm', 'com.microsoft.QGemm'],
]);

/** A product of dequantised data and weights, with the QuantizeLinear after it if there is one. */
function integerProduct(operator: Operator, links: Links): Operator | null {
  const name = INTEGER_FORMS.get(operator.name);
  const [data, weights] = [0, 1].map((i) => links.writerOf(operator.inputs[i], 'DequantizeLinear'));
  const [x, filter] = [data?.inputs[0], weights?.inputs[0]];
  if (!name || !data || !weights || !x || !filter?.data || hasFactors(operator)) return null;
  const isConv = operator.name === 'Conv';
  const rank = filter.shape.length;
  const axis = isConv || flag(operator, 'transB') ? 0 : 1;
  if (![x, filter].every(isByteType) || (!isConv && rank !== 2)) return null;
  if (!isPerTensor(data) || !isPerChannel(weights, axis, rank)) return null;

  const given = operator.inputs[2] ?? null;
  const bias = integerBias(links, given, data, weights) ?? given;
  const next = links.soleReaderOf(operator.outputs[0], 'QuantizeLinear');
  const last = next?.inputs[0] === operator.outputs[0] && isPerTensor(next) ? next : null;
  const grid = last ? tripleOf(last).slice(1) : [null, null];
  const rest = operator.name === 'Gemm' ? [bias, ...grid] : [...grid, bias];
  // A zero point that is computed might not be there yet.
  if (grid[1] && !grid[1].data) return null;
  const inputs = [...tripleOf(data), ...tripleOf(weights), ...rest];
  return { ...operator, name, inputs, outputs: (last ?? operator).outputs };
}

/** A product of floats and a dequantised matrix, which may be transposed before or after that. */
function widenedProduct(operator: Operator, links: Links): Operator | null {
  const { name, inputs } = operator;
  const isPlainGemm = name === 'Gemm' && !hasFactors(operator) && !flag(operator, 'transA');
  if (name !== 'MatMul' && !isPlainGemm) return null;
  const reals = untransposed(links, inputs[1]);
  const conversion = links.writerOf(reals, 'DequantizeLinear');
  if (!conversion) return null;
  const [integers, ...grid] = tripleOf(conversion);
  const matrix = untransposed(links, integers);
  if (!matrix?.data || matrix.shape.length !== 2 || matrix.shape.includes(0)) return null;
  if (!/int[48]$/.test(matrix.type)) return null;
  const hasRows = flag(operator, 'transB') !== (reals !== inputs[1]);
  const blockSize = isPerTensor(conversion) ? 0 : blockSizeOf(conversion);
  const suits =
    blockSize > 0
      ? blockSize % 16 === 0 && matrix === integers && liesAlong(conversion, hasRows ? 1 : 0, 2)
      : isPerChannel(conversion, hasRows ? 0 : 1, 2);
  if (!suits) return null;
  const product = {
    ...operator,
    name: 'lanes.MatMulWidened',
    inputs: [inputs[0], matrix, ...grid, inputs[2] ?? null],
  };
  const transB = Number(hasRows !== (matrix !== integers));
  return withAttributes(product, { transB, block_size: blockSize });
}

/** Rows of a quantised table, which are dequantised after they are picked. */
function lookUp(operator: Operator, links: Links): Operator | null {
  if (operator.name !== 'Gather') return null;
  const [x, indices] = operator.inputs;
  const conversion = links.writerOf(x, 'DequantizeLinear');
  const table = conversion ? conversion.inputs[0] : x;
  if (!table?.data) return null;
  if (!conversion) return isByteType(table) ? { ...operator, name: 'lanes.GatherBytes' } : null;
  const rank = table.shape.length;
  const given = attribute(operator, 'axis', 'int', 0);
  const axis = given < 0 ? given + rank : given;
  if (!isByteType(table) && !(hasNibbles(table) && axis < rank - 1)) return null;
  const inputs = [table, indices, ...tripleOf(conversion).slice(1)];
  if (isPerChannel(conversion, axis, rank))
    return { ...operator, name: 'lanes.GatherBytes', inputs };
  if (!hasNibbles(table) || blockSizeOf(conversion) <= 0 || !liesAlong(conversion, rank - 1, rank))
    return null;
  return withAttributes(
    { ...operator, name: GATHER_BLOCKS, inputs },
    { gather_axis: given, quantize_axis: rank - 1, block_size: blockSizeOf(conversion) },
  );
}

/**
 * A table that makes the logits too has one shape for each use. Both ops read the constant itself,
 * since its Reshape would be a second copy.
 */
function withoutReshape(operator: Operator, links: Links): Operator | null {
  const index = [GATHER_BLOCKS, 'com.microsoft.MatMulNBits'].indexOf(operator.name);
  const [table, lengths] = links.writerOf(operator.inputs[index], 'Reshape')?.inputs ?? [];
  if (!table?.data || table.type !== 'uint8' || !lengths?.data) return null;
  const [given, size] = [numbersOf(lengths), sizeOf(table.shape)];
  const shape = given.map((length) => (length === -1 ? size / -sizeOf(given) : length));
  if (!shape.every((length) => Number.isInteger(length) && length > 0) || sizeOf(shape) !== size)
    return null;
  const inputs = operator.inputs.map((x, i) => (i === index ? table : x));
  return withAttributes({ ...operator, inputs }, { [TABLE_SHAPE]: shape });
}

/** It leaves the conversions that nothing reads any more to `withoutUnread`. */
export function withQuantizedWeights(subgraph: Subgraph): Subgraph {
  const links = linksOf(subgraph);
  const written = new Set<Tensor>();
  const operators = subgraph.operators.flatMap((operator) => {
    // A product before it has taken this QuantizeLinear in.
    if (written.has(operator.outputs[0])) return [];
    const changed =
      integerProduct(operator, links) ??
      widenedProduct(operator, links) ??
      lookUp(operator, links) ??
      withoutReshape(operator, links);
    if (changed?.outputs.length) written.add(changed.outputs[0]);
    return changed ?? operator;
  });
  return { ...subgraph, operators };
}
