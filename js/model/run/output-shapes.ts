/** The shapes of a model's outputs that loading works out from its declared inputs. */
import type { Shape } from '../../graph/types';
import type { Port, Signature, Tensor } from '../types';
import type { Budget } from './budget';
import type { Program } from './program';
import { shapesOf, type Job } from './tracing';

type PortShapes = Pick<Tensor, 'shape' | 'shapeSignature'>;

export const isFixed = ({ tensor }: Port): boolean =>
  tensor.hasRank && !tensor.shapeSignature.includes(-1);

export class OutputShapes {
  private readonly found = new Map<Tensor, PortShapes>();

  get(tensor: Tensor): PortShapes | undefined {
    return this.found.get(tensor);
  }

  /** Unless every call gives these shapes, an axis is open if the file does not fix it. */
  note({ inputs, outputs }: Signature, shapes: readonly Shape[], dependOnData = false): void {
    const areFixed = !dependOnData && inputs.every(isFixed);
    outputs.forEach(({ tensor }, i) => {
      const [shape, declared] = [shapes[i], tensor.shapeSignature];
      const isOpen = (axis: number): boolean =>
        declared.length === shape.length ? declared[axis] === -1 : !areFixed;
      const shapeSignature = shape.map((length, axis) => (isOpen(axis) ? -1 : length));
      this.found.set(tensor, { shape, shapeSignature });
    });
  }

  /**
   * Where they depend on the data, they are those that inputs of zeros give.
   * @param job calls `signature` with its declared shapes.
   */
  findMissing(program: Program, signature: Signature, job: Job, budget: Budget): void {
    if (signature.outputs.every(({ tensor }) => tensor.hasRank || this.found.has(tensor))) return;
    for (const onZeros of [false, true]) {
      if (budget.isSpent) return;
      const shapes = shapesOf(program, job, budget, onZeros);
      if (shapes) return this.note(signature, shapes, onZeros);
    }
  }
}
