/** The one way in which a pass takes a node out of a graph. */
import type { Heap } from '../graph/heap';
import { createNode } from '../graph/operations';
import type { Node, Value } from '../graph/types';
import type { Replacement } from './pattern';

/** Gives the new node, which has the outputs of the old one, and then `byproduct`. */
export function replace(
  old: Node,
  name: string,
  by: Replacement,
  heap: Heap,
  byproduct?: Value,
): Node {
  const { order, complaint } = old;
  const outputs = byproduct ? [...old.outputs, byproduct] : old.outputs;
  const node = createNode(by.op, by.attributes, by.inputs, outputs, name, order, complaint);
  const maker = byproduct?.storage.producer;
  for (const { storage } of outputs) storage.producer = node;
  for (const { storage } of node.inputs) heap.retain(storage);
  for (const gone of maker ? [old, maker] : [old]) {
    gone.state = 'gone';
    // Dropping the last reference to a result cancels its producer.
    for (const { storage } of gone.inputs) heap.release(storage);
  }
  return node;
}
