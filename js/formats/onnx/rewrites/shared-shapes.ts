/**
 * Exporters compute a shape anew for each use, a third of it from constants alone. This works out the
 * constants now, and keeps one of each set of equal operators on integers, so that a new shape costs less.
 */
import { viewIn, wordsWith } from '../../../graph/elements';
import type { Value } from '../../../graph/types';
import { createValue } from '../../../graph/value';
import { isKnown, knownConstant, textOf, type Known } from '../../../model/known';
import { bytesIn, constantTensor } from '../reader/tensors';
import { settingsOf } from '../settings';
import { evaluatorFor } from '../shapes';
import type { Operator, Subgraph, Tensor } from '../types';

function tensorOf({ name, elementType }: Tensor, { shape, dtype, scalars }: Known): Tensor {
  const value = createValue(shape, dtype);
  const elements = viewIn(wordsWith(value, scalars).buffer, 0, value);
  return constantTensor(name, elementType, shape, bytesIn(elements));
}

class Sharing {
  private readonly replacements = new Map<Tensor, Tensor>();
  private readonly knowns = new Map<Tensor, Known | null>();
  /** Equal for tensors that are sure to be equal. */
  private readonly keys = new Map<Tensor | null, string>();
  private readonly results = new Map<string, Tensor>();

  constructor(private readonly outputs: ReadonlySet<Tensor>) {}

  /** The operator on what stands for its inputs, or nothing if another tensor stands for its result. */
  visit(given: Operator): Operator | [] {
    const inputs = given.inputs.map((x) => x && (this.replacements.get(x) ?? x));
    const operator = { ...given, inputs };
    const [output] = operator.outputs;
    const isShareable = evaluatorFor(operator) ?? operator.name === 'NonZero';
    if (!isShareable || operator.outputs.length !== 1 || this.outputs.has(output)) return operator;
    const replacement = this.folded(operator) ?? this.earlier(operator);
    if (!replacement) return operator;
    this.replacements.set(output, replacement);
    return [];
  }

  private folded(operator: Operator): Tensor | null {
    const values: (Value | null)[] = [];
    for (const tensor of operator.inputs) {
      const value = tensor && this.knownOf(tensor);
      if (tensor && !value) return null;
      values.push(value);
    }
    const result = evaluatorFor(operator)?.(values, operator);
    return isKnown(result) ? tensorOf(operator.outputs[0], result) : null;
  }

  /** Floats are left alone, as a second reader would keep them from fusing. */
  private earlier(operator: Operator): Tensor | undefined {
    const {
      name,
      inputs,
      outputs: [output],
    } = operator;
    if (output.elementType !== 'int64') return undefined;
    const key = JSON.stringify([name, settingsOf(operator), inputs.map((x) => this.keyOf(x))]);
    const earlier = this.results.get(key);
    if (!earlier) this.results.set(key, output);
    return earlier;
  }

  private keyOf(tensor: Tensor | null): string {
    let key = this.keys.get(tensor);
    if (key === undefined) {
      const known = tensor && this.knownOf(tensor);
      this.keys.set(tensor, (key = known ? textOf(known) : String(this.keys.size)));
    }
    return key;
  }

  private knownOf(tensor: Tensor): Known | null {
    if (!tensor.data) return null;
    if (!this.knowns.has(tensor)) this.knowns.set(tensor, knownConstant(tensor, tensor.data));
    return this.knowns.get(tensor) ?? null;
  }
}

export function withSharedShapes(subgraph: Subgraph): Subgraph {
  const sharing = new Sharing(new Set(subgraph.outputs));
  return { ...subgraph, operators: subgraph.operators.flatMap((each) => sharing.visit(each)) };
}
