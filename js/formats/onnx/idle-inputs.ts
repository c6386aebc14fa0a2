/** The inputs that only one branch reads, as in a decoder that has its first step and its later ones in one file. */
import type { ModelFile } from '../../model/types';
import { readsOnlyShape } from './shapes';
import type { Operator, Subgraph, Tensor } from './types';

/** While the input `flag` has this setting, no element of `tensor` is read. */
export interface IdleInput {
  readonly tensor: Tensor;
  readonly flag: Tensor;
  readonly setting: boolean;
}

/** Converters put these before the `If`. They do no harm on any elements. */
const CONVERSIONS = ['Cast', 'DynamicQuantizeLinear', 'Identity'];

/** With repeats. An `If` counts as reading all that its branches capture. */
const readIn = ({ operators, outputs }: Subgraph): (Tensor | null)[] => [
  ...operators.flatMap((operator) => (readsOnlyShape(operator) ? [] : operator.inputs)),
  ...outputs,
];

/** The inputs of `choice` that `branch` reads. A rewrite may have put equal tensors in the place of its captures. */
function passedAndRead({ inputs }: Operator, branch: Subgraph): (Tensor | null)[] {
  const read = new Set(readIn(branch));
  const own = inputs.length - branch.inputs.length;
  return inputs.filter((_, i) => read.has(branch.inputs[i - own]));
}

export function idleInputsOf({ main, subgraphs }: ModelFile): IdleInput[] {
  const subgraph = main.subgraph as Subgraph;
  const choice = subgraph.operators.find(({ name }) => name === 'If');
  const flag = choice?.inputs[0];
  if (!choice || !flag || !subgraph.inputs.includes(flag)) return [];
  const isConversion = ({ name }: Operator): boolean => CONVERSIONS.includes(name);
  const conversions = subgraph.operators.filter(isConversion).reverse();
  const others = subgraph.operators.filter((each) => each !== choice && !isConversion(each));
  const outside = readIn({ ...subgraph, operators: others });
  return [true, false].flatMap((setting) => {
    const branch = choice.attributes.named.get(setting ? 'then_branch' : 'else_branch');
    if (branch?.type !== 'graph') return [];
    const inside = passedAndRead(choice, subgraphs[branch.value.index] as Subgraph);
    const read = new Set([flag, ...outside, ...inside]);
    for (const { inputs, outputs } of conversions)
      if (outputs.some((x) => read.has(x))) read.add(inputs[0]);
    return subgraph.inputs.flatMap((tensor) => (read.has(tensor) ? [] : { tensor, flag, setting }));
  });
}
