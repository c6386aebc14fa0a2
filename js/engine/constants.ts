/** Brings the store's constants into the heap: it uploads some, and leaves the others to pending nodes. */
import { setElements } from '../graph/elements';
import type { Heap } from '../graph/heap';
import { Storage, type Node, type Value } from '../graph/types';
import { movedTo } from '../graph/value';
import { constantOf, residentOf, type Upload, type WeightStore } from '../plan/store';
import { UPLOAD } from './preparation';
import type { Scheduler } from './scheduler';

/** The parts of the engine that lie below the builder and its traces. */
export interface Core {
  readonly heap: Heap;
  readonly store: WeightStore;
  readonly scheduler: Scheduler;
}

/** When constants are computed: with other pending work, or ahead of it, as preparation.ts does. */
export type Pace = 'later' | 'ahead';

/** A constant that others are being made of. */
interface Source {
  /** By the nodes that are yet to be added. */
  reads: number;
  /** Its bytes, with a reference, as their holder may give way meanwhile. */
  storage: Storage | null;
}

const isKept = (name: Storage): boolean => constantOf(name).holders > 0;

/** One call of `makeConstants`. */
class Making {
  private readonly sources = new Map<Storage, Source>();
  /** Each comes after those that it needs. */
  private readonly missing: Storage[] = [];

  constructor(
    private readonly engine: Core,
    private readonly pace: Pace,
  ) {}

  run(names: readonly Storage[]): void {
    try {
      this.findMissing(names);
      if (this.pace === 'ahead') this.clearTheWay();
      for (const name of this.missing) this.make(name);
    } finally {
      for (const { storage } of this.sources.values())
        if (storage) this.engine.heap.release(storage);
    }
  }

  private findMissing(names: readonly Storage[]): void {
    const seen = new Set<object>();
    // A stack, since a chain of constants can be deeper than that of calls. Null says that the name
    // below it has all that it needs.
    const stack: (Storage | null)[] = names.slice().reverse();
    for (let name; (name = stack.pop()) !== undefined;) {
      if (name === null) {
        this.missing.push(stack.pop() as Storage);
      } else if (residentOf(name) === null && !seen.has(name.producer ?? name)) {
        seen.add(name.producer ?? name);
        stack.push(name, null);
        for (const { storage } of name.producer?.inputs ?? []) {
          this.sourceFor(storage).reads++;
          stack.push(storage);
        }
      }
    }
  }

  private clearTheWay(): void {
    const { heap, scheduler } = this.engine;
    let growth = 0;
    for (const name of this.missing) if (isKept(name)) growth += name.bytes;
    for (const { storage } of this.sources.values()) {
      growth -= storage?.bytes ?? 0;
      if (storage?.producer && !storage.isBeingFilled) scheduler.fill(storage, 'needed');
    }
    heap.reserve(growth);
  }

  private sourceFor(name: Storage): Source {
    let source = this.sources.get(name);
    if (source) return source;
    this.sources.set(name, (source = { reads: 0, storage: residentOf(name) }));
    if (source.storage) this.engine.heap.retain(source.storage);
    return source;
  }

  private make(name: Storage): void {
    const { heap, scheduler } = this.engine;
    const { producer } = name;
    const upload = constantOf(name).upload as Upload;
    const named = producer?.outputs ?? [movedTo(upload.value, name)];
    const results = named.map((x) => {
      const storage = new Storage(x.storage.bytes);
      storage.isHidden = x.storage.isHidden;
      storage.literal = x.storage.literal;
      return movedTo(x, storage);
    });
    try {
      if (producer) {
        this.addNode(producer, results);
      } else if (this.pace === 'ahead') {
        scheduler.add(UPLOAD, [], upload, results, 'weights', null, this.queueFor([], named));
      } else {
        const elements = upload.read();
        scheduler.allocate(results[0].storage);
        setElements(heap.elementsOf(results[0]), upload.value.dtype, elements);
      }
      for (let i = 0; i < named.length; i++) this.deliver(named[i].storage, results[i]);
    } finally {
      for (const { storage } of results) heap.release(storage);
    }
  }

  /** For a node that stands for one on the names `inputs` and `outputs`. */
  private queueFor(inputs: readonly Value[], outputs: readonly Value[]): { add(node: Node): void } {
    const task = {
      isKept: outputs.some(({ storage }) => isKept(storage)),
      onDone: () => inputs.forEach(({ storage }) => constantOf(storage).upload?.onRead?.()),
    };
    return { add: (node) => this.engine.scheduler.preparation.add({ ...task, node }) };
  }

  private addNode(producer: Node, results: Value[]): void {
    const { op, inputs, outputs, attributes, name, complaint } = producer;
    const { heap, scheduler } = this.engine;
    const from = inputs.map((x) => movedTo(x, this.sourceFor(x.storage).storage as Storage));
    const queue = this.pace === 'ahead' ? this.queueFor(inputs, outputs) : undefined;
    scheduler.add(op, from, attributes, results, name, complaint, queue);
    for (const { storage } of inputs) {
      const source = this.sourceFor(storage);
      if (--source.reads > 0) continue;
      heap.release(source.storage as Storage);
      source.storage = null;
    }
  }

  /** Gives a new result to the nodes that will read it, and to the store if it is held. */
  private deliver(name: Storage, result: Value): void {
    const { heap, store } = this.engine;
    const source = this.sources.get(name);
    if (source?.storage === null && source.reads > 0)
      heap.retain((source.storage = result.storage));
    if (isKept(name) && residentOf(name) === null) store.place(name, result);
  }
}

/** Makes those of `names`, which are held, that are missing. What they need is freed as soon as it is read. */
export function makeConstants(engine: Core, names: readonly Storage[], pace: Pace): void {
  new Making(engine, pace).run(names);
}

/**
 * The file's constants from which those of `names` that are not weights pick a small part, as from a
 * table of positions. The next shape will pick another part, so these are worth keeping in the heap.
 */
export function tablesBehind(names: readonly Storage[]): Storage[] {
  const tables = new Set<Storage>();
  const folded = new Set(names.filter((name) => !constantOf(name).isWeights));
  for (const { producer } of folded) {
    for (const { storage } of producer?.inputs ?? []) {
      const { isWeights, upload } = constantOf(storage);
      if (!isWeights) folded.add(storage);
      else if (upload && storage.bytes >= 2 * (producer as Node).outputs[0].storage.bytes)
        tables.add(storage);
    }
  }
  return [...tables];
}

/** `constant`, whose name is held, on bytes that are ready. */
export function computed(engine: Core, constant: Value): Value {
  const { storage: name } = constant;
  if (residentOf(name) === null) makeConstants(engine, [name], 'later');
  const storage = residentOf(name) as Storage;
  engine.scheduler.fill(storage, 'needed');
  return movedTo(constant, storage);
}
