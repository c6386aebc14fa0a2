/** The specification wants nodes in the order in which they run. Some tools forget, and ONNX Runtime sorts them. */
import * as schema from '../schema/messages';
import { MAX_NESTING } from './limits';

export interface Node extends Omit<ReturnType<typeof schema.NodeProto>, 'attribute'> {
  readonly attributes: readonly ReturnType<typeof schema.AttributeProto>[];
}

export function nodeOf(message: Uint8Array): Node {
  const { input, output, op_type, domain, overload, attribute } = schema.NodeProto(message);
  const attributes = attribute.map(schema.AttributeProto);
  return { input, output, op_type, domain, overload, attributes };
}

interface Graph extends Omit<ReturnType<typeof schema.GraphProto>, 'node'> {
  readonly nodes: readonly Node[];
  /** The outer values that it reads, once that has been asked. */
  outerNames?: readonly string[];
}

/** Each graph around a nested one looks into it, before it is read itself. */
const graphs = new WeakMap<Uint8Array, Graph>();

export function graphOf(message: Uint8Array): Graph {
  let graph = graphs.get(message);
  if (graph) return graph;
  const { node, ...fields } = schema.GraphProto(message);
  graphs.set(message, (graph = { ...fields, nodes: node.map(nodeOf) }));
  return graph;
}

function outerNamesOf({ input, initializer, nodes, output }: Graph, depth: number): string[] {
  const own = new Set([
    ...input.map((message) => schema.ValueInfoProto(message).name),
    ...initializer.map((message) => schema.TensorPlacement(message).name),
    ...nodes.flatMap(({ output }) => output),
  ]);
  const outputs = output.map((message) => schema.ValueInfoProto(message).name);
  const read = new Set([...nodes.flatMap((node) => namesReadBy(node, depth + 1)), ...outputs]);
  return [...read].filter((name) => !own.has(name));
}

/** Its inputs, and the outer values that its graphs read. */
function namesReadBy({ input, attributes }: Node, depth = 0): readonly string[] {
  if (depth >= MAX_NESTING || !attributes.some(({ g }) => g)) return input;
  const outer = attributes
    .flatMap(({ g }) => (g ? graphOf(g) : []))
    .flatMap((graph) => (graph.outerNames ??= outerNamesOf(graph, depth)));
  return [...input, ...outer];
}

/** Each node after those that it reads, and otherwise as they are. A cycle is left for its reader to find. */
export function sortedNodes(nodes: readonly Node[]): Node[] {
  const writers = new Map<string, Node>();
  nodes.forEach((node) => {
    for (const name of node.output) if (name) writers.set(name, node);
  });
  const [sorted, seen] = [[] as Node[], new Set<Node>()];
  // Not by recursion, since a chain can have thousands.
  const path: [node: Node, unvisited: string[]][] = [];
  const enter = (node: Node | undefined): void => {
    if (!node || seen.has(node)) return;
    seen.add(node);
    path.push([node, namesReadBy(node).slice()]);
  };
  nodes.forEach((first) => {
    for (enter(first); path.length > 0;) {
      const [node, unvisited] = path[path.length - 1];
      const name = unvisited.pop();
      if (name !== undefined) {
        enter(writers.get(name));
      } else {
        sorted.push(node);
        path.pop();
      }
    }
  });
  return sorted;
}
