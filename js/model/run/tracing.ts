/** The passes over a model that make a dry trace: for a plan, for shapes, and for the first state. */
import { KeptPlan } from '../../engine/kept-plan';
import { PlanTable } from '../../engine/plan-table';
import { NeedsData, Trace } from '../../engine/trace';
import { KernelError, refuse } from '../../graph/errors';
import type { DType, Shape, Value } from '../../graph/types';
import { MAX_BYTES } from '../../graph/value';
import { fill } from '../../ops/common/fill';
import { asCache, cacheAxisOf } from '../cache';
import type { StateKey } from '../call';
import type { Operator } from '../types';
import { Budget, LimitError, OverBudget } from './budget';
import { Held } from './held';
import { Interpreter, type Pass, type State } from './interpreter';
import type { Program } from './program';

/** All that a plan depends on about a value. */
export type Form = readonly [shape: Shape, dtype: DType, cacheAxis?: number];

/** A call of a model, or of a segment of it, but for its data. */
export interface Job extends Pick<Pass, 'hasDeclaredShapes' | 'depth'> {
  readonly forms: readonly Form[];
  readonly state: State;
  /** Gives the results. Constants that later work is to know as such go to `constants` instead. */
  work(interpreter: Interpreter, inputs: Value[], constants: Held<number>): Value[];
}

export const formOf = (x: Value): Form => [x.shape, x.dtype, cacheAxisOf(x)];

export const textOfForm = ([shape, dtype, axis]: Form): string =>
  `${dtype}[${shape.join()}]${axis ?? ''}`;

/** Jobs that do the same work have the same plan if they have the same key. */
export function keyOf({ forms, state }: Pick<Job, 'forms' | 'state'>): string {
  let text = '';
  for (const form of forms) text += textOfForm(form);
  for (const [key, { shape, dtype }] of state)
    text += ` ${typeof key === 'number' && key} ${dtype}[${shape.join()}]`;
  return text;
}

/** About what an entry of a table takes in JavaScript, with its key, before it has any node. */
const EMPTY_PLAN_BYTES = 4096;

/** What came of planning a job. */
export class Planned {
  plan: KeptPlan | null = null;
  /** Why there is no plan. */
  obstacle: 'data' | 'budget' | 'memory' | null = null;
  /** The operator at which the trace has stopped, if that was for data. */
  cut: Operator | null = null;
  /** Of the results, if the job has been traced to its end. */
  shapes: readonly Shape[] | null = null;
  /** Of the results that are caches. */
  cacheAxes: readonly (number | undefined)[] = [];
  /** What the plan's results after the job's own stand for. */
  stateKeys: readonly StateKey[] = [];
  nestedOps = 0;
  bytes = EMPTY_PLAN_BYTES;
  readonly constants: Held<number>;

  constructor(private readonly program: Program) {
    this.constants = new Held(program.engine.heap);
  }

  /** Gives the results and the new state, which the running kernel owns. There must be a plan. */
  replay(inputs: readonly Value[], state: State, checksAtOnce: boolean): [Value[], State] {
    const { stateKeys } = this;
    const sources = [...inputs, ...state.map(([, value]) => value)];
    // A bad index must not spoil the state.
    const checks = checksAtOnce || stateKeys.length > 0;
    const results = (this.plan as KeptPlan).replay(sources, checks, 'model');
    for (const result of results) this.program.engine.graph.own(result);
    const after = results.splice(results.length - stateKeys.length);
    const values = results.map((x, i) => asCache(x, this.cacheAxes[i]));
    return [values, stateKeys.map((key, i) => [key, after[i]])];
  }

  dispose(): void {
    this.plan?.dispose();
    this.constants.clear();
  }
}

/** For the plans of so many of the model's operators, which get their share of its room. */
export const planTableFor = ({ file, size }: Program, ops: number): PlanTable<Planned> =>
  new PlanTable(undefined, ((file.format.planBytes ?? 0) * ops) / Math.max(size.ops, 1));

/** Calls `use` within a kernel. */
function interpretDry(
  program: Program,
  pass: Pass,
  use: (interpreter: Interpreter, trace: Trace) => void,
): void {
  const { engine } = program;
  const trace = new Trace(engine, pass.budget);
  const interpreter = new Interpreter(program, pass);
  try {
    engine.graph.withTrace(trace, () =>
      engine.graph.runKernel('model', true, () => (use(interpreter, trace), [])),
    );
  } finally {
    interpreter.state.clear();
    trace.dispose();
  }
}

/**
 * @param onZeros Whether the inputs and the state are zeros, which the ops can then read.
 * @param makePlan is asked if the job is traced to its end.
 */
function traceJob(
  program: Program,
  job: Job,
  budget: Budget,
  onZeros: boolean,
  makePlan?: (trace: Trace) => KeptPlan | null,
): Planned {
  const planned = new Planned(program);
  const { hasDeclaredShapes, depth } = job;
  try {
    interpretDry(program, { budget, hasDeclaredShapes, depth }, (interpreter, trace) => {
      const standIn = ([shape, dtype, axis]: Form): Value =>
        onZeros
          ? fill(interpreter.graph, shape, dtype, 0)
          : asCache(trace.addPlaceholder([shape, dtype]), axis);
      const inputs = job.forms.map(standIn);
      for (const [key, value] of job.state) interpreter.assign(key, standIn(formOf(value)));
      let results: Value[];
      try {
        results = job.work(interpreter, inputs, planned.constants);
      } catch (error) {
        if (error instanceof NeedsData) planned.cut = interpreter.operator;
        throw error;
      }
      const after = interpreter.state.entries;
      trace.results = [...results, ...after.map(([, value]) => value)];
      planned.shapes = results.map(({ shape }) => shape);
      planned.cacheAxes = results.map(cacheAxisOf);
      planned.stateKeys = after.map(([key]) => key);
      planned.nestedOps = budget.nestedOps;
      planned.plan = makePlan?.(trace) ?? null;
      if (planned.plan === null) planned.obstacle = 'memory';
    });
    planned.plan?.warmUp();
    if (planned.plan) program.constants.file.sawPlan(planned.plan);
    planned.bytes += planned.plan?.ownBytes ?? 0;
  } catch (error) {
    planned.dispose();
    if (!(error instanceof NeedsData || error instanceof OverBudget)) throw error;
    planned.obstacle = error instanceof NeedsData ? 'data' : 'budget';
  }
  return planned;
}

/** The obstacle is `memory` if the plan would need more than `maxBytes`, or does not fit. */
export const planJob = (program: Program, job: Job, budget: Budget, maxBytes: number): Planned =>
  traceJob(program, job, budget, false, (trace) => KeptPlan.from(trace, program.engine, maxBytes));

/** What `plans` has under `key`, which is planned first if need be. Throws if the plan does not fit. */
export function plannedIn(
  plans: PlanTable<Planned>,
  key: string,
  program: Program,
  jobOf: () => Job,
): Planned {
  const known = plans.get(key);
  // A plan gives way when memory is short.
  if (known && !known.plan?.isDisposed) return known;
  const job = jobOf();
  const attempt = (): Planned => planJob(program, job, new Budget(program.size, 'call'), MAX_BYTES);
  let planned = attempt();
  if (planned.obstacle === 'memory') {
    const { scheduler } = program.engine;
    planned.dispose();
    scheduler.flush();
    scheduler.caches.drop();
    planned = attempt();
  }
  if (planned.obstacle !== 'memory') return plans.set(key, planned);
  planned.dispose();
  return refuse('out of memory: its plan does not fit in the heap');
}

/** For a job that may never come, so it neither makes room nor throws what the job would. */
export function planIfPossible(
  plans: PlanTable<Planned>,
  key: string,
  program: Program,
  job: Job,
): void {
  if (plans.has(key)) return;
  try {
    const planned = planJob(program, job, new Budget(program.size, 'call'), MAX_BYTES);
    if (planned.plan) plans.set(key, planned);
    else planned.dispose();
  } catch {
    // If the job comes, it is traced again, and throws then.
  }
}

/** The shapes of a job's results, or null if the job is refused. See `traceJob` for `onZeros`. */
export function shapesOf(
  program: Program,
  job: Job,
  budget: Budget,
  onZeros: boolean,
): readonly Shape[] | null {
  try {
    return traceJob(program, job, budget, onZeros).shapes;
  } catch (error) {
    if (error instanceof KernelError) return null;
    throw error;
  }
}

/**
 * Zeroes the state of recurrent ops, and runs the subgraphs that initialise variables. All of that
 * is constant, so the trace can have it computed.
 * @param take must keep references of its own.
 */
export function makeFirstState(
  program: Program,
  budget: Budget,
  take: (state: State) => void,
): void {
  try {
    interpretDry(program, { budget, hasDeclaredShapes: true, depth: 0 }, (interpreter, trace) => {
      interpreter.setFirstState();
      take(interpreter.state.entries.map(([key, value]) => [key, trace.computed(value)]));
    });
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    throw new LimitError(`making its first state takes more than ${error.limit}`);
  }
}
