/** Gives storages their blocks, counts them, and frees each with its last reference. */
import type { Instance } from '../loader/instance';
import { copyOf } from './builder';
import { viewIn, type NumericArray } from './elements';
import { Storage, type Node, type Value } from './types';
import { bytesOf } from './value';

export type { NumericArray };

type Counted = { references: number };

export class Heap {
  /** These two leave out the hidden storages. */
  bytesInUse = 0;
  peakBytesInUse = 0;
  /** All that has been copied in from JavaScript, and out to it. */
  bytesWritten = 0;
  bytesRead = 0;
  /** The size of the last block that was refused. */
  bytesRefused = 0;
  private view: Int32Array = new Int32Array();

  constructor(private readonly instance: Instance) {}

  /** All of the memory. Any allocation outdates it. */
  get words(): Int32Array {
    // Growing an unshared memory detaches its views, and `allocate` drops one that is too short.
    if (this.view.length === 0) this.view = new Int32Array(this.instance.memory.buffer);
    return this.view;
  }

  /** Gives whether `storage` has a block now. An empty one needs none. */
  allocate(storage: Storage): boolean {
    const { bytes } = storage;
    if (bytes === 0) return true;
    const address = this.instance.native.allocate(bytes);
    if (address === 0) {
      this.bytesRefused = bytes;
      return false;
    }
    storage.address = address;
    if (address + bytes > 4 * this.view.length)
      this.view = new Int32Array(this.instance.memory.buffer);
    if (storage.isHidden) return true;
    this.bytesInUse += bytes;
    if (this.bytesInUse > this.peakBytesInUse) this.peakBytesInUse = this.bytesInUse;
    return true;
  }

  /** Grows the memory at once for so many more bytes, if it can. Each growth interrupts all threads. */
  reserve(bytes: number): void {
    if (this.bytesInUse + bytes <= this.words.byteLength) return;
    const room = Object.assign(new Storage(bytes), { isHidden: true });
    if (this.allocate(room)) this.deallocate(room);
  }

  /** Takes back the block of a storage that has one of its own. */
  deallocate(storage: Storage): void {
    if (storage.address === 0) return;
    this.instance.native.release(storage.address);
    storage.address = 0;
    if (!storage.isHidden) this.bytesInUse -= storage.bytes;
  }

  retain(storage: Storage): void {
    (storage as Counted).references++;
  }

  /** Drops one reference. The last frees the block, or cancels the work that only it needed. */
  release(storage: Storage): void {
    if (--(storage as Counted).references > 0) return;
    const first = this.free(storage);
    if (first === null) return;
    // A loop, since a chain of nodes can be deeper than the stack.
    const cancelled = [first];
    for (const { inputs } of cancelled) {
      for (const { storage: input } of inputs) {
        const next = --(input as Counted).references > 0 ? null : this.free(input);
        if (next !== null) cancelled.push(next);
      }
    }
  }

  /** A view of a numeric value that is ready, complex parts interleaved. Any allocation outdates it. */
  elementsOf(value: Value): NumericArray {
    return viewIn(this.words.buffer, value.storage.address, value);
  }

  /** The same as an array of its own. */
  read(value: Value): NumericArray {
    this.bytesRead += bytesOf(value);
    return copyOf(this.elementsOf(value));
  }

  /** Gives the node that this cancels, if any. Its inputs are still to be released. */
  private free(storage: Storage): Node | null {
    storage.attachment?.onFree();
    if (storage.lender !== null) this.release(storage.lender);
    else this.deallocate(storage);
    const node = storage.producer;
    if (node === null) return null;
    for (const output of node.outputs) if (output.storage.references > 0) return null;
    for (const output of node.outputs) output.storage.producer = null;
    node.state = 'gone';
    return node;
  }
}
