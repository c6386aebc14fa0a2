/** The nodes that wait, in the order of their calls, and the bounds on them. */
import { cyclesOf, totalCycles } from '../graph/cost';
import type { Heap } from '../graph/heap';
import { is } from '../graph/operations';
import type { Node, Storage, Value } from '../graph/types';
import { Backlog } from './backlog';

// Training reads few results, so what waits is bounded. Brief work runs at the first bound, while
// its nodes are in the cache (an LSTM's training took 10% longer at 1,024); long work waits, as it would block the thread.
const BRIEF_NODES = 256;
/** About as long as it takes JavaScript to make so many nodes, twice over. */
const BRIEF_CYCLES = 10e6;
const MAX_NODES = 32_768;
/** Graphs compute shapes with a few nodes of a few elements, and read them back in mid-graph. */
const TINY_CYCLES = 1000;
const MAX_TINY_NODES = 64;

/** A camera's loop holds a frame and a few of its forms. Every read looks at each of them again. */
const MAX_IDLE_FRAMES = 8;

const countOf = (node: Node): number => (is(node, 'replay') ? node.attributes.commands.length : 1);

export class Pending {
  readonly backlog: Backlog;
  /** Some of these have gone since. */
  private nodes: Node[] = [];
  private stalled: Node[] = [];
  /** Their number, with a routine counted as its own nodes. */
  private count = 0;
  private nextLook = BRIEF_NODES;

  constructor(heap: Heap) {
    this.backlog = new Backlog(heap);
  }

  add(node: Node): void {
    this.nodes.push(node);
    this.count += countOf(node);
  }

  /** @param isBusy Whether running anything means waiting for work in the background. */
  isOverBounds(isBusy: boolean): boolean {
    if (this.backlog.isTooLarge(this.nodes)) return true;
    if (this.count <= this.nextLook) return false;
    this.nodes = this.nodes.filter(({ state }) => state === 'pending');
    const count = (this.count = this.nodes.reduce((sum, node) => sum + countOf(node), 0));
    this.nextLook = count + Math.max(count, BRIEF_NODES);
    if (count < BRIEF_NODES / 2) return false;
    return count >= MAX_NODES || (!isBusy && totalCycles(this.nodes) < BRIEF_CYCLES);
  }

  /** Hands over all the nodes that can run. The stalled are left out, unless they are wanted. */
  take(withStalled = false): Node[] {
    let { nodes } = this;
    this.nodes = [];
    this.nextLook = BRIEF_NODES;
    this.count = 0;
    this.backlog.reset();
    if (this.stalled.length > 0)
      this.stalled = this.stalled.filter(({ state }) => state === 'stalled');
    if (withStalled) nodes = revived([...new Set([...nodes, ...this.stalled.splice(0)])]);
    return this.runnable(nodes);
  }

  /**
   * Takes back the images of bytes that none of the fused `nodes` reads, but for `wanted`, and gives
   * the rest. So a frame that its caller holds until the answer has come is never widened.
   */
  keepIdleFrames(nodes: Node[], wanted: Storage): Node[] {
    const frames = nodes.filter((node) => is(node, 'widenFrame')).slice(-MAX_IDLE_FRAMES);
    const idle: Node[] = frames.filter(
      ({ inputs: own, outputs: [{ storage }] }) =>
        storage !== wanted &&
        // It goes to the front of those that wait, so it must need none of them.
        own.every((input) => input.storage.producer === null) &&
        !nodes.some(({ inputs }) => inputs.some((input) => input.storage === storage)),
    );
    for (const node of idle) this.add(node);
    return idle.length === 0 ? nodes : nodes.filter((node) => !idle.includes(node));
  }

  /** Leaves out the nodes that have gone, and stalls those that need a stalled one. */
  runnable(nodes: readonly Node[]): Node[] {
    return nodes.filter((node) => {
      if (node.state !== 'pending') return false;
      if (this.stalled.length === 0) return true;
      const isBlocked = node.inputs.some(({ storage }) => storage.producer?.state === 'stalled');
      if (isBlocked) this.stall(node);
      return !isBlocked;
    });
  }

  /** It is tried again only when it is needed, so that it costs other work nothing. */
  stall(node: Node): void {
    node.state = 'stalled';
    this.stalled.push(node);
  }
}

/**
 * How many of `nodes`, which are in order, run for an awaited read of `wanted`. The rest is left to
 * later reads, so that this one does not wait for their work. A run is never brief if more is
 * pending, and takes along what was queued before the read and builds on it, such as a backward pass.
 * @param readAt The order of the first node that came after the read.
 */
export function countForRead(nodes: readonly Node[], wanted: Node, readAt: number): number {
  if (wanted === nodes[nodes.length - 1]) return nodes.length;
  let count = 0;
  for (let cycles = 0; count < nodes.length; cycles += cyclesOf(nodes[count++]))
    if (nodes[count].order > wanted.order && cycles >= BRIEF_CYCLES) break;
  const isTaken = ({ storage: { producer } }: Value): boolean =>
    producer !== null && producer.order <= nodes[count - 1].order;
  for (let next = count; nodes[next]?.order < readAt; next++)
    if (nodes[next].inputs.some(isTaken)) count = next + 1;
  return count;
}

function revived(nodes: Node[]): Node[] {
  for (const node of nodes) if (node.state === 'stalled') node.state = 'pending';
  return nodes.sort((a, b) => a.order - b.order);
}

function findAncestors(node: Node, accepts: (node: Node, count: number) => boolean): Node[] | null {
  const found = [node];
  let seen: Set<Node> | undefined;
  for (const next of found) {
    if (!accepts(next, found.length)) return null;
    for (const { storage } of next.inputs) {
      const { producer } = storage;
      if (producer === null || (seen ??= new Set()).has(producer)) continue;
      seen.add(producer);
      found.push(producer);
    }
  }
  return revived(found);
}

/** `node` and all that it needs, in order. None of them is stalled afterwards. */
export const withAncestors = (node: Node): Node[] => findAncestors(node, () => true) ?? [];

/** `withAncestors`, if they are next to no work and need nothing from the background. */
export const withTinyAncestors = (node: Node): Node[] | null =>
  findAncestors(
    node,
    (next, count) =>
      count <= MAX_TINY_NODES &&
      next.op !== 'replay' &&
      cyclesOf(next) <= TINY_CYCLES &&
      !next.outputs[0].storage.isBeingFilled &&
      !next.inputs.some(({ storage }) => storage.isBeingFilled),
  );
