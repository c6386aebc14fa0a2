/**
 * Arithmetic on shapes, which is most of the operators of an exported model. These evaluators cover
 * its usual forms in JavaScript, and leave all else to the ops.
 */
import { isCache } from '../../../model/cache';
import { isKnown, isPlain } from '../../../model/known';
import { isSequence } from '../../../model/sequence';
import type { Operator, Subgraph, Tensor } from '../types';
import { ARITHMETIC } from './arithmetic';
import type { Evaluator } from './evaluator';
import { MOVEMENT } from './movement';

const EVALUATORS = new Map(Object.entries({ ...ARITHMETIC, ...MOVEMENT }));

const identity: Evaluator = ([x]) => (isKnown(x) || isSequence(x) || isCache(x) ? x : null);

export function evaluatorFor({ name, outputs }: Operator): Evaluator | undefined {
  if (outputs.length !== 1) return undefined;
  if (name === 'Identity') return identity;
  return isPlain(outputs[0].elementType) ? EVALUATORS.get(name) : undefined;
}

export const readsOnlyShape = ({ name }: Operator): boolean => name === 'Shape' || name === 'Size';

/** Of one condition. More inputs would have too many settings, and long lists take quadratic time. */
const MAX_SOURCES = 8;

/** The inputs that choose a branch of an `If` by themselves, such as a flag or a sampling rate. */
export function switchesOf({ inputs, operators }: Subgraph): Set<Tensor> {
  // The inputs on which each tensor depends, if evaluators can work it out from a few of those.
  const sources = new Map<Tensor | null, Tensor[]>(inputs.map((input) => [input, [input]]));
  const switches = new Set<Tensor>();
  if (!operators.some(({ name }) => name === 'If')) return switches;
  for (const operator of operators) {
    const from = operator.inputs.map((x) => (!x || x.data ? [] : sources.get(x)));
    if (operator.name === 'If') for (const input of from[0] ?? []) switches.add(input);
    if (readsOnlyShape(operator)) sources.set(operator.outputs[0], []);
    else if (evaluatorFor(operator) && from.every((each) => each !== undefined)) {
      const all = [...new Set(from.flat())];
      if (all.length <= MAX_SOURCES) sources.set(operator.outputs[0], all);
    }
  }
  return switches;
}
