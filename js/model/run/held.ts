import type { Heap } from '../../graph/heap';
import type { Value } from '../../graph/types';

/** A map that has a reference to each of its values. */
export class Held<Key> {
  private readonly map = new Map<Key, Value>();

  constructor(private readonly heap: Heap) {}

  get entries(): [Key, Value][] {
    return [...this.map];
  }

  get isEmpty(): boolean {
    return this.map.size === 0;
  }

  get(key: Key): Value | undefined {
    return this.map.get(key);
  }

  set(key: Key, value: Value): Value {
    const old = this.map.get(key);
    this.heap.retain(value.storage);
    this.map.set(key, value);
    if (old) this.heap.release(old.storage);
    return value;
  }

  delete(key: Key): void {
    const old = this.map.get(key);
    this.map.delete(key);
    if (old) this.heap.release(old.storage);
  }

  clear(): void {
    for (const key of this.map.keys()) this.delete(key);
  }
}
