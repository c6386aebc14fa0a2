/** What is worked out once for a model, whatever the shapes of a call. */
import type { Engine } from '../../engine/engine';
import { OPERANDS_PER_OP } from '../../engine/trace';
import type { Op } from '../call';
import type { Model } from '../format';
import type { Evaluator, Known } from '../known';
import type { Operator, Port, Signature, Subgraph, Tensor } from '../types';
import type { ModelSize } from './budget';
import type { FileConstants } from './constants';

/** What all passes over one model share. */
export interface Program {
  readonly engine: Engine;
  readonly file: Model;
  /** Whether int64 outputs are given as int32, for a front end that has no int64. */
  readonly narrowsOutputs: boolean;
  /** The numbers of the resource variables, by name. */
  readonly variables: Map<string, number>;
  readonly size: ModelSize;
  readonly constants: FileConstants;
  /** The small constants that have been read. Null for one that cannot be known. */
  readonly knowns: Map<Tensor, Known | null>;
  readonly bodies: WeakMap<Signature | Subgraph, Body>;
}

/** An operator, with all about running it that no shape changes. */
export interface Step {
  readonly operator: Operator;
  readonly op: Op;
  readonly evaluator: Evaluator | undefined;
  /** The inputs that it reads for the last time. */
  readonly spent: readonly Tensor[];
}

/** A subgraph, with the last op that reads each tensor. That is null for an output. */
export interface Body extends Subgraph {
  readonly lastReaders: ReadonlyMap<Tensor | null, Operator | null>;
  /** One for each operator. */
  readonly steps: readonly Step[];
  /** The number of ops that a call of it counts as, apart from those of the subgraphs that it calls. */
  readonly weight: number;
}

export function bodyFrom({ file }: Program, subgraph: Subgraph): Body {
  const lastReaders = new Map<Tensor | null, Operator | null>();
  for (const operator of subgraph.operators)
    for (const tensor of operator.inputs) lastReaders.set(tensor, operator);
  for (const tensor of subgraph.outputs) lastReaders.set(tensor, null);
  const steps = subgraph.operators.map((operator) => ({
    operator,
    op: file.ops.get(operator) as Op,
    evaluator: file.evaluators.get(operator),
    spent: operator.inputs.filter(
      (x): x is Tensor => x !== null && lastReaders.get(x) === operator,
    ),
  }));
  return { ...subgraph, lastReaders, steps, weight: weightOf(subgraph) + totalWeight(steps) };
}

/** The same for each call. */
export function bodyOf(program: Program, owner: Signature | Subgraph): Body {
  const known = program.bodies.get(owner);
  if (known) return known;
  const tensorsOf = (ports: readonly Port[]): Tensor[] => ports.map(({ tensor }) => tensor);
  const subgraph =
    'subgraph' in owner
      ? { ...owner.subgraph, inputs: tensorsOf(owner.inputs), outputs: tensorsOf(owner.outputs) }
      : owner;
  const body = bodyFrom(program, subgraph);
  program.bodies.set(owner, body);
  return body;
}

/** The number of ops that an op or a subgraph counts as, apart from those that it runs. */
const weightOf = ({ inputs, outputs }: Operator | Subgraph): number =>
  1 + Math.floor((inputs.length + outputs.length) / OPERANDS_PER_OP);

export const totalWeight = (steps: readonly Step[]): number =>
  steps.reduce((sum, { operator }) => sum + weightOf(operator), 0);
