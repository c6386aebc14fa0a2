/** A plan that is used once, from the allocation of its memory to the release of its inputs. */
import { totalCycles } from '../graph/cost';
import { BadValueError, KernelError } from '../graph/errors';
import { is, type Code, type Command } from '../graph/operations';
import type { Node, Storage } from '../graph/types';
import { causeOf } from '../loader/errors';
import type { Native } from '../loader/instance';
import type { Caches } from './caches';
import { lendRoom, takeRoomBack } from './growth';
import type { Plan, Planner } from './planner';

export type RunState = ReturnType<Native['advance']>;

/** Hears of each job that has run. A routine's nodes are jobs of their own. */
export type JobListener = (node: Node, ms: number, commands: readonly Command[]) => void;

const addressOf = ({ address }: Storage): number => address;

/** The index of the command that holds `word`. */
const commandAt = (starts: readonly number[], word: number): number =>
  starts.findIndex((start) => start > word) - 1;

export class Run {
  isDone = false;
  /** The first trap. Unlike a bad value, it must be reported even if nobody reads its result. */
  trap: Error | null = null;

  private constructor(
    private readonly planner: Planner,
    private readonly plan: Plan,
    readonly nodes: readonly Node[],
    /** It has a reference to each of these until it is done. */
    private readonly held: Storage[],
    private readonly listeners: readonly JobListener[],
  ) {}

  /**
   * Gives null if the plan does not fit, and then nothing has changed. Otherwise the nodes are the
   * run's, and it can no longer run out of memory.
   * @param mayCache Whether it may take memory that only spares later work.
   */
  static prepare(
    planner: Planner,
    caches: Caches,
    nodes: readonly Node[],
    mayCache: boolean,
    listeners: readonly JobListener[],
  ): Run | null {
    const held: Storage[] = [];
    const plan = planner.plan(nodes, caches.keeper(held, mayCache), true, listeners.length > 0);
    const blocks: Storage[] = [];
    const grown: Storage[] = [];
    for (const { result, donor, grows, base } of plan?.results ?? []) {
      if (!result || donor) continue;
      (grows && lendRoom(planner.heap, result, base, mayCache) ? grown : blocks).push(result);
    }
    for (const arena of plan?.arenas ?? []) blocks.push(arena);
    if (plan && planner.allocateAll(blocks)) {
      return new Run(planner, plan, nodes, held, listeners).begin();
    }
    if (plan) planner.close(plan);
    for (const result of grown) takeRoomBack(planner.heap, result);
    for (const storage of held) planner.heap.release(storage);
    return null;
  }

  get address(): number {
    return this.plan.block.address;
  }

  get cycles(): number {
    return totalCycles(this.nodes);
  }

  /** Works on this thread for about `ms`, or until it is done or a command fails. */
  advance(ms: number): void {
    const { native, resetStack } = this.planner.instance;
    let state: RunState;
    let cause: unknown;
    try {
      state = native.advance(this.address, ms);
    } catch (error) {
      native.recoverFromTrap();
      resetStack();
      state = native.stateOf(this.address);
      cause = error;
    }
    this.settle(state, cause);
  }

  /** Acts on the state in which a thread has left it. Call it once for each. */
  settle(state: RunState, cause?: unknown): void {
    if (state === 'finished') return this.end();
    if (state === 'ready') return;
    const word = this.planner.instance.native.currentWord(this.address);
    const node = this.nodeAt(word);
    const error = this.errorFor(state, node?.complaint, cause);
    error.blame(node?.name ?? 'a kernel', this.planner.heap.bytesInUse);
    if (state !== 'badValue') this.trap ??= error;
    const index = commandAt(this.plan.starts, word);
    if (index < 0) return;
    this.fail(index, error);
    this.failDependents(index + 1);
  }

  private nodeAt(word: number): Node | undefined {
    const { starts, commands } = this.plan;
    const index = commandAt(starts, word);
    const node = commands[index]?.node;
    if (!node || !is(node, 'replay')) return node;
    return node.attributes.commands[commandAt(node.attributes.starts, word - starts[index])].node;
  }

  private errorFor(
    state: RunState,
    complaint: string | null | undefined,
    cause: unknown,
  ): KernelError {
    const { native } = this.planner.instance;
    if (state === 'badValue') {
      const length = native.detailCount(this.address);
      const details = Array.from({ length }, (_, index) => native.detailAt(this.address, index));
      return new BadValueError(complaint ?? 'the data holds the bad value {0}', details);
    }
    const trapped = cause ? `trapped (${causeOf(cause)})` : 'trapped';
    const event =
      state === 'workerSilent'
        ? 'a worker died in the kernel'
        : `the kernel ${state === 'trapped' ? trapped : 'trapped on a worker'}`;
    const error = new KernelError(
      `${event}, so its result is lost. This is a fault of tfjs-backend-lanes or of the engine.`,
    );
    return Object.assign(error, { cause: state === 'trapped' ? cause : undefined });
  }

  private begin(): this {
    const { plan, held } = this;
    for (const { result, donor } of plan.results) {
      if (result === null) continue;
      if (donor !== null) [result.address, donor.address] = [donor.address, 0];
      result.isBeingFilled = true;
      this.planner.heap.retain(result);
      held.push(result);
    }
    for (const node of this.nodes) {
      node.state = 'gone';
      for (const { storage } of node.outputs) storage.producer = null;
    }
    this.planner.link(plan, addressOf);
    if (plan.operands.some(({ storage }) => storage.failure !== null)) this.failDependents(0);
    return this;
  }

  /** Marks a command's results as lost, and takes it out. */
  private fail(index: number, error: Error): void {
    const { commands, starts, firstWord } = this.plan;
    const { header, heap } = this.planner;
    for (const { storage } of commands[index].outputs) storage.failure = error;
    const end = firstWord + starts[index + 1];
    for (let at = firstWord + starts[index]; at < end; at += heap.words[at + header.words]) {
      heap.words[at + header.kernel] = 0;
    }
  }

  private failDependents(from: number): void {
    const { commands } = this.plan;
    for (let index = from; index < commands.length; index++) {
      const lost = commands[index].inputs.find(({ storage }) => storage.failure !== null);
      if (lost?.storage.failure) this.fail(index, lost.storage.failure);
    }
  }

  private report({ starts, commands }: Omit<Code, 'words'>, first: number): void {
    const { header, heap } = this.planner;
    const times = new Float32Array(heap.words.buffer);
    let ms = 0;
    let begin = 0;
    commands.forEach(({ node }, index) => {
      if (commands[index - 1]?.node !== node) begin = index;
      if (is(node, 'replay')) return this.report(node.attributes, first + starts[index]);
      ms += times[first + starts[index] + header.ms];
      if (commands[index + 1]?.node === node) return;
      for (const listener of this.listeners) listener(node, ms, commands.slice(begin, index + 1));
      ms = 0;
    });
  }

  private end(): void {
    const { plan, planner } = this;
    const { heap } = planner;
    this.isDone = true;
    if (this.listeners.length > 0) this.report(plan, plan.firstWord);
    planner.close(plan);
    for (const arena of plan.arenas) heap.deallocate(arena);
    for (const { result } of plan.results) if (result) result.isBeingFilled = false;
    for (const { inputs } of this.nodes) for (const { storage } of inputs) heap.release(storage);
    for (const storage of this.held) heap.release(storage);
  }
}
