/** Turns a trace into a fused graph of its own, in two stages: work on constants, and work on the inputs. */
import { cyclesOf } from '../graph/cost';
import type { Heap } from '../graph/heap';
import { createNode, isFoldable } from '../graph/operations';
import { Storage, type Node, type Value } from '../graph/types';
import { movedTo } from '../graph/value';
import { fuse } from '../passes/fuse';
import { packingOf } from '../plan/caches';
import { formOf, sourcesOf, type Keeper } from '../plan/command';
import { foldingOf, type Derivation } from '../plan/store';
import type { Engine } from './engine';
import type { Trace } from './trace';

export interface Stages {
  /** The nodes that depend on no input. Lowering the body adds to them. */
  readonly prelude: Derivation[];
  readonly body: readonly Node[];
  /** For lowering the body: the packing of constants and variables goes to the prelude. */
  readonly keeper: Keeper;
  /** The graph's storage for each of the trace's. */
  readonly twins: ReadonlyMap<Storage, Storage>;
  readonly results: readonly Value[];
}

/** A copy of the part of a trace that its results and its checks need, with references counted anew. */
class LiveGraph {
  readonly twins = new Map<Storage, Storage>();
  readonly nodes: Node[] = [];
  readonly results: readonly Value[];

  constructor(
    nodes: readonly Node[],
    results: readonly Value[],
    private readonly heap: Heap,
  ) {
    this.results = results.map(this.readTwinOf);
    // From the end, so that a result is needed if it has a twin.
    for (let index = nodes.length - 1; index >= 0; index--) this.addIfNeeded(nodes[index], index);
    this.nodes.reverse();
  }

  readonly twinOf = (value: Value): Value => {
    let twin = this.twins.get(value.storage);
    if (twin === undefined) {
      this.twins.set(value.storage, (twin = new Storage(value.storage.bytes, 0)));
      twin.literal = value.storage.literal;
    }
    return movedTo(value, twin);
  };

  private readonly readTwinOf = (value: Value): Value => {
    const twin = this.twinOf(value);
    this.heap.retain(twin.storage);
    return twin;
  };

  private addIfNeeded(
    { op, attributes, inputs, outputs, name, complaint }: Node,
    order: number,
  ): void {
    if (complaint === null && !outputs.some(({ storage }) => this.twins.has(storage))) return;
    const from = inputs.map(this.readTwinOf);
    const node = createNode(op, attributes, from, outputs.map(this.twinOf), name, order, complaint);
    for (const { storage } of node.outputs) storage.producer = node;
    this.nodes.push(node);
  }
}

/** The work of the checks in `body`, with all that they need. */
export function cyclesToCheck(body: readonly Node[]): number {
  const needed = new Set<Storage>();
  let cycles = 0;
  for (const node of [...body].reverse()) {
    if (node.complaint === null && !node.outputs.some(({ storage }) => needed.has(storage)))
      continue;
    for (const { storage } of node.inputs) needed.add(storage);
    cycles += cyclesOf(node);
  }
  return cycles;
}

function keeperFor(prelude: Derivation[], varying: ReadonlySet<Storage>): Keeper {
  const numbers = new Map<Storage, number>();
  const placeOf = ({ storage, offset }: Value): string => {
    if (!numbers.has(storage)) numbers.set(storage, numbers.size);
    return `${numbers.get(storage)}+${offset}`;
  };
  const seen = new Map<string, Value | null>();
  return (recipe, { name }) => {
    const sources = sourcesOf(recipe);
    const key = `${sources.map(placeOf).join()} ${formOf(recipe)}`;
    const known = seen.get(key);
    if (known) return { value: known, isNew: false };
    const varies = sources.some(({ storage }) => varying.has(storage));
    // What varies is packed as a whole only for a second use, and then lives in the arena.
    if (varies && known === undefined) {
      seen.set(key, null);
      return null;
    }
    const packing = packingOf(recipe, name);
    const [value] = packing.node.outputs;
    seen.set(key, value);
    if (!varies) prelude.push(packing);
    return { value, isNew: varies };
  };
}

/** @param wanted The trace's results, or none for a graph that only checks. */
export function stagesOf(trace: Trace, wanted: readonly Value[], { heap, graph }: Engine): Stages {
  const { twins, nodes, results, twinOf } = new LiveGraph(trace.nodes, wanted, heap);
  const varying = new Set<Storage>();
  for (const { placeholder, kind } of trace.sources) {
    if (kind === 'input') varying.add(twinOf(placeholder).storage);
  }
  const prelude: Derivation[] = [];
  const body: Node[] = [];
  const constants = new Set<Storage>();
  twins.forEach((twin, storage) => trace.canChange(storage) || constants.add(twin));
  fuse(nodes, heap, graph.operators, constants).forEach((node) => {
    const { inputs, outputs, complaint } = node;
    const varies =
      complaint !== null || !isFoldable(node) || inputs.some(({ storage }) => varying.has(storage));
    if (varies) body.push(node);
    else prelude.push(foldingOf(node));
    // What has been checked is read only after its check.
    if (complaint !== null) for (const { storage } of inputs) varying.add(storage);
    if (varies) for (const { storage } of outputs) varying.add(storage);
  });
  return { prelude, body, keeper: keeperFor(prelude, varying), twins, results };
}
