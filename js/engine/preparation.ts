/**
 * Uploads and packs the weights of kept plans, ahead of all pending work. It goes a batch at a time,
 * so that each packed form can reuse the room of an earlier source, and it can stop after any slice.
 */
import { setElements } from '../graph/elements';
import { KernelError, OutOfMemoryError } from '../graph/errors';
import type { Heap } from '../graph/heap';
import type { Node } from '../graph/types';
import { clock } from '../loader/platform';
import type { Run } from '../plan/run';
import type { Upload } from '../plan/store';

/** The op of a node whose attributes are an `Upload`. Only this file can run it. */
export const UPLOAD = 'upload';

/** Half a frame at 60 Hz. */
export const PREPARING_MS = 8;
/** Of an upload. They stay in the second-level cache. */
const PIECE_BYTES = 128 * 1024;
/** Small weights share a run, which takes longer to plan than they take to pack. It adds little to the peak. */
const BATCH_SHARE_OF_HEAP = 1 / 32;

interface Task {
  readonly node: Node;
  /** Whether its results are kept. If not, a later task reads them. */
  readonly isKept: boolean;
  onDone(): void;
}

/** What the scheduler does for it. */
export interface Host {
  fused(nodes: readonly Node[]): Node[];
  /** Gives null if the nodes do not fit. */
  prepare(nodes: readonly Node[]): Run | null;
  noteEnd(run: Run): void;
  /** Runs as many as fit, and gives the error of the first that does not. */
  runInParts(nodes: readonly Node[]): Error | null;
  /** Frees what can be freed without the tasks' results. */
  makeRoom(): void;
}

/** Releasing a node's results cancels it. */
const isWanted = ({ state }: Node): boolean => state === 'pending';

function setFilling(nodes: readonly Node[], isBeingFilled: boolean): void {
  for (const { outputs } of nodes)
    for (const { storage } of outputs) storage.isBeingFilled = isBeingFilled;
}

export class Preparation {
  /** Of the latest task that has failed. Its results have it too. */
  failure: Error | null = null;
  /** Set it by `deferring`. If not, whoever adds tasks finishes them, and throws their failure. */
  isDeferred = false;
  private tasks: Task[] = [];
  private buffer: Uint8Array | null = null;
  private batch: Generator<void, void> | null = null;

  constructor(
    private readonly heap: Heap,
    private readonly host: Host,
  ) {}

  get isBusy(): boolean {
    return this.batch !== null || this.tasks.length > 0;
  }

  /** Gives what `action` returns. Its caller will await the tasks that it adds, or what needs them. */
  deferring<Result>(action: () => Result): Result {
    const outer = this.isDeferred;
    this.isDeferred = true;
    try {
      return action();
    } finally {
      this.isDeferred = outer;
    }
  }

  /** Throws if a task has failed since `failure` was `before`. */
  expectNoFailureSince(before: Error | null): void {
    if (this.failure && this.failure !== before) throw this.failure;
  }

  /** To all other work its results look as if a run had begun to fill them. It must need no pending node. */
  add(task: Task): void {
    setFilling([task.node], true);
    this.tasks.push(task);
  }

  /** Works for about `ms`, and gives whether all is done. No other run may be under way. */
  advance(ms: number): boolean {
    if (!this.isBusy) return true;
    const end = clock.now() + ms;
    do {
      if ((this.batch ??= this.runBatch(this.takeBatch())).next().done) this.batch = null;
    } while (this.isBusy && clock.now() < end);
    return !this.isBusy;
  }

  private takeBatch(): Task[] {
    let room = this.heap.bytesInUse * BATCH_SHARE_OF_HEAP;
    const last = this.tasks.findIndex(
      ({ node, isKept }) => (room -= node.outputs[0].storage.bytes) < 0 && isKept,
    );
    return this.tasks.splice(0, last + 1 || Infinity);
  }

  private *runBatch(tasks: readonly Task[]): Generator<void, void> {
    const nodes = tasks.map(({ node }) => node);
    for (const node of nodes) if (node.op === UPLOAD) yield* this.upload(node);
    yield* this.compute(nodes.filter(isWanted));
    for (const task of tasks) task.onDone();
  }

  private *upload(node: Node): Generator<void, void> {
    const { heap } = this;
    const [result] = node.outputs;
    const { storage, dtype } = result;
    if (!isWanted(node)) return;
    try {
      const elements = (node.attributes as Upload).read();
      if (!heap.allocate(storage)) {
        this.host.makeRoom();
        if (!isWanted(node)) return;
        if (!heap.allocate(storage)) throw new OutOfMemoryError(heap.bytesRefused);
      }
      if (elements instanceof Uint8Array && dtype === 'uint8') {
        for (let first = 0; first < elements.length && isWanted(node); first += PIECE_BYTES) {
          const piece = elements.subarray(first, first + PIECE_BYTES);
          (heap.elementsOf(result) as Uint8Array).set(this.aligned(piece), first);
          if (piece.length === PIECE_BYTES) yield;
        }
      } else {
        setElements(heap.elementsOf(result), dtype, elements);
      }
      this.end(node, null);
    } catch (error) {
      if (error instanceof KernelError) error.blame(node.name, heap.bytesInUse);
      this.end(node, error as Error);
    }
  }

  /** V8 copies into shared memory byte by byte unless both ends are aligned, which is slower than two copies. */
  private aligned(piece: Uint8Array): Uint8Array {
    if (piece.byteOffset % 8 === 0) return piece;
    (this.buffer ??= new Uint8Array(PIECE_BYTES)).set(piece);
    return this.buffer.subarray(0, piece.length);
  }

  private *compute(unfused: readonly Node[]): Generator<void, void> {
    if (unfused.length === 0) return;
    const { host } = this;
    setFilling(unfused, false);
    const nodes = host.fused(unfused);
    try {
      const run = host.prepare(nodes);
      if (run) {
        for (run.advance(PREPARING_MS / 2); !run.isDone; run.advance(PREPARING_MS / 2)) yield;
        return host.noteEnd(run);
      }
      setFilling(nodes, true);
      host.makeRoom();
      setFilling(nodes, false);
      const shortage = host.runInParts(nodes);
      if (shortage) throw shortage;
    } catch (error) {
      for (const node of nodes) this.end(node, error as Error);
    }
  }

  /** For a node that no run will end. */
  private end(node: Node, failure: Error | null): void {
    if (node.state === 'gone') return;
    node.state = 'gone';
    this.failure = failure ?? this.failure;
    for (const { storage } of node.outputs)
      Object.assign(storage, { producer: null, isBeingFilled: false, failure });
    for (const { storage } of node.inputs) this.heap.release(storage);
  }
}
