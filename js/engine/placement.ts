/**
 * A kept routine, with the addresses that stay the same from replay to replay: those of its arena and,
 * once they are ready, of its constants. A replay then has a few operands, and not one for each weight.
 */
import type { Heap } from '../graph/heap';
import type { Routine } from '../graph/operations';
import type { Value } from '../graph/types';
import { createBytes } from '../graph/value';
import { placedRoutine, type KeptRoutine } from '../plan/routine';

export class Placement<Input extends { readonly value: Value }> {
  readonly routine: Routine;
  /** Those that the routine still has as operands. */
  readonly inputs: readonly Input[];
  /** Has a reference to each constant, so a replay that has it as an operand keeps them all. */
  readonly keeper: Value | null = null;

  /** @param constants Some of `inputs`, whose values are ready. */
  constructor(
    private readonly heap: Heap,
    kept: KeptRoutine,
    readonly arenaAddress: number,
    inputs: readonly Input[],
    constants: readonly Input[],
  ) {
    const addresses: (number | undefined)[] = [];
    this.inputs = inputs;
    if (constants.length > 0) {
      const fixed = new Set(constants);
      inputs.forEach((input, index) => {
        if (fixed.has(input)) addresses[index] = input.value.storage.address + input.value.offset;
      });
      this.inputs = inputs.filter((input) => !fixed.has(input));
      const storages = constants.map(({ value }) => value.storage);
      for (const storage of storages) heap.retain(storage);
      this.keeper = createBytes(0);
      this.keeper.storage.attachment = {
        kind: 'keeper',
        onFree: () => storages.forEach((storage) => heap.release(storage)),
      };
    }
    this.routine = placedRoutine(kept, arenaAddress, addresses);
  }

  dispose(): void {
    if (this.keeper) this.heap.release(this.keeper.storage);
  }
}
