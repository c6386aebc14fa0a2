/** What one function or model knows of each kind of call, such as its plan. */

/** Ample for a few batch sizes, or for a pyramid of images. */
export const MAX_ENTRIES = 16;

export class PlanTable<Entry extends { readonly bytes?: number; dispose(): void }, Key = string> {
  /** The least recently used first. */
  private readonly entries = new Map<Key, Entry>();
  private bytes = 0;

  /** @param spareBytes It holds more than its capacity while the entries' `bytes` add up to less. */
  constructor(
    private readonly capacity = MAX_ENTRIES,
    private readonly spareBytes = 0,
  ) {}

  /** The entry that a new one would displace, if the table is full. */
  get nextToGo(): Entry | undefined {
    const [oldest] = this.entries.values();
    return this.entries.size < this.capacity ? undefined : oldest;
  }

  has(key: Key): boolean {
    return this.entries.has(key);
  }

  get(key: Key): Entry | undefined {
    const entry = this.entries.get(key);
    if (entry !== undefined && this.entries.size > 1) {
      this.entries.delete(key);
      this.entries.set(key, entry);
    }
    return entry;
  }

  /** Make the entry first: the one that it displaces may hold the same weights. */
  set(key: Key, entry: Entry): Entry {
    this.delete(key);
    this.entries.set(key, entry);
    this.bytes += entry.bytes ?? 0;
    for (const oldest of this.entries.keys()) {
      if (this.entries.size <= this.capacity || this.bytes < this.spareBytes) break;
      this.delete(oldest);
    }
    return entry;
  }

  delete(key: Key): void {
    const entry = this.entries.get(key);
    this.bytes -= entry?.bytes ?? 0;
    entry?.dispose();
    this.entries.delete(key);
  }

  clear(): void {
    for (const key of this.entries.keys()) this.delete(key);
  }
}
