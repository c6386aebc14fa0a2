import { is } from '../../graph/operations';
import type { Heap } from '../../graph/heap';
import type { Node, Value } from '../../graph/types';
import type { StateKey } from '../call';
import { Held } from './held';
import type { State } from './interpreter';

/** A model's state as it was before a call, for as long as that may have to be undone. */
export class SavedState {
  private readonly held: Held<StateKey>;
  private replay: Node | null = null;

  constructor(
    heap: Heap,
    private readonly saved: State,
  ) {
    this.held = new Held(heap);
    for (const entry of saved) this.held.set(...entry);
  }

  /** Holds all of it again, and gives it. Gives null if a part has been overwritten. */
  reclaim(): State | null {
    if (this.replay?.state === 'gone') return null;
    for (const entry of this.saved) this.held.set(...entry);
    return this.saved;
  }

  /**
   * If one replay does all the work of the call, lets that overwrite what it updates. It holds those
   * values until it starts, and from then on it cannot run out of memory.
   * @param results The call's outputs and its new state.
   */
  lendTo(results: readonly Value[]): void {
    const [node, ...others] = new Set(results.flatMap(({ storage }) => storage.producer ?? []));
    if (!node || others.length > 0 || !is(node, 'replay')) return;
    const bases = new Set(node.attributes.heirs.map((x) => x && node.inputs[x.input]?.storage));
    for (const [key, { storage }] of this.saved) {
      if (!bases.has(storage)) continue;
      this.replay = node;
      this.held.delete(key);
    }
  }

  dispose(): void {
    this.held.clear();
  }
}
