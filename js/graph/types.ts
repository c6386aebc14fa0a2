/** What a graph is made of. All of it is plain data. */

/** No tfjs tensor is int64 or uint8. Bytes that only kernels make sense of are uint8 too. */
export type DType = 'float32' | 'int64' | 'int32' | 'uint8' | 'bool' | 'complex64' | 'string';
export type Shape = readonly number[];

/** A typed, contiguous run of a storage. Values never change. */
export interface Value {
  readonly shape: Shape;
  readonly size: number;
  readonly dtype: DType;
  readonly storage: Storage;
  /** Bytes from the start of the storage; not always a multiple of 16. */
  readonly offset: number;
  /** A front end's name for these very elements, if they have one. */
  readonly dataId: object | null;
}

export interface Node<Attributes = unknown> {
  /** A kernel of cc/bindings, or one of the `Operations` that a plan lowers to kernels. */
  readonly op: string;
  /** Numbers, names, lists and records; never a value. */
  readonly attributes: Attributes;
  readonly inputs: readonly Value[];
  /** Each is all of its storage. */
  readonly outputs: readonly Value[];
  /** The front end's kernels that it stands for, in errors and profiles. */
  readonly name: string;
  /**
   * Set if it checks its data: the error, with `{0}`, `{1}`... or `{all}` for C++'s details, or
   * `{int64}` for the number whose words are the first two.
   */
  readonly complaint: string | null;
  /** Above that of any node whose results it reads. */
  readonly order: number;
  /** `stalled` did not fit in memory, or needs a node that did not. `gone` has run or never will. */
  state: 'pending' | 'stalled' | 'gone';
}

/** What is kept about a storage, for as long as that lives. */
export interface Attachment {
  /** The storage is a constant's name, a tensor's that has packed forms, a sequence's, or one that only keeps others. */
  readonly kind: 'constant' | 'forms' | 'items' | 'keeper';
  onFree(): void;
}

/** Counted bytes of the heap, which may be yet to be computed. */
export class Storage {
  // Its memory.
  /** 0 until a plan gives it a block, and for an empty or a string tensor. */
  address = 0;
  /** The storage whose block it borrows, and holds a reference to. */
  lender: Storage | null = null;
  /** Whether it is the engine's own, which the figures of memory leave out. */
  isHidden = false;

  // How far its elements have come.
  /** The node that will fill it. */
  producer: Node | null = null;
  /** Whether a plan that has begun, or the preparation of weights, is filling it. */
  isBeingFilled = false;
  /** Why it will never be filled. */
  failure: Error | null = null;

  // What JavaScript has of them.
  /** The elements of a string tensor. */
  strings: Uint8Array[] | null = null;
  /** Its value, if it is one float32 that JavaScript gave: patterns may depend on that. */
  literal: number | null = null;

  // The ways to what the weight store and the planner know of it.
  attachment: Attachment | null = null;
  useIndex = 0;

  /**
   * @param references Handles, inputs of nodes, and the kernel that is making it. Only the heap's
   * `retain` and `release` change the count.
   */
  constructor(
    readonly bytes: number,
    readonly references = 1,
  ) {}
}
