/** Runs a model on values: from a kept plan for each shape of its inputs, or else in segments. */
import type { Engine } from '../../engine/engine';
import type { PlanTable } from '../../engine/plan-table';
import type { Value } from '../../graph/types';
import { sameShape } from '../../graph/value';
import type { StateKey } from '../call';
import type { Model } from '../format';
import { isKnown, textOf } from '../known';
import { outerDType } from '../quantization';
import type { Signature, Tensor } from '../types';
import { Budget } from './budget';
import { FileConstants } from './constants';
import { Held } from './held';
import { Interpreter, type State } from './interpreter';
import { isFixed, OutputShapes } from './output-shapes';
import { bodyOf, type Program } from './program';
import { SavedState } from './saved-state';
import { Segments } from './segments';
import { Switches } from './switches';
import {
  formOf,
  keyOf,
  makeFirstState,
  planJob,
  plannedIn,
  planTableFor,
  type Form,
  type Job,
  type Planned,
} from './tracing';

export interface RunSettings extends Pick<Program, 'narrowsOutputs'> {
  readonly fileBytes: number;
}

interface Undo {
  sawOutputs(outputs: readonly Value[]): void;
  end(undoes: boolean): void;
}

/** A batch of 1 suits any model, but a length or an image's side of 1 may be too small. */
const hasUsableShape = ({ hasRank, shapeSignature }: Tensor): boolean =>
  hasRank && !shapeSignature.includes(-1, shapeSignature.length > 1 ? 1 : 0);

const KEEPS_STATE = 'It uses a model file that keeps state from call to call.';

export class Runner {
  readonly outputShapes = new OutputShapes();
  private readonly program: Program;
  private readonly signatures: Signature[];
  /** Numbers for the keys of plans. */
  private readonly ids = new WeakMap<Signature, number>();
  private nextId = 0;
  private readonly state: Held<StateKey>;
  private stateChanges = 0;
  /** Its owner, and the calls of `steps` that have not ended. */
  private users = 1;
  private readonly plans: PlanTable<Planned>;
  /** The key of the plan for the declared shapes, until the first call bears that guess out or not. */
  private guess: string | null = null;
  /** The signatures that run in segments, as when an op needs data. */
  private readonly segmented = new WeakSet<Signature>();
  private readonly segments: Segments;
  private readonly switches: Switches;

  constructor(
    private readonly engine: Engine,
    file: Model,
    { fileBytes, narrowsOutputs }: RunSettings,
  ) {
    const ops = file.subgraphs.reduce((sum, { operators }) => sum + operators.length, 0);
    this.program = {
      engine,
      file,
      narrowsOutputs,
      variables: new Map(),
      size: { bytes: fileBytes, ops, nesting: file.format.nesting },
      constants: new FileConstants(engine, file),
      knowns: new Map(),
      bodies: new WeakMap(),
    };
    this.signatures = [file.main, ...file.signatures.values()];
    this.plans = planTableFor(this.program, ops);
    this.state = new Held(engine.heap);
    this.segments = new Segments(this.program);
    this.switches = new Switches(engine.graph, file);
  }

  get hasState(): boolean {
    return !this.state.isEmpty;
  }

  /**
   * Plans for the declared shapes, which checks every op on the way. What one budget does not cover
   * is left to the first call.
   */
  prepare(): void {
    const budget = new Budget(this.program.size, 'loading');
    this.resetState(budget);
    const { main, format } = this.program.file;
    const { hasDefaultShapes = true } = format;
    const hasShapes = hasDefaultShapes
      ? main.subgraph.inputs.every(hasUsableShape)
      : main.inputs.every(isFixed);
    if (hasShapes && !this.switches.areAny) {
      const job = this.declaredJob(main);
      this.engine.graph.runKernel('model', true, () => {
        const planned = planJob(this.program, job, budget, budget.maxBytes);
        if (planned.shapes) this.outputShapes.note(main, planned.shapes);
        if (planned.plan) this.plans.set((this.guess = this.keyOf(main, job)), planned);
        return [];
      });
    }
    if (!hasDefaultShapes) return;
    for (const signature of this.signatures)
      this.outputShapes.findMissing(this.program, signature, this.declaredJob(signature), budget);
  }

  resetState(budget = new Budget(this.program.size, 'loading')): void {
    if (this.hasState) this.engine.graph.trace?.refuse(KEEPS_STATE);
    makeFirstState(this.program, budget, (state) => this.replaceState(state));
  }

  /** Call it within a kernel, which then owns the outputs. Inputs have their tensors' outer dtypes. */
  run(signature: Signature, inputs: readonly Value[]): Value[] {
    const given = this.switches.knownIn(inputs);
    return this.replay(signature, inputs, given) ?? this.interpret(signature, given);
  }

  /** Once it resolves, the bytes that the caller has lent may change. */
  giveBack(): Promise<void> {
    return this.program.constants.giveBack();
  }

  /** Lets go of the file's copy of the weights that calls have brought into the heap. */
  settle(): void {
    this.program.constants.file.settle();
  }

  /**
   * `run` for a model without state, outside any kernel. It yields the values that it would have to
   * wait for, and last the outputs, each of which it then returns with one reference.
   */
  *steps(signature: Signature, inputsOf: () => Value[]): Generator<Value[], Value[]> {
    const { graph, heap, scheduler } = this.engine;
    const live = new Held<Tensor>(heap);
    let interpreter = null as Interpreter | null;
    let outputs: Value[] = [];
    this.users++;
    try {
      outputs = graph.runKernel('run', true, () => {
        const inputs = inputsOf();
        const given = this.switches.knownIn(inputs);
        // Only a segment can be divided, as that of a decoder must be.
        if (!signature.inputs.every(isFixed)) this.segmented.add(signature);
        const results = this.replay(signature, inputs, given);
        if (!results)
          (interpreter = this.interpreterFor(signature, true)).enter(signature, given, live);
        return results ?? [];
      });
      if (interpreter) {
        const started = interpreter;
        const body = bodyOf(this.program, signature);
        if (started.pass.segments) yield* this.segments.steps(started, body, live);
        else started.runSteps(body.steps, live);
        outputs = graph.runKernel('run', true, () => started.leave(signature, live));
        live.clear();
      }
      const spareWork = [...(interpreter?.pass.spareWork?.values() ?? [])];
      if (spareWork.length > 0)
        for (const { storage } of outputs.slice(0, 1)) scheduler.begin(storage);
      for (const work of spareWork) work();
      yield outputs;
      this.settle();
      return outputs.splice(0);
    } finally {
      live.clear();
      for (const { storage } of outputs) heap.release(storage);
      this.dispose();
    }
  }

  forget(signature: Signature): void {
    this.segments.forget(bodyOf(this.program, signature));
  }

  /** Holds the state as it is, so that the next `run` can be undone, unless the state changes again. */
  saveState(): Undo {
    const { stateChanges } = this;
    const saved = new SavedState(this.engine.heap, this.state.entries);
    return {
      sawOutputs: (outputs) => saved.lendTo([...outputs, ...this.state.entries.map(([, x]) => x)]),
      end: (undoes) => {
        const state = undoes && this.stateChanges === stateChanges + 1 && saved.reclaim();
        if (state) this.replaceState(state);
        saved.dispose();
      },
    };
  }

  /** Calls that have begun go on to their end. */
  dispose(): void {
    if (--this.users > 0) return;
    this.plans.clear();
    this.segments.dispose();
    this.replaceState([]);
    this.program.constants.dispose();
  }

  /** The caller has a reference of its own to each of the values. */
  private replaceState(state: State): void {
    this.state.clear();
    this.updateState(state);
  }

  private updateState(state: State): void {
    this.stateChanges++;
    for (const entry of state) this.state.set(...entry);
  }

  /** Gives null if it has no single plan. `given` is `inputs`, with the switches known. */
  private replay(
    signature: Signature,
    inputs: readonly Value[],
    given: readonly Value[],
  ): Value[] | null {
    if (this.segmented.has(signature)) return null;
    const job = this.jobOf(signature, inputs.map(formOf), given);
    const switches = given.filter(isKnown).map(textOf).join();
    const planned = this.plannedFor(signature, job, switches);
    if (!planned.plan) return null;
    if (planned.stateKeys.length > 0) this.engine.graph.trace?.refuse(KEEPS_STATE);
    const [outputs, state] = planned.replay(inputs, job.state, false);
    this.updateState(state);
    return outputs;
  }

  /** In segments if it has cuts. If it is too much to plan, op by op. */
  private interpret(signature: Signature, inputs: readonly Value[]): Value[] {
    this.engine.graph.trace?.refuse(
      'It calls a model file that has no single plan, as when a shape depends on data.',
    );
    const interpreter = this.interpreterFor(signature, false);
    try {
      for (const entry of this.state.entries) interpreter.assign(...entry);
      const outputs = interpreter.run(signature, inputs);
      this.updateState(interpreter.state.entries);
      return outputs;
    } finally {
      interpreter.state.clear();
    }
  }

  private interpreterFor(signature: Signature, isAwaited: boolean): Interpreter {
    return new Interpreter(this.program, {
      budget: new Budget(this.program.size, 'call'),
      hasDeclaredShapes: false,
      depth: 0,
      checksLater: isAwaited,
      spareWork: isAwaited ? new Map() : undefined,
      segments: this.segmented.has(signature) ? this.segments : undefined,
    });
  }

  private declaredJob(signature: Signature): Job {
    const forms = signature.inputs.map(({ tensor }): Form => [tensor.shape, outerDType(tensor)]);
    return this.jobOf(signature, forms);
  }

  /** @param given The inputs that are known, if any. */
  private jobOf(signature: Signature, forms: readonly Form[], given: readonly Value[] = []): Job {
    return {
      forms,
      state: this.state.entries,
      hasDeclaredShapes: signature.inputs.every(({ tensor }, i) =>
        sameShape(tensor.shape, forms[i][0]),
      ),
      depth: 0,
      work: (interpreter, inputs) =>
        interpreter.run(
          signature,
          inputs.map((x, i) => (isKnown(given[i]) ? given[i] : x)),
        ),
    };
  }

  private keyOf(signature: Signature, job: Job): string {
    if (!this.ids.has(signature)) this.ids.set(signature, this.nextId++);
    return `${this.ids.get(signature)} ${keyOf(job)}`;
  }

  private plannedFor(signature: Signature, job: Job, switches: string): Planned {
    const key = this.keyOf(signature, job) + switches;
    const planned = plannedIn(this.plans, key, this.program, () => job);
    if (planned.obstacle === 'data') this.segmented.add(signature);
    if (this.guess !== null && this.guess !== key) this.plans.delete(this.guess);
    this.guess = null;
    return planned;
  }
}
