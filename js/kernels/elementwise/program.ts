/** Work for the elementwise engine: a list of steps, of which a single op has one. */
import type { Work } from '../../backend/job';
import type { Operation } from '../../backend/fusion/operation';
import { floatBits, ints, native } from '../../backend/native';
import type { Storage } from '../../backend/storage';
import type { Shape, Value } from '../../backend/value';
import { pushLoops } from './broadcast';
import type { Operator } from './operator';

/** `kMaxSteps` and `kMaxSources` in cc/kernels/elementwise/program.h. */
export const MAX_STEPS = 16;
export const MAX_SOURCES = 20;

export const CHAIN: Operation = { kind: 'chain' };

export interface Step {
  readonly operator: Operator;
  readonly operands: readonly Value[];
  /** Constants that follow the operands. */
  readonly parameters: readonly number[];
  /** What the operands broadcast to. The steps of a program differ in shape, but not in size. */
  readonly shape: Shape;
  /** Once the step is fused into another: the storage, never filled, that stands for its result. */
  result: Storage | null;
}

function indexOfMaker(steps: readonly Step[], before: number, storage: Storage): number {
  let index = before - 1;
  while (index >= 0 && steps[index].result !== storage) index--;
  return index;
}

/**
 * Runs `steps` for `size` elements. `addresses` are those of the operands that no step makes, in
 * order. cc/kernels/elementwise/program.h describes the code.
 */
export function runSteps(
  steps: readonly Step[],
  size: number,
  out: number,
  addresses: readonly number[],
): number {
  const code: number[] = [];
  let next = 0;
  for (let index = 0; index < steps.length; index++) {
    const { operator, operands, parameters, shape } = steps[index];
    code.push(operator.address);
    for (const x of operands) {
      const maker = indexOfMaker(steps, index, x.storage);
      if (maker >= 0) {
        code.push(-1 - maker);
      } else if (x.size === size || x.size === 1) {
        code.push(1, addresses[next++] | 0, size, x.size === 1 ? 0 : 1);
      } else {
        code.push(shape.length, addresses[next++] | 0);
        pushLoops(code, x.shape, x.size, shape);
      }
    }
    for (const value of parameters) {
      code.push(0, operator.type === 'float32' ? floatBits(value) : value | 0);
    }
  }
  return native.runProgram(ints(code), size, out);
}

export class Program implements Work {
  constructor(
    readonly steps: Step[],
    /** The operands that no step makes, in order. */
    readonly inputs: readonly Value[],
    readonly parameterCount: number,
    readonly size: number,
    readonly operation: Operation,
  ) {}

  get overwritable(): number[] {
    const indices = [];
    for (let index = 0; index < this.inputs.length; index++) {
      if (this.inputs[index].size === this.size) indices.push(index);
    }
    return indices;
  }

  run(out: number, addresses: number[]): number {
    return runSteps(this.steps, this.size, out, addresses);
  }
}
