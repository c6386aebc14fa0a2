/**
 * Outputs that stay in the heap until they are read. One that comes back as an input never leaves it.
 *
 * Programs need not dispose of them, and the garbage collector neither sees the heap nor calls back
 * within a chain of promises. So old ones are copied out, after which they are its to free. Those that
 * share a block, as the earlier states of a cache do, count once, and share one copy.
 */
import type { Engine } from '../engine/engine';
import { copyOf } from '../graph/builder';
import { viewIn } from '../graph/elements';
import type { NumericArray } from '../graph/heap';
import type { Storage, Value } from '../graph/types';
import { bytesOf, createBytes, movedTo } from '../graph/value';
import { copyInOrder, isCache } from './cache';

/** Of the blocks that no model's latest call has made or taken. */
const MAX_OLD_BYTES = 32 * 2 ** 20;

/** V8 begins a full collection when arrays have grown by so much. */
const MIN_NOTICED_BYTES = 64 * 2 ** 20;

/** Stands for a call of a model. */
export interface Occasion {
  isLatest: boolean;
}

const blockOf = ({ storage }: Value): Storage => storage.lender ?? storage;

/** Without it, or until it is heard from, the budget bounds their memory. It keeps what it watches alive. */
const collected =
  typeof FinalizationRegistry === 'undefined'
    ? null
    : new FinalizationRegistry<Output>((output) => output.dispose());

export class Output {
  private isInHeap = true;
  /** Of its block, once that has been copied out. */
  private copy: ArrayBufferLike | null = null;
  private elements: NumericArray | null = null;

  /** @param value is ready. This takes over a reference to it. */
  constructor(
    private readonly unread: UnreadOutputs,
    readonly value: Value,
  ) {}

  /** Disposes of it if `owner` is collected while it is in the heap. */
  belongTo(owner: object): void {
    collected?.register(owner, this, this);
  }

  /** Its value for a call on `engine`, with no reference, if that is still in the heap. */
  valueFor(engine: Engine, occasion: Occasion): Value | null {
    const { unread, value } = this;
    if (!this.isInHeap || unread.engine !== engine) return null;
    unread.note(value, occasion);
    return value;
  }

  /** The same array each time. Not after `dispose`. */
  read(): NumericArray {
    const { value, copy } = this;
    if (this.elements) return this.elements;
    const { heap } = this.unread.engine;
    if (!copy) heap.bytesRead += bytesOf(value);
    const view = copy ? viewIn(copy, 0, value) : heap.elementsOf(value);
    const elements = isCache(value) ? copyInOrder(view as Float32Array, value) : copyOf(view);
    this.dispose();
    return (this.elements = elements);
  }

  dispose(): void {
    this.moveTo(null);
    this.elements = null;
  }

  /** Leaves the heap, for a copy of its block or for good. */
  moveTo(copy: ArrayBufferLike | null): void {
    this.copy = copy;
    if (!this.isInHeap) return;
    this.isInHeap = false;
    collected?.unregister(this);
    this.unread.forget(this);
    this.unread.engine.dispose(this.value.storage);
  }
}

interface Entry {
  readonly outputs: Set<Output>;
  readonly occasion: Occasion;
}

export class UnreadOutputs {
  private static readonly all = new WeakMap<Engine, UnreadOutputs>();
  /** By block, the least recently used first. */
  private readonly entries = new Map<Storage, Entry>();

  private constructor(readonly engine: Engine) {
    engine.scheduler.caches.others.add(this);
  }

  static of(engine: Engine): UnreadOutputs {
    const unread = this.all.get(engine) ?? new UnreadOutputs(engine);
    this.all.set(engine, unread);
    return unread;
  }

  /** Takes over a reference to `value`, which is ready. */
  add(value: Value, occasion: Occasion): Output {
    const output = new Output(this, value);
    this.note(value, occasion).outputs.add(output);
    return output;
  }

  /** Notes that a call has made or taken a value of an output. */
  note(value: Value, occasion: Occasion): Entry {
    const block = blockOf(value);
    const known = this.entries.get(block);
    if (known?.occasion === occasion) return known;
    const entry = { outputs: known?.outputs ?? new Set<Output>(), occasion };
    this.entries.delete(block);
    this.entries.set(block, entry);
    return entry;
  }

  forget(output: Output): void {
    const block = blockOf(output.value);
    const { outputs } = this.entries.get(block) as Entry;
    outputs.delete(output);
    if (outputs.size === 0) this.entries.delete(block);
  }

  /** Copies the oldest out, until the rest are within the budget. */
  trim(): void {
    let excess = this.excess();
    for (const [block, { outputs, occasion }] of this.entries) {
      if (excess <= 0) return;
      if (occasion.isLatest) continue;
      this.copyOut(block, outputs);
      excess -= block.bytes;
    }
  }

  /**
   * If the next `trim` would copy much, shows the collector how much is at stake, so that it may find
   * those outputs unreachable first. An array that is never written takes no memory, but is counted.
   */
  askForCollection(): void {
    const excess = this.excess();
    if (excess >= MIN_NOTICED_BYTES) void new ArrayBuffer(Math.min(excess, 4 * MIN_NOTICED_BYTES));
  }

  /** Copies all of them out, when memory is short. Gives whether there were any. */
  giveWay(): boolean {
    const hadAny = this.entries.size > 0;
    for (const [block, { outputs }] of this.entries) this.copyOut(block, outputs);
    return hadAny;
  }

  private copyOut(block: Storage, outputs: ReadonlySet<Output>): void {
    const [first] = outputs;
    if (outputs.size === 1 && !isCache(first.value)) return void first.read();
    let bytes = 0;
    for (const { value } of outputs) bytes = Math.max(bytes, value.offset + bytesOf(value));
    const { buffer } = this.engine.read(movedTo(createBytes(bytes), block));
    for (const output of outputs) output.moveTo(buffer);
  }

  private excess(): number {
    let excess = -MAX_OLD_BYTES;
    this.entries.forEach(({ occasion }, { bytes }) => {
      if (!occasion.isLatest) excess += bytes;
    });
    return excess;
  }
}
