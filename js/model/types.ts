/**
 * A model as a format's reader hands it over: every index is resolved, and every constant has enough
 * bytes for its shape. `Attributes` is whatever the format's ops need to know about an operator.
 */
import type { Shape } from '../graph/types';
import type { ImageOptions } from './image-api';
import type { ModelMetadata } from './metadata';

/**
 * The size of an element of each type. A `resource` is a handle to a variable. An `undeclared` tensor
 * takes the dtype that its op gives; ports, constants and state must declare theirs.
 */
// prettier-ignore
export const BITS = {
  float64: 64, float32: 32, float16: 16, bfloat16: 16, complex64: 64, bool: 8, resource: 32,
  int64: 64, int32: 32, uint32: 32, int16: 16, uint16: 16, int8: 8, uint8: 8, int4: 4, uint4: 4,
  undeclared: 0,
};

export type TensorType = keyof typeof BITS;

export const isSupportedType = (type: string | number): type is TensorType => type in BITS;

/** A real value is scale * (integer - zero point). */
export interface Quantization {
  readonly scales: ArrayLike<number>;
  readonly zeroPoints: ArrayLike<number>;
  /** Element i has the scale and the zero point at floor(i / run) % scales.length. */
  readonly run: number;
  /** The axis along which the scales lie, or null if each is for a block. */
  readonly axis: number | null;
}

/** One level of a sparse tensor's tree. Without `segments`, it has all `length` children. */
export interface SparseLevel {
  readonly length: number;
  /** How far apart its children lie in the dense tensor. */
  readonly stride: number;
  readonly segments?: ArrayLike<number>;
  readonly indices?: ArrayLike<number>;
}

/** What a file declares about a value. Operators are linked by sharing these objects, not by name. */
export interface Tensor {
  readonly name: string;
  readonly type: TensorType;
  /** A dynamic axis has its default length here, which is usually 1. */
  readonly shape: Shape;
  /** A dynamic axis has -1 here. */
  readonly shapeSignature: Shape;
  /** False if the file declares no shape. Both shapes are then []. */
  readonly hasRank: boolean;
  /**
   * A constant's little-endian bytes in the file. They are decoded when an op first reads them. See
   * `onlyConstantsViewFile` before an op reads them itself.
   */
  readonly data: Uint8Array | null;
  readonly sparsity: readonly SparseLevel[] | null;
  readonly quantization: Quantization | null;
  /** Whether it keeps its value from one call to the next, as a recurrent op's state does. */
  readonly isState: boolean;
  /** What it needs that is not supported, in words, if anything. */
  readonly obstacle: string | null;
}

export interface Operator<Attributes = unknown> {
  /** The op's name in its format. Errors and profiles show it. */
  readonly name: string;
  /** An optional input that is left out is null, or lies past the end of the list. */
  readonly inputs: readonly (Tensor | null)[];
  readonly outputs: readonly Tensor[];
  readonly attributes: Attributes;
  /** Whether it appends to an input of the model, to make an output that may come back: see cache.ts. */
  readonly extendsCache?: boolean;
}

/**
 * A subgraph sees its inputs, constants and state, and nothing else. Where a format lets it capture
 * outer values, the reader adds those to its inputs, and to those of the operator that calls it.
 */
export interface Subgraph<Attributes = unknown> {
  readonly inputs: readonly Tensor[];
  readonly outputs: readonly Tensor[];
  /** In the order in which they run. */
  readonly operators: readonly Operator<Attributes>[];
}

/** An input or an output, under the name that users know it by. */
export interface Port {
  readonly name: string;
  readonly tensor: Tensor;
  /** How the file wants images prepared for this input. */
  readonly image?: ImageOptions;
}

/** A way into the model. Its inputs are all those of its subgraph. */
export interface Signature {
  readonly subgraph: Subgraph;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
}

export interface ModelFile<Attributes = unknown> {
  /** All of them, nested ones too. Ops call them by their index in this list. */
  readonly subgraphs: readonly Subgraph<Attributes>[];
  /** What runs unless the user picks one of `signatures`. */
  readonly main: Signature;
  readonly signatures: ReadonlyMap<string, Signature>;
  /** Each state tensor, with the constant that is its first value, or with null for zeros. */
  readonly state: ReadonlyMap<Tensor, Tensor | null>;
  /** The indices of the subgraphs that set variables. They run at loading and at each reset. */
  readonly initializers: readonly number[];
  /** What else is not supported, in words, besides the obstacles of single ops and tensors. */
  readonly obstacles: readonly string[];
  /**
   * Whether nothing but its tensors' `data` are views of the file, and no op itself reads `data` of
   * more than `MAX_SMALL_BYTES`. Such data then leaves JavaScript once the heap has it.
   */
  readonly onlyConstantsViewFile?: boolean;
  /** Unpacks it at the first call. Absent if the format has none. */
  readonly metadata?: () => ModelMetadata;
}
