/** Applies the patterns to a graph, where nobody else can read the result that a fusion removes. */
import type { Heap } from '../graph/heap';
import type { Operators } from '../graph/operators';
import type { Node, Storage } from '../graph/types';
import { fillsStorage } from '../graph/value';
import { attention, joinedHeads, scaledHeads, splitHeads } from './attention';
import { narrowing, widening } from './bottleneck';
import { chain, twoClamps } from './chain';
import { intoEpilogue } from './epilogue';
import {
  joinedFrame,
  paddedFrame,
  pickedFrame,
  rearrangedFrame,
  sampledFrame,
  steppedFrame,
} from './frame';
import { gelu } from './gelu';
import { hardSwish } from './hard-swish';
import { integerSums } from './integer-sums';
import { layerNorm } from './layer-norm';
import { withChannelsLast } from './layout';
import { zeroPadding } from './padding';
import type { Completion, Pattern, Replacement } from './pattern';
import { replace } from './replace';
import { rotatedInPlace, rotatedPart, rotation } from './rotation';
import { beforeUpsampling } from './upsampling';

/** In order of preference. Chaining takes what is left. */
const PATTERNS = [
  steppedFrame,
  rearrangedFrame,
  pickedFrame,
  joinedFrame,
  paddedFrame,
  sampledFrame,
  zeroPadding,
  beforeUpsampling,
  integerSums,
  intoEpilogue,
  hardSwish,
  widening,
  narrowing,
  splitHeads,
  scaledHeads,
  joinedHeads,
  rotatedPart,
  rotatedInPlace,
  twoClamps,
  chain,
];

/** The patterns by the consumer's op, and then by the producer's. */
const CANDIDATES = new Map<string, Map<string, Pattern[]>>();
for (const each of PATTERNS) {
  for (const consumer of each.consumers) {
    const byProducer = CANDIDATES.get(consumer) ?? new Map<string, Pattern[]>();
    CANDIDATES.set(consumer, byProducer);
    for (const op of each.producers) byProducer.set(op, [...(byProducer.get(op) ?? []), each]);
  }
}

/** The node that makes input `index`, if `consumer` reads all of its result and nobody else can. */
function soleProducer({ inputs }: Node, index: number): Node | null {
  const { storage } = inputs[index];
  const { producer } = storage;
  if (producer === null || storage.references > inputs.length) return null;
  if (producer.outputs.length > 1 || producer.complaint !== null) return null;
  const { dtype } = producer.outputs[0];
  let readers = 0;
  for (let other = 0; other < inputs.length; other++) {
    const input = inputs[other];
    if (input.storage !== storage) continue;
    if (other < index || !fillsStorage(input) || input.dtype !== dtype) return null;
    readers++;
  }
  return readers === storage.references ? producer : null;
}

/**
 * Bytes cost less to read than what is widened from them, so each reader may do that work itself.
 * A concatenation may also look through the copy that a split has made, and a kernel that reads
 * by strides through any copy.
 */
function repeatableProducer({ op, inputs }: Node, index: number): Node | null {
  const { producer } = inputs[index].storage;
  if (op === 'attention' || op === 'rotatePairs')
    return producer?.op === 'stridedCopy' ? producer : null;
  const isSplit = op === 'concat' && producer?.op === 'stridedCopy';
  const source = isSplit ? producer.inputs[0].storage.producer : producer;
  return source?.op === 'widenFrame' ? producer : null;
}

function absorbOneProducer(consumer: Node, heap: Heap, operators: Operators): Node | null {
  const byProducer = CANDIDATES.get(consumer.op);
  if (byProducer === undefined) return null;
  let best: { rank: number; producer: Node; replacement: Replacement } | null = null;
  for (let index = 0; index < consumer.inputs.length; index++) {
    const producer = soleProducer(consumer, index) ?? repeatableProducer(consumer, index);
    const candidates = producer && byProducer.get(producer.op);
    if (!producer || !candidates) continue;
    for (const each of candidates) {
      const rank = PATTERNS.indexOf(each);
      if (best !== null && rank >= best.rank) break;
      const replacement = each.rewrite(producer as never, consumer as never, index, operators);
      if (replacement !== null) best = { rank, producer, replacement };
    }
  }
  return (
    best && replace(consumer, `${best.producer.name}+${consumer.name}`, best.replacement, heap)
  );
}

/** From an idiom's landmark to its last node there are at most so many, as in tfjs-layers' layer norm. */
const MAX_TRAIL = 8;

/** A node that may be the last of an idiom. */
interface Candidate {
  readonly index: number;
  readonly complete: Completion;
  /** The index of the landmark, and the number of nodes since. */
  readonly landmark: number;
  readonly distance: number;
}

function completionFrom(node: Node): Completion | null {
  switch (node.op) {
    case 'elementwise':
      return gelu(node);
    case 'mean':
    case 'reduce':
      return layerNorm(node);
    case 'softmax':
      return attention(node);
    case 'concat':
      return rotation(node);
    default:
      return null;
  }
}

/** In order. A graph without landmarks costs one look at each node. */
function findCandidates(nodes: readonly Node[]): Candidate[] | null {
  let candidates: Candidate[] | null = null;
  let trails: Map<Storage, Candidate> | null = null;
  for (let index = 0; index < nodes.length; index++) {
    const node = nodes[index];
    const complete = completionFrom(node);
    if (complete) {
      (trails ??= new Map<Storage, Candidate>()).set(node.outputs[0].storage, {
        index,
        complete,
        landmark: index,
        distance: 0,
      });
    }
    // A concatenation may also end the formula that it marks.
    if (complete && node.op === 'concat')
      (candidates ??= []).push({ index, complete, landmark: index, distance: 0 });
    if (complete || trails === null) continue;
    let latest: Candidate | undefined;
    for (const { storage } of node.inputs) {
      const trail = trails.get(storage);
      if (trail && trail.landmark > (latest?.landmark ?? -1)) latest = trail;
    }
    if (latest === undefined) continue;
    const candidate = {
      index,
      complete: latest.complete,
      landmark: latest.landmark,
      distance: latest.distance + 1,
    };
    (candidates ??= []).push(candidate);
    const leadsOn = node.op === 'elementwise' || node.op === 'stridedCopy';
    if (leadsOn && candidate.distance < MAX_TRAIL) trails.set(node.outputs[0].storage, candidate);
  }
  return candidates;
}

/**
 * The nodes from the replacement's inputs to `last`, and the tensors between them that others can
 * read.
 */
function innerNodes(last: Node, { inputs }: Replacement): { nodes: Node[]; shared: Storage[] } {
  const nodes = [last];
  const reads = new Map<Storage, number>();
  for (const node of nodes) {
    for (const { storage } of node.inputs) {
      if (storage.producer === null || inputs.some((input) => input.storage === storage)) continue;
      const count = reads.get(storage) ?? 0;
      reads.set(storage, count + 1);
      if (count === 0) nodes.push(storage.producer);
    }
  }
  const shared: Storage[] = [];
  reads.forEach((count, storage) => {
    // Layers share their computed constants.
    if (storage.references > count && storage.bytes > 4) shared.push(storage);
  });
  return { nodes: nodes.sort((a, b) => a.order - b.order), shared };
}

/** Whether `storage` can be filled as late as node `last` of all, which none of its other readers precedes. */
function canWait(storage: Storage, last: number, all: readonly Node[], inner: Node[]): boolean {
  const { order } = storage.producer as Node;
  for (let index = last; all[index].order > order; index--) {
    const node = all[index];
    if (!inner.includes(node) && node.inputs.some((x) => x.storage === storage)) return false;
  }
  return true;
}

/**
 * From the end, so that an idiom takes all that it can.
 * @param isWhole Whether no node besides these reads their results.
 */
function withIdioms(
  nodes: readonly Node[],
  heap: Heap,
  operators: Operators,
  isWhole: boolean,
): readonly Node[] {
  const candidates = findCandidates(nodes);
  if (candidates === null) return nodes;
  const changed = nodes.slice();
  for (const { index, complete } of candidates.reverse()) {
    const last = nodes[index];
    const replacement = last.state === 'gone' ? null : complete(last, operators);
    if (replacement === null) continue;
    const { nodes: inner, shared } = innerNodes(last, replacement);
    const byproduct = shared.length > 0 ? replacement.byproduct : undefined;
    const isWritten = (storage: Storage): boolean =>
      isWhole && storage === byproduct?.storage && canWait(storage, index, nodes, inner);
    if (!shared.every(isWritten)) continue;
    const name = inner.map((node) => node.name).join('+');
    changed[index] = replace(last, name, replacement, heap, byproduct);
  }
  return changed.filter(({ state }) => state !== 'gone');
}

/**
 * `nodes` are in order, with every node that they need. Gives those that do their work now.
 * @param constants are the storages on which work is done once, and not at each run. Only a whole
 * trace has them.
 */
export function fuse(
  nodes: readonly Node[],
  heap: Heap,
  operators: Operators,
  constants?: ReadonlySet<Storage>,
): Node[] {
  const fused: Node[] = [];
  const moved = withChannelsLast(nodes, heap, constants);
  for (let node of withIdioms(moved, heap, operators, constants !== undefined)) {
    for (let next; (next = absorbOneProducer(node, heap, operators)) !== null;) node = next;
    fused.push(node);
  }
  return fused.filter(({ state }) => state !== 'gone');
}
