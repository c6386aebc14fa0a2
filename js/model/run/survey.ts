/** Finds the steps of a segment that do other work in one call than in another, by a dry trace of each. */
import type { Storage } from '../../graph/types';
import { sizeOf } from '../../graph/value';
import { isConstant, MAX_KNOWN_SIZE } from '../known';
import { isSequence } from '../sequence';
import type { Operator, Tensor } from '../types';
import { Budget } from './budget';
import { Held } from './held';
import type { Interpreter } from './interpreter';
import type { Program, Step } from './program';
import { identityOf, type Operands, type Segment } from './segment';
import { shapesOf } from './tracing';

/** What a step does. */
export interface Finding {
  readonly step: Step;
  /** Whether an operand has another form, or is another constant, in the other call. */
  readonly varies: boolean;
  /** Whether all its results are constants, such as shapes, so that it adds nothing to a routine. */
  readonly isFolded: boolean;
  /** The large constants that it applies to data, with their numbers of elements. */
  readonly weights: readonly (readonly [Tensor, number])[];
  /** The operators that its subgraphs run. */
  readonly nestedOps: number;
}

export const operatorsOf = (findings: readonly Finding[]): Set<Operator> =>
  new Set(findings.map(({ step }) => step.operator));

type Sighting = Omit<Finding, 'varies'> & { readonly operands: string };

/**
 * Runs the steps one by one. Gives null if one makes a sequence, which cannot pass between plans, or if
 * there is state: the order in which steps read and assign it does not show in their tensors.
 */
function watch(
  interpreter: Interpreter,
  steps: readonly Step[],
  traced: Held<Tensor>,
  names: Held<Storage>,
): Sighting[] | null {
  const { budget } = interpreter.pass;
  const sightings: Sighting[] = [];
  for (const step of steps) {
    const weights: [Tensor, number][] = [];
    let operands = '';
    for (const tensor of step.operator.inputs) {
      const value = tensor ? traced.get(tensor) : undefined;
      operands += `;${identityOf(value)}`;
      if (value && isConstant(value)) names.set(value.storage, value);
      const size = tensor?.data
        ? sizeOf(tensor.shape)
        : value && isConstant(value)
          ? value.size
          : 0;
      if (size > MAX_KNOWN_SIZE) weights.push([tensor as Tensor, size]);
    }
    const opsBefore = budget.nestedOps;
    interpreter.runSteps([step], traced);
    const results = step.operator.outputs.flatMap((tensor) => traced.get(tensor) ?? []);
    if (results.some(isSequence) || !interpreter.state.isEmpty) return null;
    const [isFolded, nestedOps] = [results.every(isConstant), budget.nestedOps - opsBefore];
    sightings.push({ step, operands, isFolded, weights: isFolded ? [] : weights, nestedOps });
  }
  return sightings;
}

/** One for each step, or null if either call cannot be traced to its end, or run in another order. */
export function survey(
  program: Program,
  segment: Segment,
  outer: Interpreter,
  calls: readonly [Operands, Operands],
): Finding[] | null {
  // A constant keeps its identity only while its name lives.
  const names = new Held<Storage>(program.engine.heap);
  const sightingsFor = (operands: Operands): Sighting[] | null => {
    let sightings: Sighting[] | null = null;
    const job = segment.jobFor(outer, operands, (interpreter, traced) => {
      sightings = watch(interpreter, segment.steps, traced, names);
      return [];
    });
    shapesOf(program, job, new Budget(program.size, 'call'), false);
    return sightings;
  };
  try {
    const [earlier, later] = calls.map(sightingsFor);
    if (!earlier || !later) return null;
    return later.map(({ operands, ...rest }, i) => ({
      ...rest,
      varies: operands !== earlier[i].operands,
    }));
  } catch {
    // The earlier call has had its error, and the present one is about to.
    return null;
  } finally {
    names.clear();
  }
}
