/** Converts between the data of ONNX Runtime's tensors and the elements that the graph holds. */
import type { Tensor } from 'onnxruntime-common';
import type { Engine } from '../engine/engine';
import { bytesIn } from '../formats/onnx/reader/tensors';
import type { Port } from '../formats/onnx/types';
import { refuse } from '../graph/errors';
import type { NumericArray } from '../graph/heap';
import type { DType, Value } from '../graph/types';
import { checkedSize, createValue } from '../graph/value';
import { storedElements } from '../model/elements';
import { outerDType } from '../model/quantization';
import { BITS, type TensorType } from '../model/types';

/**
 * A copy of a checked feed in the heap. float16 data may be a Float16Array or its bits.
 * @param isIdle Whether no kernel will read it, so that any elements will do.
 */
export function uploaded(
  { graph, scheduler }: Engine,
  { name, tensor }: Port,
  feed: Tensor,
  isIdle: boolean,
): Value {
  // It may be another tensor's stand-in.
  const [data, dims] = [feed.data?.valueOf(), feed.dims];
  const [type, dtype] = [feed.type as TensorType, outerDType(tensor)];
  // A program can change `dims`, or transfer the buffer.
  const size = checkedSize(dims, dtype);
  if (!ArrayBuffer.isView(data) || data.byteLength !== Math.ceil((size * BITS[type]) / 8))
    refuse(`the data of the input ${name} does not fill ${type} [${dims.join()}]`);
  if (size === 0) return graph.fromElements([...dims], dtype, null);
  if (isIdle) {
    const blank = graph.own(createValue([...dims], dtype));
    scheduler.allocate(blank.storage);
    return blank;
  }
  const elements =
    type === 'int64' ? (data as BigInt64Array) : storedElements(type, bytesIn(data), size);
  return graph.fromElements([...dims], dtype, elements);
}

/** The bits of the nearest float16, with ties to even. */
function toFloat16(floats: Float32Array): Uint16Array {
  const bits = new Uint32Array(floats.buffer, floats.byteOffset, floats.length);
  const halves = new Uint16Array(floats.length);
  for (let i = 0; i < halves.length; i++) {
    const magnitude = bits[i] & 0x7fffffff;
    const exponent = Math.max(magnitude >>> 23, 113);
    // In steps of the result's last place. A carry moves on into the exponent, and up to infinity.
    const steps = Math.abs(floats[i]) * 2 ** (137 - exponent) + 2 ** 52 - 2 ** 52;
    const half = Math.min(((exponent - 113) << 10) + steps, 0x7c00);
    halves[i] = ((bits[i] >>> 16) & 0x8000) | (magnitude > 0x7f800000 ? 0x7e00 : half);
  }
  return halves;
}

function toNibbles(numbers: ArrayLike<number>): Uint8Array {
  const bytes = new Uint8Array(Math.ceil(numbers.length / 2));
  for (let i = 0; i < numbers.length; i++) bytes[i >> 1] |= (numbers[i] & 15) << (4 * (i & 1));
  return bytes;
}

/** As onnxruntime-common has it: a Float16Array where the platform has those, and otherwise the bits. */
function float16Data(floats: Float32Array): Tensor.DataType {
  const { Float16Array } = globalThis as { Float16Array?: Uint16ArrayConstructor };
  return Float16Array ? new Float16Array(floats) : toFloat16(floats);
}

/** An output's type. One that neither the file nor an op declares is that of its value. */
export const typeOf = ({ tensor: { elementType } }: Port, dtype: DType): Tensor.Type =>
  (elementType === 'undefined' ? dtype : elementType) as Tensor.Type;

const CLASSES = {
  float64: Float64Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
};

/** The data of a tensor of this type. It may be `elements` itself. */
export function dataOf(type: Tensor.Type, elements: NumericArray): Tensor.DataType {
  if (type === 'uint32') return Uint32Array.from(elements as BigInt64Array, Number);
  const numbers = elements as Float32Array;
  if (type === 'float16') return float16Data(numbers);
  if (type === 'int4' || type === 'uint4') return toNibbles(numbers);
  return type in CLASSES ? new CLASSES[type as keyof typeof CLASSES](numbers) : elements;
}
