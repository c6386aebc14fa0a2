/** Tensors whose data is copied out of the heap when it is first read. */
import type { Tensor, TensorConstructor } from 'onnxruntime-common';
import { viewIn } from '../graph/elements';
import { createValue } from '../graph/value';
import type { Output } from '../model/outputs';
import { dataOf } from './elements';
import { needsStandIn, withStandIn, type Data } from './stand-in';

const NOTHING = new ArrayBuffer(0);
/** A tensor has one of these until it is made lazy. */
const empties: Partial<Record<Tensor.Type, Tensor.DataType>> = {};

const outputs = new WeakMap<object, Output>();

/** What stands behind a tensor whose data nobody has seen, and so nobody can have changed. */
export const unreadOutputOf = (tensor: Tensor): Output | undefined => outputs.get(tensor);

/**
 * onnxruntime-common keeps a tensor's data in `cpuData`, which `data`, `getData` and structured
 * cloning read, and which `dispose` clears. Until one of those happens, it is an accessor here.
 */
export function lazyTensor(
  TensorClass: TensorConstructor,
  type: Tensor.Type,
  output: Output,
  name: string,
): Tensor {
  const { shape, size, dtype } = output.value;
  const empty = (empties[type] ??= dataOf(type, viewIn(NOTHING, 0, createValue([0], dtype))));
  const tensor = new TensorClass(type, empty, [0]);
  Object.assign(tensor, { dims: [...shape], size });
  let data: unknown;
  const settle = (given: unknown): void => {
    data = given;
    outputs.delete(tensor);
    output.dispose();
  };
  const read = (): Data => {
    if (outputs.has(tensor)) settle(dataOf(type, output.read()));
    return data as Data;
  };
  const get = needsStandIn(name) ? withStandIn(tensor, empty as Data, read) : read;
  // It stays an accessor, since a program may freeze the tensor.
  Object.defineProperty(tensor, 'cpuData', { get, set: settle, enumerable: true });
  outputs.set(tensor, output);
  output.belongTo(tensor);
  return tensor;
}
