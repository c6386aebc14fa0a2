import { flag } from '../ops/call';
import type { Subgraph, Tensor } from '../types';
import { hasFactors, linksOf, untransposed, type Input } from './links';

/** A table of embeddings that also makes the logits is multiplied as it lies, so it is held once. */
export function withTiedTables(subgraph: Subgraph): Subgraph {
  const links = linksOf(subgraph);
  const tables = new Set<Tensor | null | undefined>(
    subgraph.operators.filter(({ name }) => name === 'Gather').map(({ inputs }) => inputs[0]),
  );
  /** A file may have the table as the logits take it, and gather from its transpose. */
  const turned = new Map<Input, Tensor>();
  const operators = subgraph.operators.map((operator) => {
    const { name, inputs, outputs } = operator;
    if (name === 'Transpose' && tables.has(outputs[0]))
      turned.set(untransposed(links, outputs[0]), outputs[0]);
    const isBareGemm =
      name === 'Gemm' && !inputs[2] && !hasFactors(operator) && !flag(operator, 'transA');
    if (name !== 'MatMul' && !isBareGemm) return operator;
    const matrix = untransposed(links, inputs[1]);
    const hasRows = flag(operator, 'transB') !== (matrix !== inputs[1]);
    const table = hasRows ? matrix : turned.get(matrix);
    return table && tables.has(table) && matrix?.data && matrix.shape.length === 2
      ? { ...operator, name: 'lanes.MatMulTable', inputs: [inputs[0], table] }
      : operator;
  });
  return { ...subgraph, operators };
}
