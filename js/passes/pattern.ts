/** The forms of a fusion: a pattern joins a node to one that reads it, and an idiom joins many. */
import { is, type Attributes, type NodeOf, type Op, type Instruction } from '../graph/operations';
import type { Operators } from '../graph/operators';
import type { Node, Value } from '../graph/types';
import { fillsStorage } from '../graph/value';

/** The work of all the nodes. It gets the last one's outputs. */
export type Replacement = {
  [Name in Op]: { op: Name; attributes: Attributes<Name>; inputs: readonly Value[] };
}[Op] & {
  /** A result inside an idiom, which the node writes as a second output if others read it. */
  byproduct?: Value;
};

export interface Pattern<Producer extends Op = Op, Consumer extends Op = Op> {
  readonly producers: readonly Producer[];
  readonly consumers: readonly Consumer[];
  /**
   * The consumer's input `index` is the first that the producer makes, and it reads all of that
   * result, which nobody else can; but of a frame or a strided copy (see `repeatableProducer`) it
   * may be one of many readers, and read a part. Gives null if the two do not match.
   */
  rewrite(
    producer: NodeOf<Producer>,
    consumer: NodeOf<Consumer>,
    index: number,
    operators: Operators,
  ): Replacement | null;
}

export const pattern = <Producer extends Op, Consumer extends Op>(
  stated: Pattern<Producer, Consumer>,
): Pattern => stated as unknown as Pattern;

/** Whether input `index` is a product's data, and not also its weights or a part of its epilogue. */
export function isOnlyData({ inputs }: Node, index: number): boolean {
  return index === 0 && inputs.every((input, i) => i === 0 || input.storage !== inputs[0].storage);
}

/** One node for the work of `last` and of all that lies between it and that node's inputs, or null. */
export type Completion = (last: Node, operators: Operators) => Replacement | null;

/**
 * A formula of several nodes. Given a node, it tells at a glance whether that is its landmark, and
 * if so how to try the nodes that follow from it as the formula's last.
 */
export type Idiom = (node: Node) => Completion | null;

/** The node that is to fill `x`, if `x` is all of its float32 result. */
export function producerOf(x: Value): Node | null {
  const { producer } = x.storage;
  return producer?.outputs[0].dtype === 'float32' && x.dtype === 'float32' && fillsStorage(x)
    ? producer
    : null;
}

/** The instruction of a node that is one elementwise op on float32. */
export function instructionOf(node: Node | null): Instruction | null {
  if (node === null || !is(node, 'elementwise') || node.attributes.length > 1) return null;
  const [instruction] = node.attributes;
  return instruction.operator.type === 'float32' && instruction.parameters.length === 0
    ? instruction
    : null;
}

export const replaced = <Item>(list: readonly Item[], index: number, item: Item): Item[] =>
  list.map((each, i) => (i === index ? item : each));
