/** What an op's function is given: its operator, the values of its inputs, and the graph. */
import type { Builder } from '../graph/builder';
import { refuse } from '../graph/errors';
import type { Scalar } from '../graph/int64';
import type { Shape, Value } from '../graph/types';
import { expectDType } from '../graph/value';
import { elementwise } from '../ops/common/elementwise';
import { isConstant, isKnown, numbersOf } from './known';
import { asReals, asBytes, gridOf, offGrid, toOuter, withNumber } from './quantization';
import type { Sequence } from './sequence';
import type { Operator, Tensor } from './types';

/** A state tensor, or the number of a resource variable. */
export type StateKey = Tensor | number;

/** A way to make bytes of a constant's data. */
export interface ByteForm {
  readonly name: string;
  /** How many it makes, unless that is one for each element. */
  readonly bytes?: number;
  from(data: Uint8Array): Uint8Array;
}

/** What ops may ask of the run that they are a part of. */
export interface Context {
  readonly graph: Builder;
  /** The results last as long as the calling op. */
  callSubgraph(index: number, inputs: readonly Value[]): Value[];
  /** `callSubgraph` for an op that only hands values on: those of `Call.passed`, in and out. */
  passThrough(index: number, inputs: readonly Value[]): Value[];
  /** A value of `Call.passed` as kernels can take it. It refuses a sequence. */
  usable(x: Value): Value;
  /** For a value that changes at each turn of a loop, so that the turns can share their plans. */
  varying(x: Value): Value;
  sequenceOf(items: readonly Value[]): Sequence;
  appended(sequence: Sequence, item: Value): Sequence;
  /**
   * Applies `step` to its own results until it gives null, and keeps only the latest.
   * @param name is the op that errors and profiles show for the loop.
   */
  repeat(
    name: string,
    first: readonly Value[],
    step: (values: readonly Value[]) => Value[] | null,
  ): Value[];
  /** Makes the calling op a cut, which runs anew in each call and is never replayed. */
  expectToRun(): void;
  /** The data of a dense constant as a vector of uint8, as it is or in `form`. All plans share it. */
  packed(tensor: Tensor, form?: ByteForm): Value;
  /** The number of the variable with this name. It is the same in all subgraphs and calls. */
  variableNamed(name: string): number;
  stateOf(key: StateKey): Value;
  /** Later ops and later calls of the model see it. */
  assign(key: StateKey, value: Value): void;
}

/** Adds an operator's work to `call.graph`, and gives a value for each of its outputs. */
export type Op<Attributes = unknown> = (call: Call<Attributes>) => Value | Value[];

/** The most elements that an op reads into JavaScript. Lists of axes or sizes are far shorter. */
const MAX_LIST_LENGTH = 2 ** 16;

const only = (scalars: readonly Scalar[], index: number): Scalar =>
  scalars.length === 1 ? scalars[0] : refuse(`input ${index} must be one number`);

export class Call<Attributes = unknown> {
  readonly graph: Builder;

  /** @param valueFor gives what `passed` does. It is asked only for the inputs that the op reads. */
  constructor(
    readonly context: Context,
    readonly operator: Operator<Attributes>,
    private readonly valueFor: (tensor: Tensor) => Value,
    private readonly inForm = asReals,
  ) {
    this.graph = context.graph;
  }

  /** The same call, whose inputs are bytes where they can be. */
  onBytes(): Call<Attributes> {
    return new Call(this.context, this.operator, this.valueFor, asBytes);
  }

  /** The same call, whose quantised inputs are the integers that their tensors store. */
  onIntegers(): Call<Attributes> {
    return new Call(this.context, this.operator, this.valueFor, toOuter);
  }

  /** The same call, with another first input and another output. */
  between(input: Tensor, value: Value, output: Tensor): Call<Attributes> {
    const { context, operator, inForm } = this;
    const inputs = [input, ...operator.inputs.slice(1)];
    const valueFor = (tensor: Tensor): Value => (tensor === input ? value : this.valueFor(tensor));
    return new Call(context, { ...operator, inputs, outputs: [output] }, valueFor, inForm);
  }

  get inputs(): Value[] {
    return this.operator.inputs.map((_, index) => this.input(index));
  }

  input(index: number): Value {
    const tensor = this.tensor(index);
    return this.inForm(this.graph, this.context.usable(this.valueFor(tensor)), tensor);
  }

  /** Whether an input is a constant, or follows from shapes, so that reading its elements makes no cut. */
  isConstant(index: number): boolean {
    return isConstant(this.passed(index));
  }

  /** An input as the model holds it, to be handed on. It may be a sequence, a cache, or known and not in the heap. */
  passed(index: number): Value {
    return this.valueFor(this.tensor(index));
  }

  bytes(index: number): Value {
    return this.onBytes().input(index);
  }

  /** As `input`, but an int32 or int64 tensor that has scales gives what it stands for, too. */
  reals(index: number): Value {
    const [x, tensor] = [this.input(index), this.tensor(index)];
    return tensor.quantization && !gridOf(tensor) ? offGrid(this.graph, x, tensor.quantization) : x;
  }

  shape(index: number): Shape {
    const tensor = this.tensor(index);
    return (tensor.data ? tensor : this.valueFor(tensor)).shape;
  }

  /** Gives null if the input is left out. */
  optional(index: number): Value | null {
    return this.operator.inputs[index] ? this.input(index) : null;
  }

  tensor(index: number): Tensor {
    return this.operator.inputs[index] ?? refuse(`input ${index} is missing`);
  }

  get output(): Tensor {
    return this.operator.outputs[0] ?? refuse('the output is missing');
  }

  /** Reads an input's elements. If they depend on the model's inputs, they must be computed first. */
  private scalars(index: number, mustBeIntegers = false): readonly Scalar[] {
    const passed = this.passed(index);
    const x = isKnown(passed) ? passed : this.input(index);
    if (mustBeIntegers) expectDType(x, `input ${index}`, 'int32', 'int64');
    if (isKnown(x)) return x.scalars;
    if (x.size > MAX_LIST_LENGTH) refuse(`input ${index} is too long: [${x.shape.join()}]`);
    return Array.from<Scalar>(this.graph.elementsOf(x));
  }

  /** It is a bigint if the input is int64. */
  scalar(index: number): Scalar {
    const scalar = only(this.scalars(index), index);
    return this.passed(index).dtype === 'int64' ? BigInt(scalar) : scalar;
  }

  number(index: number): number {
    return Number(only(this.scalars(index), index));
  }

  integers(index: number): number[] {
    return numbersOf(this.scalars(index, true));
  }

  integer(index: number): number {
    return Number(only(this.scalars(index, true), index));
  }

  /** The engine's elementwise operator `name`. A number takes the dtype of `a`. */
  apply(name: string, a: Value, b?: Value | number): Value {
    if (typeof b === 'number') return withNumber(this.graph, name, a, b);
    return elementwise(this.graph, name, b ? [a, b] : [a]);
  }

  clip(x: Value, minimum: number, maximum: number): Value {
    return elementwise(this.graph, 'ClipByValue', [x], [minimum, maximum]);
  }

  /** Rounds to a whole number, with ties away from zero. */
  roundedAway(x: Value): Value {
    const size = this.apply('Floor', this.apply('Add', this.apply('Abs', x), 0.5));
    return this.apply('Multiply', size, this.apply('Sign', x));
  }
}
