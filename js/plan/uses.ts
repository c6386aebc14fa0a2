/** What a plan knows of each storage that it reads or fills. */
import type { Command } from '../graph/operations';
import type { Node, Storage } from '../graph/types';

/** Where a plan puts one storage, or several that overwrite each other in turn. */
export interface Place {
  readonly bytes: number;
  /** The indices of commands. */
  readonly firstUse: number;
  lastUse: number;
  /** The input whose block it is, if it is one. */
  readonly donor: Storage | null;
  /** Whether its result is one that will be appended to. */
  grows: boolean;
  /** The input whose memory it may yet get: see `Heir`. */
  base: Storage | null;
  /** The storage that is left in it, if that outlives the plan. */
  result: Storage | null;
  /** It lies `offset` bytes into this storage's block. */
  home: Storage | null;
  offset: number;
}

export interface Use {
  readonly storage: Storage;
  /** The share of its references that the plan's nodes have. */
  reads: number;
  /** The index of the last command that has it as an operand. */
  last: number;
  place: Place | null;
}

/** Each storage carries its index in the list, which is several times faster than a `Map`. */
export class Uses {
  private readonly list: Use[] = [];

  constructor(nodes: readonly Node[], commands: readonly Command[]) {
    nodes.forEach(({ inputs }) => {
      for (const { storage } of inputs) this.of(storage).reads++;
    });
    commands.forEach(({ inputs, outputs }, index) => {
      for (const { storage } of inputs) this.of(storage).last = index;
      for (const { storage } of outputs) this.of(storage).last = index;
    });
  }

  /** Only until another plan is made. */
  of(storage: Storage): Use {
    const { list } = this;
    const { useIndex } = storage;
    if (useIndex < list.length && list[useIndex].storage === storage) return list[useIndex];
    const use = { storage, reads: 0, last: 0, place: null };
    storage.useIndex = list.push(use) - 1;
    return use;
  }
}
