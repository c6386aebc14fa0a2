import type { Operator, Subgraph, Tensor } from '../types';

/** `seqlens_k` and `total_sequence_length`. */
const LENGTHS = [5, 6];

/**
 * Whether GroupQueryAttention only appends to its cache depends on its lengths, which are data. They
 * are read once for all layers, as soon as they are made, so that the cut waits for little work.
 */
export function withKnownLengths(subgraph: Subgraph): Subgraph {
  const readers = new Map<Tensor, Operator>();
  const rewritten = subgraph.operators.map((operator) => {
    if (operator.name !== 'com.microsoft.GroupQueryAttention') return operator;
    const inputs = operator.inputs.map((x, index) => {
      if (!x || x.data || !LENGTHS.includes(index)) return x;
      const outputs = readers.get(x)?.outputs ?? [{ ...x }];
      readers.set(x, { ...operator, name: 'lanes.KnownIntegers', inputs: [x], outputs });
      return outputs[0];
    });
    return { ...operator, inputs };
  });
  if (readers.size === 0) return subgraph;
  const readersOf = (made: readonly Tensor[]): Operator[] =>
    made.flatMap((x) => readers.get(x) ?? []);
  const operators = rewritten.flatMap((operator) => [operator, ...readersOf(operator.outputs)]);
  return { ...subgraph, operators: [...readersOf(subgraph.inputs), ...operators] };
}
