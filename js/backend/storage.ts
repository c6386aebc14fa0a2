/** Counted blocks of the heap, and the packed copies of weights that hang on them. */
import type { Job } from './job';
import { native, outOfMemory } from './native';

/** A derived block, such as packed weights. Its address is 0 until it is worth keeping. */
interface Derived {
  address: number;
}

/** Enough for the four gates in an LSTM's kernel, each in two layouts. */
const MAX_DERIVED = 8;

const storagesWithDerived = new Set<Storage>();

/** Frees every derived block. Returns whether that freed anything. */
export function dropDerivedBlocks(): boolean {
  const before = native.bytesInUse();
  storagesWithDerived.forEach((storage) => storage.dropDerived());
  return native.bytesInUse() < before;
}

export function allocateBlock(bytes: number): number {
  const address = native.allocate(bytes);
  if (address === 0) throw outOfMemory();
  return address;
}

export class Storage {
  /** 0 while a job is pending, and for strings. */
  address = 0;
  /** Handles, inputs of pending jobs, and the kernel that is making it. */
  references = 1;
  /** The pending job that will fill it. */
  job: Job | null = null;
  /** The elements of a string tensor, which stay in JavaScript. */
  strings: Uint8Array[] | null = null;
  private derived: Map<string, Derived> | null = null;

  constructor(readonly bytes: number) {}

  /** Drops one reference. The last one frees the block, or cancels the job and what only it needed. */
  release(): void {
    if (--this.references > 0) return;
    const job = this.job;
    this.free();
    if (job === null) return;
    // A loop, since a chain of pending jobs can be deeper than the stack.
    const cancelled = [job];
    for (const { work } of cancelled) {
      for (const { storage } of work.inputs) {
        if (--storage.references > 0) continue;
        if (storage.job !== null) cancelled.push(storage.job);
        storage.free();
      }
    }
  }

  /** Hands the block over to be overwritten. Nobody may read this storage afterwards. */
  surrender(): void {
    this.dropDerived();
    this.address = 0;
  }

  /** The record under `key`, or null the first time that it is asked for. */
  derivedAgain(key: string): Derived | null {
    if (this.derived === null) {
      this.derived = new Map();
      storagesWithDerived.add(this);
    }
    const known = this.derived.get(key);
    if (known && this.derived.size < MAX_DERIVED) return known;
    // A Map keeps the order of insertion, so its first key is the one least recently used.
    this.derived.delete(key);
    this.derived.set(key, known ?? { address: 0 });
    if (this.derived.size > MAX_DERIVED) {
      const [[oldest, { address }]] = this.derived;
      native.release(address);
      this.derived.delete(oldest);
    }
    return known ?? null;
  }

  dropDerived(): void {
    if (this.derived === null) return;
    this.derived.forEach(({ address }) => native.release(address));
    this.derived = null;
    storagesWithDerived.delete(this);
  }

  private free(): void {
    if (this.address !== 0) native.release(this.address);
    this.surrender();
    this.job = null;
  }
}
