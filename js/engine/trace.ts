/**
 * What calls of ops on placeholders did, as the nodes that they made.
 *
 * A _live_ trace watches a call that runs as it would, since a user's function may do anything with
 * its tensors. In a _dry_ one the placeholders have no elements, and nothing runs but work on
 * constants whose results an op reads. Either way, constants are known by their names in the store.
 */
import { viewIn, wordsWith, type Elements, type NumericArray } from '../graph/elements';
import type { Form } from '../graph/builder';
import { cyclesOf } from '../graph/cost';
import { isFoldable } from '../graph/operations';
import type { Node, Storage, Value } from '../graph/types';
import { createValue, movedTo } from '../graph/value';
import { constantOf, foldingOf } from '../plan/store';
import { computed, type Core } from './constants';

/** A constant never changes. A variable may, between calls. An input does at each. */
export type SourceKind = 'constant' | 'variable' | 'input';

export interface Source {
  /** Stands for it in the nodes. */
  readonly placeholder: Value;
  kind: SourceKind;
}

/** What a dry trace takes: its nodes, and the bytes and the cycles of its constants. */
export interface Cost {
  items: number;
  bytes: number;
  cycles: number;
}

/** Bounds a dry trace. */
export interface Meter {
  spend(kind: keyof Cost, amount: number): void;
  /** Throws if a limit has been passed, or would be by so many more bytes. */
  expectRoom(moreBytes?: number): void;
}

/** An op of a dry trace has asked for elements that depend on a placeholder. */
export class NeedsData extends Error {}

/** An op or a node with so many operands takes as long to handle as a second one. */
export const OPERANDS_PER_OP = 16;

/** Shapes and lists of axes are smaller, and are read without a trip through the heap. */
const MAX_LIST_BYTES = 1024;

export class Trace {
  readonly isDry: boolean;
  readonly nodes: Node[] = [];
  /** The values that came from outside, in the order of their first use. */
  readonly sources: Source[] = [];
  /** The name of each storage that is a constant of the store. The trace has a reference to each. */
  readonly constants = new Map<Storage, Storage>();
  /** What JavaScript has read, of all that cannot change. */
  readonly reads: Value[] = [];
  /** Each tells what has changed since, if that keeps the call from being replayed. */
  readonly assumptions = new Set<() => string | null>();
  results: readonly Value[] = [];
  /** Why the call cannot be replayed, if that is known. */
  refusal: string | null = null;
  /** Of a live trace: whether an upload is an input that each call makes anew, and no constant. */
  isInput: ((upload: Value) => boolean) | null = null;
  /** The storages of the call, and whether each depends on a source that can change. A dry trace's results all do, and are left out. */
  private readonly dependence = new Map<Storage, boolean>();
  private readonly held: Storage[] = [];

  /** With a `meter` it is dry. */
  constructor(
    private readonly engine: Core,
    readonly meter: Meter | null = null,
  ) {
    this.isDry = meter !== null;
  }

  refuse(reason: string): void {
    this.refusal ??= reason;
  }

  has(storage: Storage): boolean {
    return this.dependence.has(storage);
  }

  canChange(storage: Storage): boolean {
    return this.dependence.get(storage) ?? this.isDry;
  }

  /** The kernel that made `storage`, in words. */
  makerOf(storage: Storage): string {
    const node = this.nodes.find(({ outputs }) =>
      outputs.some((output) => output.storage === storage),
    );
    return node ? `the result of ${node.name}` : 'a tensor';
  }

  addPlaceholder(form: Form, kind: SourceKind = 'input'): Value {
    const placeholder = createValue(...form);
    this.sources.push({ placeholder, kind });
    this.dependence.set(placeholder.storage, kind !== 'constant');
    return placeholder;
  }

  /**
   * A placeholder on the memory of `value`, which its own storage tells from any other tensor with
   * these elements. It lasts until `end`.
   */
  addSource(value: Value, kind: SourceKind): Value {
    const lender = value.storage;
    this.engine.scheduler.fill(lender, 'all');
    const placeholder = this.addPlaceholder([value.shape, value.dtype], kind);
    const { storage } = placeholder;
    storage.address = lender.address + value.offset;
    storage.lender = lender.lender ?? lender;
    this.engine.heap.retain(storage.lender);
    if (kind === 'constant') storage.literal = lender.literal;
    return placeholder;
  }

  sawNode(node: Node): void {
    const canChange = node.inputs.some(({ storage }) => this.canChange(storage));
    for (const { storage } of node.outputs) this.dependence.set(storage, canChange);
    this.nodes.push(node);
  }

  /** Notes that `storage`, which may be the name itself, stands for a constant of the store. */
  sawConstant(storage: Storage, name: Storage): void {
    if (this.constants.has(storage)) return;
    this.engine.heap.retain(name);
    this.constants.set(storage, name);
    this.dependence.set(storage, false);
  }

  sawUpload(value: Value): void {
    const { store, heap } = this.engine;
    if (this.isInput?.(value)) {
      value.storage.literal = null;
      heap.retain(value.storage);
      this.sources.push({ placeholder: value, kind: 'input' });
      this.dependence.set(value.storage, true);
      return;
    }
    const name = store.nameContent(value, wordsWith(value, heap.elementsOf(value)));
    this.sawConstant(value.storage, name);
    heap.release(name);
  }

  sawRead(value: Value, kernel: string): void {
    if (!this.canChange(value.storage)) return this.sawConstantRead(value);
    this.refuse(
      `${kernel} needs the data of a tensor to know its result's shape, or to run in JavaScript.`,
    );
  }

  /** Two calls agree only if they have read the same, though it may have led to the same work. */
  sawConstantRead(value: Value): void {
    if (this.has(value.storage)) this.reads.push(value);
  }

  /** Of a dry trace: `value`, on the name of these elements. */
  constantWith(value: Value, elements: Elements): Value {
    const name = this.engine.store.nameContent(value, wordsWith(value, elements));
    return this.adopted(movedTo(value, name));
  }

  /** Of a dry trace: gives the node's results, which are constants if its inputs are. */
  foldOrRecord(node: Node): readonly Value[] {
    const { inputs, outputs, complaint } = node;
    this.meter?.spend('items', 1 + (inputs.length + outputs.length) / OPERANDS_PER_OP);
    if (
      !isFoldable(node) ||
      inputs.some(({ size, storage }) => size > 0 && !this.constants.has(storage))
    ) {
      this.nodes.push(node);
      return outputs;
    }
    this.meter?.spend('cycles', cyclesOf(node));
    const { store } = this.engine;
    const { storage } = store.nothing;
    const named = inputs.map((x) => (x.size > 0 ? x : { ...x, storage, offset: 0 }));
    const results = store.nameResults(foldingOf(node), named);
    for (const result of results) this.adopted(result);
    if (complaint !== null) this.computed(results[results.length - 1]);
    return results;
  }

  /** Of a dry trace: a view of a constant. */
  elementsOf(x: Value): NumericArray {
    const { heap } = this.engine;
    if (x.size === 0) return heap.elementsOf(x);
    if (!this.constants.has(x.storage)) throw new NeedsData();
    const { upload } = constantOf(x.storage);
    return upload && x.storage.bytes <= MAX_LIST_BYTES
      ? viewIn(wordsWith(upload.value, upload.read()).buffer, 0, x)
      : heap.elementsOf(this.computed(x));
  }

  /** Of a dry trace: a constant, on bytes that stay in the heap until `dispose`. */
  computed(constant: Value): Value {
    if (!this.constants.has(constant.storage)) return constant;
    this.meter?.expectRoom();
    this.engine.store.hold(constant.storage);
    this.held.push(constant.storage);
    return computed(this.engine, constant);
  }

  /** Of a live trace: lets go of the sources' memory. Their placeholders remain. */
  end(): void {
    for (const { placeholder } of this.sources) this.engine.heap.release(placeholder.storage);
  }

  dispose(): void {
    for (const name of this.held.splice(0)) this.engine.store.letGo(name);
    for (const name of this.constants.values()) this.engine.heap.release(name);
    this.constants.clear();
  }

  /** Takes over a reference to the constant's name. */
  private adopted(constant: Value): Value {
    this.meter?.spend('bytes', constant.storage.bytes);
    this.sawConstant(constant.storage, constant.storage);
    this.engine.heap.release(constant.storage);
    return constant;
  }
}
