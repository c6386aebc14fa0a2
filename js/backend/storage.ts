/** Counted blocks of the heap, and the packed copies of weights that hang on them. */
import type { Job } from './job';
import { native, outOfMemory } from './native';
import { sameShape } from './value';

/** A derived block, such as packed weights. Its address is 0 until it is worth keeping. */
interface Derived {
  /** Of the elements that it is derived from. */
  readonly offset: number;
  readonly key: readonly number[];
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
  /** The least recently used first. */
  private derived: Derived[] | null = null;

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

  /** The record for `offset` and `key`, or null the first time that it is asked for. */
  derivedAgain(offset: number, key: readonly number[]): Derived | null {
    if (this.derived === null) {
      this.derived = [];
      storagesWithDerived.add(this);
    }
    const { derived } = this;
    for (let index = derived.length - 1; index >= 0; index--) {
      const known = derived[index];
      if (known.offset !== offset || !sameShape(known.key, key)) continue;
      if (index < derived.length - 1) derived.push(...derived.splice(index, 1));
      return known;
    }
    if (derived.length === MAX_DERIVED) native.release(derived.splice(0, 1)[0].address);
    derived.push({ offset, key, address: 0 });
    return null;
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
