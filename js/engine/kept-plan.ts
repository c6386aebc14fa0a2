/**
 * Does again what a trace did, on other sources, as one node that runs a routine. The work that
 * depends on no input is the store's: the plan holds those of its results that the routine reads.
 *
 * A plan gives way when memory is short, so any allocation may end it, unless it is held. Whoever
 * allocates between finding or making a plan and replaying it does so within `hold`.
 */
import { BYTE } from '../graph/cost';
import { createNode } from '../graph/operations';
import { Storage, type Node, type Value } from '../graph/types';
import { createBytes, isToBeFilled, movedTo } from '../graph/value';
import { keepRoutine, type KeptRoutine } from '../plan/routine';
import { constantOf, type Derivation } from '../plan/store';
import { makeConstants, tablesBehind, type Pace } from './constants';
import type { Engine } from './engine';
import { Placement } from './placement';
import type { CachedPlan } from './plan-cache';
import { cyclesToCheck, stagesOf, type Stages } from './stages';
import type { Trace } from './trace';

/** What a storage of the plan's graph stands for at present. */
interface Slot {
  value: Value;
  /** The same on its name in the store, if it is a constant or the prelude reads it. */
  named: Value | null;
}

/** In JavaScript, with its values, slots and commands, as V8's heap showed for a text encoder. */
const BYTES_PER_NODE = 2048;

/** Scheduling and running a plan of its own takes about 5 microseconds. */
const REPLAY_CYCLES = 16_000;

const resolved = (value: Value, { storage, offset }: Value): Value =>
  movedTo(value, storage, offset);

const isReady = ({ value: { storage } }: Slot): boolean =>
  !isToBeFilled(storage) && storage.failure === null;

export class KeptPlan implements CachedPlan {
  readonly arenaBytes: number;
  /** Its owner has disposed of it, or it has given way. It can then no longer be held. */
  isDisposed = false;
  private holders = 0;
  private readonly slots = new Map<Storage, Slot>();
  private readonly sources: { slot: Slot | null; feedsPrelude: boolean }[];
  private readonly inputs: Slot[];
  private readonly outputs: Slot[];
  private readonly results: [Value, Slot][];
  private readonly prelude: readonly Derivation[];
  private readonly body: readonly Node[];
  private readonly hasChecks: boolean;
  /** The names of the trace's constants, with a reference to each. */
  private readonly names: Storage[] = [];
  /** The constants that the routine or the caller reads, and the names that are held for them. */
  private readonly constants: Slot[];
  private held: Storage[] = [];
  private hasConstants = false;
  /**
   * A plan of its checks alone. With that, the rest can wait until the caller has let go of the values
   * that the results replace, such as a cache in a variable, and then overwrite them.
   */
  private checker: KeptPlan | null = null;
  private placement: Placement<Slot> | null = null;

  /** Gives null if it would need more than `maxBytes`, or does not fit. */
  static from(trace: Trace, engine: Engine, maxBytes: number): KeptPlan | null {
    const plan = KeptPlan.giving(trace.results, trace, engine, maxBytes);
    if (!plan?.paysToCheckApart()) return plan;
    plan.hold(() => (plan.checker = KeptPlan.giving([], trace, engine, maxBytes)));
    return plan;
  }

  private static giving(
    results: readonly Value[],
    trace: Trace,
    engine: Engine,
    maxBytes: number,
  ): KeptPlan | null {
    const stages = stagesOf(trace, results, engine);
    const kept = keepRoutine(engine.planner, stages.body, stages.keeper, maxBytes);
    if (kept === null) return null;
    const plan = new KeptPlan(engine, trace, stages, kept);
    const bytes = plan.constants.reduce((sum, { value }) => sum + value.size, plan.arenaBytes);
    if (bytes <= maxBytes && engine.plans.add(plan)) return plan;
    plan.dispose();
    return null;
  }

  private constructor(
    private readonly engine: Engine,
    trace: Trace,
    { prelude, body, twins, results }: Stages,
    private readonly kept: KeptRoutine,
  ) {
    this.prelude = prelude;
    this.body = body;
    this.arenaBytes = kept.arenaBytes;
    this.hasChecks = body.some(({ complaint }) => complaint !== null);
    this.inputs = kept.inputs.map((storage) => this.slotOf(storage));
    this.outputs = kept.outputs.map((storage) => this.slotOf(storage));
    this.results = results.map((value) => [value, this.slotOf(value.storage)]);
    const slotsOf = (values: readonly Value[]): Slot[] =>
      values.map(({ storage }) => this.slotOf(storage));
    const feeding = new Set(prelude.flatMap(({ node }) => slotsOf(node.inputs)));
    const derived = new Set(prelude.flatMap(({ node }) => slotsOf(node.outputs)));
    this.sources = trace.sources.map(({ placeholder }) => {
      const slot = this.slots.get(twins.get(placeholder.storage) as Storage) ?? null;
      return { slot, feedsPrelude: slot !== null && feeding.has(slot) };
    });
    trace.constants.forEach((name, storage) => {
      const twin = twins.get(storage);
      if (twin === undefined) return;
      const slot = this.slotOf(twin);
      slot.named = movedTo(slot.value, name);
      engine.heap.retain(name);
      this.names.push(name);
    });
    const read = new Set([...this.inputs, ...this.results.map(([, slot]) => slot)]);
    this.constants = [...read].filter((slot) => slot.named !== null || derived.has(slot));
  }

  /** About what it takes that other plans do not share: its nodes, and the constants that it has folded. */
  get ownBytes(): number {
    let bytes = BYTES_PER_NODE * (this.body.length + this.prelude.length);
    for (const name of this.held) if (!constantOf(name).isWeights) bytes += name.bytes;
    return bytes;
  }

  /** The names of the packed weights that it holds. */
  get packedWeights(): Storage[] {
    return this.held.filter((name) => constantOf(name).isWeights && name.producer !== null);
  }

  /** Gives what `use` returns. Until then the plan keeps its memory, even if it is disposed of. */
  hold<Result>(use: () => Result): Result {
    if (this.isDisposed && this.holders === 0)
      throw new Error('A plan was used after its end. This is a fault of tfjs-backend-lanes.');
    this.holders++;
    try {
      return use();
    } finally {
      if (--this.holders === 0 && this.isDisposed) this.free();
    }
  }

  /**
   * Gives the trace's results for these sources, each with one reference. A live trace sees the
   * plan's own nodes, so they become a part of its plan.
   * @param checksAtOnce Whether a bad value must be thrown now, and not by a later read.
   * @param name is what errors blame.
   */
  replay(sources: readonly Value[], checksAtOnce: boolean, name = 'compile'): Value[] {
    const { graph, scheduler } = this.engine;
    const body = (): Value[] => {
      const checker = checksAtOnce && !graph.trace && !this.checker?.isDisposed && this.checker;
      if (checker) checker.replay(sources, true, name);
      const areNew = this.bind(sources);
      if (areNew) this.makeConstants('later');
      const outputs = this.outputs.map(
        (slot) => (slot.value = graph.own(createBytes(slot.value.size))),
      );
      // The routine does not know of this output. It carries the verdict.
      const token = this.hasChecks ? graph.own(createBytes(1)) : null;
      if (token) outputs.push(token);
      if (outputs.length > 0) this.addReplay(outputs, name, areNew);
      // The results outlive this plan, which a shortage of memory may dispose of.
      const results = this.results.map(([result, { value }]) =>
        graph.share(resolved(result, value)),
      );
      if (graph.trace) this.showTo(graph.trace);
      if (token && checksAtOnce && !checker) scheduler.fill(token.storage, 'all');
      return results;
    };
    return this.hold(() => graph.runKernel(name, true, body));
  }

  /** Has its weights prepared ahead of the first replay. For a trace whose sources are all inputs. */
  warmUp(): void {
    this.hold(() => this.engine.scheduler.prepareNow(() => this.makeConstants('ahead')));
  }

  dispose(): void {
    if (this.isDisposed) return;
    this.isDisposed = true;
    if (this.holders === 0) this.free();
  }

  giveWay(): boolean {
    if (this.holders > 0) return false;
    this.dispose();
    return true;
  }

  /** Whether doing the checks twice costs less than copying what it could overwrite. */
  private paysToCheckApart(): boolean {
    let bytes = 0;
    this.kept.routine.heirs.forEach((heir, i) => {
      if (heir?.grows === false) bytes += this.outputs[i].value.size;
    });
    return (
      this.hasChecks && bytes > 0 && cyclesToCheck(this.body) + REPLAY_CYCLES < 2 * bytes * BYTE
    );
  }

  private free(): void {
    const { heap, store, plans } = this.engine;
    this.checker?.dispose();
    this.place(null);
    for (const name of this.held) store.letGo(name);
    for (const storage of [...this.kept.blocks, ...this.names]) heap.release(storage);
    plans.remove(this);
  }

  /** Until it is bound, a slot has the right size and no memory. */
  private slotOf(storage: Storage): Slot {
    const slot = this.slots.get(storage) ?? { value: createBytes(storage.bytes), named: null };
    this.slots.set(storage, slot);
    return slot;
  }

  /** Gives whether the constants have to be looked up. */
  private bind(values: readonly Value[]): boolean {
    this.sources.forEach(({ slot, feedsPrelude }, index) => {
      if (slot === null) return;
      const value = values[index];
      if (
        feedsPrelude &&
        (value.storage !== slot.value.storage || value.offset !== slot.value.offset)
      ) {
        slot.named = this.engine.scheduler.caches.named(value);
        this.hasConstants = false;
      }
      slot.value = value;
    });
    if (!this.hasConstants) return true;
    return !this.placement?.keeper && this.constants.some(({ value }) => value.storage.failure);
  }

  /** Holds the constants that the sources give at present, and has those made that nobody else has. */
  private makeConstants(pace: Pace): void {
    const { heap, store, plans } = this.engine;
    this.hasConstants = false;
    if (this.placement?.keeper) this.place(null);
    const derived: Storage[] = [];
    for (const derivation of this.prelude) {
      const { inputs, outputs } = derivation.node;
      // Only an empty input has no name.
      const from = inputs.map((x) => resolved(x, this.slotOf(x.storage).named ?? store.nothing));
      store.nameResults(derivation, from).forEach((result, i) => {
        this.slotOf(outputs[i].storage).named = result;
        derived.push(result.storage);
      });
    }
    const old = this.held;
    this.held = this.constants.map(({ named }) => (named as Value).storage);
    this.held.push(...tablesBehind(this.held));
    for (const name of this.held) store.hold(name);
    for (const name of old) store.letGo(name);
    for (const name of derived) heap.release(name);
    plans.trim();
    makeConstants(this.engine, this.held, pace);
    this.constants.forEach((slot, i) => {
      slot.value = movedTo(slot.value, (constantOf(this.held[i]).resident as Value).storage);
    });
    this.hasConstants = true;
  }

  /** @param areNew Whether its constants have just been looked up, as in training at every step. */
  private addReplay(outputs: readonly Value[], name: string, areNew: boolean): void {
    const { heap, plans, scheduler } = this.engine;
    const { kept, constants } = this;
    const arena = plans.arenaFor(this);
    const { address } = arena.storage;
    const wasFixed = Boolean(this.placement?.keeper);
    const fixes = wasFixed || (!areNew && constants.length > 1 && constants.every(isReady));
    if (this.placement?.arenaAddress !== address || fixes !== wasFixed)
      this.place(new Placement(heap, kept, address, this.inputs, fixes ? constants : []));
    const { routine, keeper, inputs: slots } = this.placement as Placement<Slot>;
    const inputs = slots.map(({ value }) => value);
    inputs.push(arena);
    if (keeper) inputs.push(keeper);
    for (const block of kept.blocks) inputs.push(movedTo(createBytes(block.bytes), block));
    scheduler.add('replay', inputs, routine, outputs, name);
  }

  private place(placement: Placement<Slot> | null): void {
    this.placement?.dispose();
    this.placement = placement;
  }

  /** Tells `trace` of the replay that has just been added, node by node. */
  private showTo(trace: Trace): void {
    const between = new Map<Storage, Storage>();
    const shown = (x: Value): Value => {
      const slot = this.slots.get(x.storage);
      if (slot?.named) trace.sawConstant(slot.named.storage, slot.named.storage);
      if (slot) return resolved(x, slot.named ?? slot.value);
      if (!between.has(x.storage)) between.set(x.storage, new Storage(x.storage.bytes));
      return movedTo(x, between.get(x.storage) as Storage);
    };
    for (const { op, attributes, inputs, outputs, name, complaint } of this.body)
      trace.sawNode(
        createNode(op, attributes, inputs.map(shown), outputs.map(shown), name, 0, complaint),
      );
    for (const [, { value, named }] of this.results)
      if (named) trace.sawConstant(value.storage, named.storage);
  }
}
