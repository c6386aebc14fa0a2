// Writes an ONNX model. The field numbers are those of onnx.proto.
import type { OnnxStep } from '../workloads/workload.ts';
import { join, sized, utf8, varint, type Bytes } from './bytes.ts';

export interface Operand {
  name: string;
  dims: number[];
  data: Float32Array | BigInt64Array;
  /** An initialiser of the graph, rather than an input fed to each run. */
  constant: boolean;
}

const ELEMENT_TYPES = { float32: 1, int64: 7, bool: 9 };
const IR_VERSION = 8;
const OPERATOR_SETS = { '': 17, 'com.microsoft': 1 };

const integer = (field: number, value: number): Bytes => [varint(field << 3), varint(value)];
const message = (field: number, ...parts: Bytes[]): Bytes => [
  varint((field << 3) | 2),
  sized(parts),
];
const text = (field: number, value: string): Bytes => message(field, utf8(value));

const typeOf = ({ data }: Operand): number =>
  data instanceof Float32Array ? ELEMENT_TYPES.float32 : ELEMENT_TYPES.int64;

function attribute([name, value]: [string, number | number[] | string]): Bytes {
  const [type, content] =
    typeof value === 'number'
      ? [2, integer(3, value)]
      : typeof value === 'string'
        ? [3, text(4, value)]
        : [7, value.map((item) => integer(8, item))];
  return message(5, text(1, name), content, integer(20, type));
}

function valueInfo(field: number, name: string, type: number, dims?: number[]): Bytes {
  const shape = dims
    ? message(
        2,
        dims.map((size) => message(1, integer(1, size))),
      )
    : [];
  return message(field, text(1, name), message(2, message(1, integer(1, type), shape)));
}

/** A port of a graph, of any shape. */
export const floatPort = (side: 'input' | 'output', name: string): Bytes =>
  valueInfo(side === 'input' ? 11 : 12, name, ELEMENT_TYPES.float32);

function declare(operand: Operand): Bytes {
  const { name, dims, data, constant } = operand;
  if (!constant) return valueInfo(11, name, typeOf(operand), dims);
  const shape = dims.map((size) => integer(1, size));
  const rawData = message(9, new Uint8Array(data.buffer));
  return message(5, shape, integer(2, typeOf(operand)), text(8, name), rawData);
}

const node = ({ op, domain = '', attributes = {}, inputs, outputs }: OnnxStep): Bytes =>
  message(
    1,
    inputs.map((name) => text(1, name)),
    outputs.map((name) => text(2, name)),
    text(4, op),
    Object.entries(attributes).map(attribute),
    text(7, domain),
  );

/** @param types are those of the last step's outputs, which are the model's. */
export function onnxModel(
  steps: OnnxStep[],
  operands: Operand[],
  types: (keyof typeof ELEMENT_TYPES)[] = ['float32'],
): Uint8Array {
  const graph = [
    steps.map(node),
    text(2, 'benchmark'),
    operands.map(declare),
    steps.at(-1)!.outputs.map((name, i) => valueInfo(12, name, ELEMENT_TYPES[types[i]])),
  ];
  const imports = Object.entries(OPERATOR_SETS).map(([name, version]) =>
    message(8, text(1, name), integer(2, version)),
  );
  return join(integer(1, IR_VERSION), message(7, graph), imports);
}
