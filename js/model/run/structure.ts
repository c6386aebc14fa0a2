/** Tells which segments of a model do the same, as the attention of each layer does. */
import { sizeOf } from '../../graph/value';
import { knownConstant, MAX_KNOWN_SIZE, textOf } from '../known';
import type { Tensor } from '../types';
import type { Program } from './program';
import type { Segment } from './segment';

export class Structures {
  private readonly constants = new Map<Tensor, string>();

  constructor(private readonly program: Program) {}

  /** Equal for segments that make the same plan of the same operands. Null if the format cannot tell. */
  of({ reads, steps, writes }: Segment): string | null {
    const { settingsOf } = this.program.file.format;
    if (!settingsOf) return null;
    const numbers = new Map<Tensor, number>();
    const add = (tensor: Tensor): unknown => {
      numbers.set(tensor, numbers.size);
      return [tensor.type, tensor.hasRank && tensor.shapeSignature];
    };
    const nameOf = (tensor: Tensor | null): unknown =>
      tensor && (numbers.get(tensor) ?? this.nameOfConstant(tensor));
    return JSON.stringify([
      reads.map(add),
      steps.map(({ operator }) => [
        operator.name,
        settingsOf(operator),
        operator.inputs.map(nameOf),
        operator.outputs.map(add),
      ]),
      writes.map(nameOf),
    ]);
  }

  /** Exporters give each layer its own copy of a small constant. */
  private nameOfConstant(tensor: Tensor): string {
    let name = this.constants.get(tensor);
    if (name === undefined) {
      const known =
        sizeOf(tensor.shape) <= MAX_KNOWN_SIZE && knownConstant(tensor, tensor.data as Uint8Array);
      this.constants.set(tensor, (name = known ? textOf(known) : `#${this.constants.size}`));
    }
    return name;
  }
}
