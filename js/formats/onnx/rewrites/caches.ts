/** Finds the operators that append to an input of the model, and give the result as an output. */
import type { Operator, Subgraph, Tensor } from '../types';

/** The first of each op's inputs that is a past, and the output that extends it. */
const JOINS = new Map<string, readonly [past: number, present: number]>([
  ['Concat', [0, 0]],
  ['Attention', [4, 1]],
  ['com.microsoft.Attention', [4, 1]],
  ['com.microsoft.GroupQueryAttention', [3, 1]],
  ['com.microsoft.MultiHeadAttention', [6, 1]],
]);

/** `tensors`, and all that `links` leads to from them. */
function reached(
  tensors: readonly Tensor[],
  links: ReadonlyMap<Tensor, readonly Tensor[]>,
): Set<Tensor | null> {
  const all = new Set(tensors);
  for (const tensor of all) for (const next of links.get(tensor) ?? []) all.add(next);
  return all;
}

/** An input of a fixed shape cannot take the longer output back. */
const mayGrow = ({ hasRank, shapeSignature }: Tensor): boolean =>
  !hasRank || shapeSignature.includes(-1);

/** @param subgraphs The main one is last. A branch shares the tensors that it captures. */
export function withCaches(subgraphs: readonly Subgraph[]): Subgraph[] {
  const [copies, sources] = [new Map<Tensor, Tensor[]>(), new Map<Tensor, Tensor[]>()];
  const link = (from: Tensor | null | undefined, to: Tensor | undefined): void => {
    if (!from || !to) return;
    if (!copies.get(from)?.push(to)) copies.set(from, [to]);
    if (!sources.get(to)?.push(from)) sources.set(to, [from]);
  };
  for (const { name, inputs, outputs, attributes } of subgraphs.flatMap((x) => x.operators)) {
    if (name === 'Identity') link(inputs[0], outputs[0]);
    if (name !== 'If') continue;
    for (const { type, value } of attributes.named.values())
      if (type === 'graph') value.outputs.forEach((x, i) => link(x, outputs[i]));
  }
  const { inputs, outputs } = subgraphs[subgraphs.length - 1];
  const [pasts, presents] = [reached(inputs.filter(mayGrow), copies), reached(outputs, sources)];
  const marked = (operator: Operator): Operator => {
    const join = JOINS.get(operator.name);
    const extendsCache =
      join && pasts.has(operator.inputs[join[0]]) && presents.has(operator.outputs[join[1]]);
    return extendsCache ? { ...operator, extendsCache } : operator;
  };
  return subgraphs.map((subgraph) => ({ ...subgraph, operators: subgraph.operators.map(marked) }));
}
