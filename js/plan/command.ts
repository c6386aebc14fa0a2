/** What lowering a node to commands can draw on. */
import type { Node, Value } from '../graph/types';
import type { AttributesOf, KernelName, Native } from '../loader/instance';

/** Gets one of a recipe's sources back from its result: see cc/runtime/unpacking.h. */
export interface Unpacker {
  /** Of the source. */
  readonly bytes: number;
  /** Gives the address of a piece of the source. All three count bytes. */
  read(packed: number, first: number, count: number): number;
}

/** How to make a form of `source`, or a table, that is worth keeping if it is needed again. */
export interface Recipe<Name extends KernelName = KernelName> {
  readonly kernel: Name;
  readonly source: Value | null;
  /** Further inputs of the kernel, after `source`. */
  readonly others?: readonly Value[];
  readonly attributes: AttributesOf<Name>;
  /** Tells it from the other results of that kernel on the same elements. */
  readonly key: readonly number[];
  readonly bytes: number;
  /** For `source` and each of `others` that the result has all of. A model then keeps no other copy. */
  readonly unpackers?: readonly Unpacker[];
}

export const sourcesOf = ({ source, others = [] }: Recipe): Value[] =>
  source ? [source, ...others] : [];

/** All that tells a recipe's result from others, but for its sources. */
export const formOf = ({ kernel, key }: Recipe): string => `${kernel} ${key.join()}`;

/** Where a recipe's result is kept, and whether this plan is to fill it; null if it is not kept. */
export type Keeper = (recipe: Recipe, node: Node) => { value: Value; isNew: boolean } | null;

/** For the node that is being lowered. */
export interface Lowering {
  readonly native: Native;
  /** The name of the route that the commands from here on belong to. */
  route: string | null;
  /** Adds a command. It fills the node's outputs, unless it is given others. */
  call<Name extends KernelName>(
    kernel: Name,
    inputs: readonly Value[],
    attributes: AttributesOf<Name>,
    overwritable?: number,
    outputs?: readonly Value[],
  ): void;
  /** A buffer between two commands of this node. */
  temporary(bytes: number): Value;
  /**
   * For a kernel that can leave gaps between its output's rows of `length` floats: the floats from
   * one row to the next. The output may move into a concatenation.
   */
  strideOfRows(length: number): number;
  /** A recipe's result, if it is kept. */
  kept<Name extends KernelName>(recipe: Recipe<Name>): Value | null;
  /** A recipe's result, which is made for this node alone if it is not kept. */
  made<Name extends KernelName>(recipe: Recipe<Name>): Value;
}
