/** Decides which pending nodes run, and when, and what gives way when memory is short. */
import { OutOfMemoryError } from '../graph/errors';
import type { Heap } from '../graph/heap';
import { createNode } from '../graph/operations';
import type { Operators } from '../graph/operators';
import type { Node, Storage, Value } from '../graph/types';
import { isToBeFilled } from '../graph/value';
import type { Workers } from '../loader/realm';
import { fuse } from '../passes/fuse';
import { Background, nextTask } from '../plan/background';
import { Caches } from '../plan/caches';
import type { Planner } from '../plan/planner';
import { Run, type JobListener } from '../plan/run';
import type { WeightStore } from '../plan/store';
import { countForRead, Pending, withAncestors, withTinyAncestors } from './pending';
import { Preparation, PREPARING_MS } from './preparation';

/** What runs for a read: all that is pending, or only what it needs, fused or node by node. */
export type Reach = 'all' | 'needed' | 'unfused';

type Wait = { readonly done: Promise<unknown> };

export class Scheduler {
  readonly pending: Pending;
  readonly caches: Caches;
  readonly preparation: Preparation;
  /** Replaced, never changed: a run keeps the list that it began with. */
  listeners: readonly JobListener[] = [];
  private readonly heap: Heap;
  private nodeCount = 0;
  private background: Background | null = null;
  private unreportedTrap: Error | null = null;

  constructor(
    private readonly planner: Planner,
    store: WeightStore,
    private readonly operators: Operators,
    private readonly workers: Workers | undefined,
  ) {
    this.heap = planner.heap;
    this.pending = new Pending(planner.heap);
    this.caches = new Caches(store);
    this.preparation = new Preparation(this.heap, {
      fused: (nodes) => this.fused(nodes),
      prepare: (nodes) => this.prepare(nodes, true),
      noteEnd: (run) => this.noteEnd(run),
      runInParts: (nodes) => this.runInParts(nodes),
      makeRoom: () => this.makeRoomToPrepare(),
    });
  }

  /**
   * Adds a node that is to fill `outputs`, which are new.
   * @param queue takes it, if it is not to be pending.
   */
  add(
    op: string,
    inputs: readonly Value[],
    attributes: unknown,
    outputs: readonly Value[],
    name: string,
    complaint: string | null = null,
    queue: { add(node: Node): void } = this.pending,
  ): Node {
    const node = createNode(op, attributes, inputs, outputs, name, this.nodeCount++, complaint);
    for (const { storage } of inputs) this.heap.retain(storage);
    for (const { storage } of outputs) storage.producer = node;
    queue.add(node);
    return node;
  }

  /** Runs all that is pending. Gives the error of the first node that did not fit, if any. */
  flush(): Error | null {
    this.join();
    const nodes = this.fused(this.pending.take());
    const shortage = this.runAtOnce(nodes) ? null : this.runInParts(nodes);
    this.reportTrap();
    return shortage;
  }

  keepWithinBounds(): void {
    const isBusy = this.background !== null || this.preparation.isBusy;
    if (this.pending.isOverBounds(isBusy)) this.flush();
  }

  /** Returns once `storage` holds its elements, or throws why it does not. */
  fill(storage: Storage, reach: Reach): void {
    if (isToBeFilled(storage)) {
      this.runFor(storage, reach);
      this.reportTrap();
    }
    if (storage.failure !== null) throw storage.failure;
  }

  /** `fill`, which leaves the thread free. Gives null if it is done already. */
  fillLater(storage: Storage): Promise<void> | null {
    const readAt = this.nodeCount;
    const first = this.advanceFor(storage, readAt);
    // A loop, since nested promises would let a later read overtake one that has waited longer.
    const wait = async (): Promise<void> => {
      for (let background = first; background; background = this.advanceFor(storage, readAt)) {
        await background.done;
        this.settle(background);
      }
    };
    return first && wait();
  }

  /** Calls `add`, and prepares the weights that it asks for, unless that is deferred. */
  prepareNow(add: () => void): void {
    const { preparation } = this;
    if (preparation.isDeferred) return add();
    // The failure of another's task is not this caller's.
    if (preparation.isBusy) this.join();
    const before = preparation.failure;
    add();
    if (!preparation.isBusy) return;
    this.join();
    this.reportTrap();
    preparation.expectNoFailureSince(before);
  }

  /** Calls `add`, and leaves the thread free until the weights that it asks for are prepared. */
  async prepareLater(add: () => void): Promise<void> {
    const { preparation } = this;
    const before = preparation.failure;
    preparation.deferring(add);
    while (preparation.isBusy) {
      const wait = this.background ?? this.prepareSome();
      if (wait) await wait.done;
      this.settle(wait);
    }
    preparation.expectNoFailureSince(before);
  }

  /** Starts the work that `fillLater` will wait for. */
  begin(storage: Storage): void {
    this.advanceFor(storage, this.nodeCount);
  }

  /** Gives `storage` its block, or throws. */
  allocate(storage: Storage): void {
    if (!this.heap.allocate(storage)) this.makeRoom(() => this.heap.allocate(storage));
  }

  /** Runs pending work, and then drops the caches, until an allocation `fits`. Throws if it never does. */
  makeRoom(fits: () => boolean): void {
    const fitsAfterWork = (): boolean => {
      this.join();
      this.runInParts(this.fused(this.pending.take(true)));
      this.reportTrap();
      return fits();
    };
    if (fitsAfterWork() || (this.caches.drop() && fitsAfterWork())) return;
    throw new OutOfMemoryError(this.heap.bytesRefused);
  }

  private runFor(storage: Storage, reach: Reach): void {
    const prepared = (nodes: Node[]): Node[] => (reach === 'unfused' ? nodes : this.fused(nodes));
    const tiny = storage.producer && withTinyAncestors(storage.producer);
    if (!tiny) this.join();
    if (storage.producer === null) return;
    const takesAll = !tiny && reach === 'all' && storage.producer.state === 'pending';
    const nodes = takesAll
      ? this.pending.keepIdleFrames(this.fused(this.pending.take()), storage)
      : prepared(tiny ?? withAncestors(storage.producer));
    const fitted = this.runAtOnce(nodes);
    if (fitted && storage.producer === null) return;

    this.join();
    const runNeeded = (): Error | null =>
      storage.producer && this.runInParts(withAncestors(storage.producer));
    let shortage = runNeeded();
    // The rest may free what it has been keeping alive.
    this.runInParts(nodes);
    if (shortage === null) return;
    this.runInParts(prepared(this.pending.take(true)));
    shortage = runNeeded();
    if (shortage && this.caches.drop()) shortage = runNeeded();
    if (shortage) throw shortage;
  }

  /** Gives the work that an awaited read has to wait for next, or null once `storage` is filled. */
  private advanceFor(storage: Storage, readAt: number): Wait | null {
    const tiny = storage.producer && withTinyAncestors(storage.producer);
    while (!tiny && isToBeFilled(storage)) {
      const pause = !this.background && this.prepareSome();
      if (pause) return pause;
      const background = this.background ?? this.startInBackground(storage, readAt);
      if (background === null) break;
      if (!background.run.isDone) return background;
      this.settle(background);
    }
    this.fill(storage, 'needed');
    return null;
  }

  /** Gives null if nothing is left to prepare. */
  private prepareSome(): Wait | null {
    return this.preparation.advance(PREPARING_MS) ? null : { done: nextTask() };
  }

  private makeRoomToPrepare(): void {
    const nodes = this.pending.take();
    for (const node of nodes)
      if (node.inputs.some(({ storage }) => storage.isBeingFilled)) this.pending.stall(node);
    this.runInParts(this.fused(this.pending.runnable(nodes)));
    this.caches.drop();
  }

  private settle(wait: Wait | null): void {
    if (this.background === wait) this.joinBackground();
    this.reportTrap();
  }

  /** Gives null, and leaves the work to `fill`, if it does not fit. */
  private startInBackground(storage: Storage, readAt: number): Background | null {
    const { producer } = storage;
    if (producer?.state !== 'pending') return null;
    const taken = this.pending.take();
    const later = taken.splice(countForRead(taken, producer, readAt));
    const nodes = this.pending.keepIdleFrames(this.fused(taken), storage);
    const run = nodes.length > 0 ? this.prepare(nodes, true) : null;
    if (run === null) for (const node of nodes) this.pending.add(node);
    for (const node of later) this.pending.add(node);
    return (this.background =
      run && new Background(run, this.planner.instance.native, this.workers));
  }

  private fused(nodes: readonly Node[]): Node[] {
    return fuse(nodes, this.heap, this.operators);
  }

  private prepare(nodes: readonly Node[], mayCache: boolean): Run | null {
    return Run.prepare(this.planner, this.caches, nodes, mayCache, this.listeners);
  }

  /** Gives whether they fitted. */
  private runAtOnce(nodes: readonly Node[], mayCache = true): boolean {
    if (nodes.length === 0) return true;
    const run = this.prepare(nodes, mayCache);
    if (run === null) return false;
    while (!run.isDone) run.advance(Infinity);
    this.noteEnd(run);
    return true;
  }

  /**
   * Shorter plans free their inputs sooner. A node that does not fit even alone is stalled; gives
   * the error of the first.
   */
  private runInParts(all: readonly Node[]): Error | null {
    const nodes = this.pending.runnable(all);
    if (this.runAtOnce(nodes, false)) return null;
    if (nodes.length === 1) {
      this.pending.stall(nodes[0]);
      return new OutOfMemoryError(this.heap.bytesRefused).blame(
        nodes[0].name,
        this.heap.bytesInUse,
      );
    }
    const half = nodes.length >> 1;
    const first = this.runInParts(nodes.slice(0, half));
    const second = this.runInParts(nodes.slice(half));
    return first ?? second;
  }

  private join(): void {
    this.joinBackground();
    this.preparation.advance(Infinity);
  }

  private joinBackground(): void {
    const { background } = this;
    if (background === null) return;
    this.background = null;
    background.join();
    this.noteEnd(background.run);
  }

  private noteEnd({ trap }: Run): void {
    if (trap === null) return;
    this.unreportedTrap ??= trap;
    this.workers?.endSilent();
  }

  private reportTrap(): void {
    const trap = this.unreportedTrap;
    this.unreportedTrap = null;
    if (trap !== null) throw trap;
  }
}
