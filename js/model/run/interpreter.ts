/** One pass over a signature's operators, as calls of a `Builder`. */
import type { GraphBuilder } from '../../engine/graph-builder';
import { NeedsData } from '../../engine/trace';
import { refuse } from '../../graph/errors';
import type { Value } from '../../graph/types';
import { sizeOf } from '../../graph/value';
import { fill } from '../../ops/common/fill';
import { narrowed } from '../../ops/common/indices';
import { isName } from '../../plan/store';
import { elementsIn, isCache } from '../cache';
import { Call, type ByteForm, type Context, type StateKey } from '../call';
import { isKnown, isPlain, knownConstant } from '../known';
import { asReals, conformed, fromOuter, holdAlike, innerDType, toOuter } from '../quantization';
import { appended, createSequence, isSequence, type Sequence } from '../sequence';
import type { Operator, Signature, Tensor } from '../types';
import { LimitError, type Budget } from './budget';
import { Held } from './held';
import { bodyOf, totalWeight, type Body, type Program, type Step } from './program';

const MAX_NESTING = 16;
/** The most elements that a state may have, and a result that is larger than its declared shape. */
const LARGE_SIZE = 2 ** 22;

export type State = readonly (readonly [StateKey, Value])[];

export interface Pass {
  readonly budget: Budget;
  /** Whether the inputs are as the file has them, so all tensors should be. */
  readonly hasDeclaredShapes: boolean;
  /** Of the subgraph in which it starts. */
  readonly depth: number;
  /** Whether a bad value is thrown by reading what it spoils, which leaves the thread free until then. */
  readonly checksLater?: boolean;
  /**
   * Takes what may speed up the next call, to be done once this one's kernels are under way. Each key
   * has only its latest, as a loop may run a segment thousands of times.
   */
  readonly spareWork?: Map<object, () => void>;
  /** Runs the ops of each subgraph, in the place of `runSteps`. */
  readonly segments?: { run(interpreter: Interpreter, body: Body, live: Held<Tensor>): void };
}

/** The most elements that a result should have. An axis that is left open can have any length. */
function declaredSize({ hasRank, shapeSignature }: Tensor, { shape }: Value): number {
  if (!hasRank) return Infinity;
  return sizeOf(shapeSignature.map((length, axis) => (length < 0 ? (shape[axis] ?? 1) : length)));
}

type ValueFor = (tensor: Tensor) => Value;

/** Whether it is of a kind that kernels cannot take as it is. */
const isSpecial = (x: Value): boolean => isKnown(x) || isSequence(x) || isCache(x);

const isState = (tensor: Tensor | null): tensor is Tensor => tensor?.isState === true;

/** Looks the state among `inputs` up now, because the op may assign to it. */
function withStateAsItIs(inputs: Operator['inputs'], valueFor: ValueFor): ValueFor {
  const states = new Map(inputs.filter(isState).map((tensor) => [tensor, valueFor(tensor)]));
  return (tensor) => states.get(tensor) ?? valueFor(tensor);
}

export class Interpreter implements Context {
  /** The state as this pass has left it so far. */
  readonly state: Held<StateKey>;
  readonly graph: GraphBuilder;
  /** Of the subgraph that is running. */
  depth: number;
  /** The latest of those that it has begun, outside the subgraphs that they call. */
  operator: Operator | null = null;

  constructor(
    private readonly program: Program,
    readonly pass: Pass,
  ) {
    this.state = new Held(program.engine.heap);
    this.graph = program.engine.graph;
    this.depth = pass.depth;
  }

  /** From a signature's inputs to its outputs, both as users see them. Call it within a kernel. */
  run(signature: Signature, given: readonly Value[]): Value[] {
    const body = bodyOf(this.program, signature);
    const live = new Held<Tensor>(this.program.engine.heap);
    try {
      this.enter(signature, given, live);
      this.runBody(body, live);
      return this.leave(signature, live);
    } finally {
      live.clear();
    }
  }

  /** The start of `run`, which puts the inputs into `live`. */
  enter({ inputs }: Signature, given: readonly Value[], live: Held<Tensor>): void {
    inputs.forEach(({ tensor }, i) => {
      const x = given[i];
      live.set(tensor, isSpecial(x) ? x : fromOuter(this.graph, x, tensor));
    });
  }

  /** The end of `run`, which takes the outputs from `live`. */
  leave({ outputs }: Signature, live: Held<Tensor>): Value[] {
    const { graph } = this;
    return outputs.map(({ name, tensor }) => {
      const held = this.valueOf(tensor, live);
      if (isSequence(held)) refuse(`the output ${name} is not a tensor`);
      if (isCache(held)) return graph.share(held);
      const outer = toOuter(graph, graph.share(this.usable(held)), tensor);
      const complaint = `the output ${name} holds {0}, which does not fit an int32 tensor`;
      return this.program.narrowsOutputs ? narrowed(graph, outer, complaint) : outer;
    });
  }

  /** Gives the state tensors their first values, and runs the initialisers. Call it within a kernel. */
  setFirstState(): void {
    const { state, initializers } = this.program.file;
    for (const [tensor, first] of state) {
      const { name, shape } = tensor;
      if (sizeOf(shape) > LARGE_SIZE)
        throw new LimitError(`the state ${name} has more than ${LARGE_SIZE} elements`);
      this.assign(
        tensor,
        first ? this.usable(this.valueOf(first)) : fill(this.graph, shape, innerDType(tensor), 0),
      );
      this.pass.budget.expectRoom();
    }
    for (const index of initializers) this.callSubgraph(index, []);
  }

  callSubgraph(index: number, inputs: readonly Value[]): Value[] {
    return this.passThrough(index, inputs).map((result) => this.usable(result));
  }

  passThrough(index: number, inputs: readonly Value[]): Value[] {
    const subgraph = this.program.file.subgraphs[index] ?? refuse(`there is no subgraph ${index}`);
    if (inputs.length !== subgraph.inputs.length)
      refuse(`subgraph ${index} takes ${subgraph.inputs.length} inputs`);
    if (this.depth >= MAX_NESTING)
      throw new LimitError(`subgraphs are nested more than ${MAX_NESTING} deep`);
    const body = bodyOf(this.program, subgraph);
    this.pass.budget.callSubgraph(body.weight);
    const live = new Held<Tensor>(this.program.engine.heap);
    this.depth++;
    try {
      subgraph.inputs.forEach((tensor, i) => live.set(tensor, inputs[i]));
      this.runBody(body, live);
      return subgraph.outputs.map((tensor) => {
        const result = this.graph.share(this.valueOf(tensor, live));
        if (isSpecial(result)) return result;
        return asReals(this.graph, this.usable(result), tensor);
      });
    } finally {
      this.depth--;
      live.clear();
    }
  }

  usable(x: Value): Value {
    const { constants } = this.program;
    if (isSequence(x)) refuse('it takes a tensor, not a sequence');
    if (isCache(x)) return elementsIn(this.graph, x);
    if (!isKnown(x)) return constants.usable(x);
    const { constant } = x;
    if (constant?.data) return constants.usable(constants.of(constant));
    return this.graph.fromElements(x.shape, x.dtype, x.scalars);
  }

  varying(x: Value): Value {
    return this.graph.trace?.isDry || isSequence(x) ? x : this.usable(x);
  }

  sequenceOf(items: readonly Value[]): Sequence {
    return this.graph.own(createSequence(this.program.engine.heap, items)) as Sequence;
  }

  appended(sequence: Sequence, item: Value): Sequence {
    return this.graph.own(appended(this.program.engine.heap, sequence, item)) as Sequence;
  }

  repeat(
    name: string,
    first: readonly Value[],
    step: (values: readonly Value[]) => Value[] | null,
  ): Value[] {
    const { engine } = this.program;
    let latest = first.map((x) => this.varying(x));
    for (const { storage } of latest) engine.heap.retain(storage);
    try {
      for (let goesOn = true; goesOn;) {
        const before = latest;
        // Each step is a kernel of its own, so all that it makes but for its results is released.
        latest = this.graph.runKernel(name, true, () => {
          const next = step(before);
          goesOn = next !== null;
          return next?.map((x) => this.varying(x)) ?? before;
        });
        for (const { storage } of before) engine.dispose(storage);
      }
      return latest;
    } finally {
      for (const value of latest) engine.graph.own(value);
    }
  }

  expectToRun(): void {
    if (this.graph.trace?.isDry) throw new NeedsData();
  }

  packed(tensor: Tensor, form?: ByteForm): Value {
    const { constants } = this.program;
    return constants.usable(constants.bytes(tensor, form));
  }

  variableNamed(name: string): number {
    const { variables } = this.program;
    if (!variables.has(name)) variables.set(name, variables.size);
    return variables.get(name) as number;
  }

  stateOf(key: StateKey): Value {
    return this.state.get(key) ?? refuse('the variable has no value yet');
  }

  assign(key: StateKey, value: Value): void {
    if (typeof key === 'number' || key.isState) this.state.set(key, value);
  }

  /** Each tensor is released after its last reader, so that pending work can fuse and reuse memory. */
  runSteps(steps: readonly Step[], live: Held<Tensor>): void {
    const meter = this.graph.trace?.meter;
    meter?.expectRoom();
    meter?.spend('items', totalWeight(steps));
    const valueFor = (tensor: Tensor): Value => this.valueOf(tensor, live);
    steps.forEach((step) => this.runStep(step, live, valueFor));
  }

  private runBody(body: Body, live: Held<Tensor>): void {
    const { segments } = this.pass;
    if (segments) segments.run(this, body, live);
    else this.runSteps(body.steps, live);
  }

  private runStep(step: Step, live: Held<Tensor>, valueFor: ValueFor): void {
    const { operator, evaluator, spent } = step;
    const { name, inputs, outputs } = operator;
    if (this.depth === this.pass.depth) this.operator = operator;
    const evaluated = evaluator?.(
      inputs.map((tensor) => tensor && valueFor(tensor)),
      operator,
    );
    if (evaluated) {
      live.set(outputs[0], evaluated);
    } else {
      const results = this.graph.runKernel(name, true, () => this.runOp(step, valueFor));
      for (let i = 0; i < results.length; i++)
        this.program.engine.heap.release(live.set(outputs[i], results[i]).storage);
    }
    for (const tensor of spent) live.delete(tensor);
  }

  private runOp({ operator, op }: Step, latest: ValueFor): Value[] {
    const { inputs, outputs } = operator;
    const valueFor = inputs.some(isState) ? withStateAsItIs(inputs, latest) : latest;
    const returned = op(new Call(this, operator, valueFor));
    const results = Array.isArray(returned) ? returned : [returned];
    if (results.length !== outputs.length)
      refuse(`it has ${results.length} outputs, not ${outputs.length}`);
    const stored = results.map((result, i) => {
      if (isSpecial(result)) return result;
      const tensor = outputs[i];
      this.expectPlausible(result, tensor);
      if (result.dtype === tensor.type && isPlain(tensor.type)) return result;
      const [first] = inputs;
      const isView =
        first &&
        (!first.data || isName(result.storage)) &&
        result.storage === valueFor(first).storage &&
        holdAlike(first, tensor);
      return isView ? result : conformed(this.graph, result, tensor);
    });
    this.graph.trace?.meter?.expectRoom();
    return stored;
  }

  /** Files do not always declare the right shapes, but a result that is far too large means damage. */
  private expectPlausible(result: Value, tensor: Tensor): void {
    const { shape, size } = result;
    if (this.pass.hasDeclaredShapes && size > LARGE_SIZE && size > declaredSize(tensor, result))
      refuse(`its result has shape [${shape.join()}], but is declared as [${tensor.shape.join()}]`);
  }

  /** As `Call.passed` gives it. */
  private valueOf(tensor: Tensor, live?: Held<Tensor>): Value {
    const held = live?.get(tensor) ?? (tensor.isState && this.state.get(tensor));
    if (held) return held;
    const { constants, knowns } = this.program;
    const { shape, data, name } = tensor;
    if (data) {
      let known = knowns.get(tensor);
      if (known === undefined) knowns.set(tensor, (known = knownConstant(tensor, data)));
      return known ?? constants.of(tensor);
    }
    if (sizeOf(shape) > 0) refuse(`the tensor ${name} is read before it is written`);
    return fill(this.graph, shape, innerDType(tensor), 0);
  }
}
