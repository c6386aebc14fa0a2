/** Hard swish, x * relu6(x + 3) / 6, which models spell out in four ops, as a product's activation. */
import { findOperator } from '../../kernels/elementwise/operator';
import { Program, type Step } from '../../kernels/elementwise/program';
import { memory } from '../native';
import type { Storage } from '../storage';
import type { Value } from '../value';
import { Activation, withActivation } from './epilogue';
import { productWork } from './product';
import type { Rule } from './rule';

/** factor * x^xs * relu6(x + 3)^gates: models multiply the three in every order. */
interface Term {
  readonly factor: number;
  readonly xs: number;
  readonly gates: number;
}

const X: Term = { factor: 1, xs: 1, gates: 0 };
const GATE: Term = { factor: 1, xs: 0, gates: 1 };
const X_PLUS_THREE = 'x + 3';

type Form = Term | typeof X_PLUS_THREE | undefined;

/** A sixth, however its model rounded it, or 1. Moving other factors could move an overflow. */
const isModest = (factor: number): boolean => factor >= 1 / 8 && factor <= 1;

function constantIn({ size, storage, offset }: Value): Term | undefined {
  if (size !== 1 || storage.job !== null) return undefined;
  const [factor] = new Float32Array(memory.buffer, storage.address + offset, 1);
  return { factor, xs: 0, gates: 0 };
}

const isConstant = (term: Term): boolean => term.xs === 0 && term.gates === 0;
const isThree = (term: Term): boolean => isConstant(term) && term.factor === 3;

function formOfStep({ operator, operands }: Step, formOf: (operand: Value) => Form): Form {
  const is = (name: string): boolean => operator === findOperator(name, 'float32');
  if (is('Relu6')) return formOf(operands[0]) === X_PLUS_THREE ? GATE : undefined;
  if (!is('Add') && !is('Multiply') && !is('RealDiv')) return undefined;
  const [a, b] = operands.map(formOf);
  if (typeof a !== 'object' || typeof b !== 'object') return undefined;
  if (is('Add'))
    return (a === X && isThree(b)) || (b === X && isThree(a)) ? X_PLUS_THREE : undefined;
  if (is('RealDiv') && !isConstant(b)) return undefined;
  const factor = is('RealDiv') ? a.factor / b.factor : a.factor * b.factor;
  return isModest(factor) ? { factor, xs: a.xs + b.xs, gates: a.gates + b.gates } : undefined;
}

/** What `steps` make of the elements of `x`, as far as it is a part of hard swish. */
function formOfSteps(steps: readonly Step[], x: Storage): Form {
  const forms: Form[] = [];
  const formOf = (operand: Value): Form => {
    if (operand.storage === x) return X;
    const maker = steps.findIndex(({ result }) => result === operand.storage);
    return maker >= 0 ? forms[maker] : constantIn(operand);
  };
  for (const step of steps) {
    const form = formOfStep(step, formOf);
    if (form === undefined) return undefined;
    forms.push(form);
  }
  return forms[forms.length - 1];
}

/** If the sixth comes last, a second call folds it in. */
export const foldHardSwish: Rule = ({ work }, index, { work: { operation }, output }) => {
  if (!(work instanceof Program) || operation?.kind !== 'product') return null;
  const { activation, lowest } = operation.epilogue;
  const isFolded = activation === Activation.hardSwish;
  if (!isFolded && activation !== Activation.none) return null;
  const form = work.inputs[index].size === work.size ? formOfSteps(work.steps, output) : undefined;
  if (typeof form !== 'object' || form.xs !== 1 || form.gates !== (isFolded ? 0 : 1)) return null;
  const factor = isFolded ? lowest * form.factor : form.factor;
  if (!isModest(factor)) return null;
  const epilogue = withActivation(operation.epilogue, Activation.hardSwish, factor);
  return productWork(operation.product, epilogue);
};
