/**
 * Keeps each weight of a model once. When a call has brought a constant into the heap, JavaScript
 * lets go of its bytes, and a plan that wants another form of it gets them back from the heap.
 */
import { makeConstants } from '../../engine/constants';
import type { Engine } from '../../engine/engine';
import type { Storage } from '../../graph/types';
import { constantOf } from '../../plan/store';
import { copyInForms, heapCopyOf, type HeapCopy } from '../../plan/unpack';
import { IN_HEAP, MAX_SMALL_BYTES } from '../elements';
import { tensorsOf } from '../format';
import type { ModelFile, Tensor } from '../types';

/** A smaller matrix is too little of any model to repay being parked. */
const MIN_PARKED_BYTES = 128 * 1024;

/** Kernels read a matrix as it is or in panels, either of which can stand for it. A filter may be transformed. */
const isLargeMatrix = ({ data, shape }: Tensor): boolean =>
  (data as Uint8Array).length >= MIN_PARKED_BYTES &&
  shape.filter((length) => length > 1).length <= 2;

const change = (tensor: Tensor, changes: Partial<Tensor>): void =>
  void Object.assign(tensor, changes);

export class FileBytes {
  private readonly constants: Tensor[];
  /** The constants of the store that have all that a tensor's data says. */
  private readonly names = new Map<Tensor, Storage>();
  private readonly moved = new Map<Tensor, HeapCopy>();
  /** Those of `moved` that no plan has asked for yet. */
  private readonly parked = new Set<Tensor>();
  private mayHaveMore = true;

  constructor(
    private readonly engine: Engine,
    file: ModelFile,
  ) {
    const tensors = file.onlyConstantsViewFile ? new Set(tensorsOf(file)) : [];
    this.constants = [...tensors].filter((tensor): tensor is Tensor => Boolean(tensor?.data));
    engine.scheduler.caches.others.add(this);
  }

  /** The tensor's data, for an upload. */
  of(tensor: Tensor): Uint8Array {
    const data = this.moved.get(tensor)?.read() ?? (tensor.data as Uint8Array);
    if (this.names.has(tensor)) this.mayHaveMore = true;
    return data;
  }

  /** Notes a name for the tensor's very bytes, or for the float32 that its float16 stands for. */
  sawWhole(tensor: Tensor, name: Storage): void {
    if (name.bytes > MAX_SMALL_BYTES) this.names.set(tensor, name);
  }

  /**
   * Stops reading `buffer`. Its large matrices are _parked_ in the heap, where their packed forms
   * will take their place. A copy in JavaScript would touch as many fresh pages again.
   * @param nameOf gives the name of a tensor's very bytes, if plans are likely to read those.
   */
  giveBack(buffer: ArrayBufferLike, nameOf: (tensor: Tensor) => Storage | null): void {
    const { store } = this.engine;
    for (const tensor of this.constants) {
      if (tensor.data?.buffer !== buffer) continue;
      const name = isLargeMatrix(tensor) && !this.names.has(tensor) && nameOf(tensor);
      if (name) {
        store.hold(name);
        try {
          makeConstants(this.engine, [name], 'later');
          this.settleOne(tensor);
          this.parked.add(tensor);
        } finally {
          store.letGo(name);
        }
      } else {
        this.settleOne(tensor);
      }
    }
  }

  /** Frees the room of a parked tensor that the heap now has in another form. */
  sawForm(tensor: Tensor): void {
    const name = this.names.get(tensor) as Storage;
    if (!this.parked.has(tensor) || constantOf(name).holders > 1) return;
    const copy = copyInForms(name, this.engine.planner);
    if (!copy) return;
    this.letGo(tensor, this.moved.get(tensor) as HeapCopy);
    this.move(tensor, copy);
  }

  /** Lets go of what the heap has. The rest is copied out of the file, so that can be collected. */
  settle(): void {
    if (!this.mayHaveMore) return;
    this.mayHaveMore = false;
    for (const tensor of this.parked) {
      this.sawForm(tensor);
      if (this.parked.delete(tensor)) this.takeBackIfIdle(tensor);
    }
    for (const tensor of this.constants) if (!this.moved.has(tensor)) this.settleOne(tensor);
  }

  /** When the heap is short, takes back the weights that no plan holds. */
  giveWay(): boolean {
    const { size } = this.moved;
    for (const tensor of this.moved.keys()) this.takeBackIfIdle(tensor);
    return this.moved.size < size;
  }

  dispose(): void {
    for (const entry of this.moved) this.letGo(...entry);
    this.names.clear();
    this.engine.scheduler.caches.others.delete(this);
  }

  private settleOne(tensor: Tensor): void {
    const [name, data] = [this.names.get(tensor), tensor.data as Uint8Array];
    const copy = name && data.length > MAX_SMALL_BYTES && heapCopyOf(name, this.engine.planner);
    if (copy) this.move(tensor, copy);
    else if (data.length < data.buffer.byteLength) change(tensor, { data: data.slice() });
  }

  private move(tensor: Tensor, copy: HeapCopy): void {
    for (const form of copy.forms) this.engine.store.hold(form);
    this.moved.set(tensor, copy);
    change(tensor, { data: IN_HEAP, type: tensor.type === 'float16' ? 'float32' : tensor.type });
  }

  private takeBackIfIdle(tensor: Tensor): void {
    const copy = this.moved.get(tensor) as HeapCopy;
    if (copy.forms.every((form) => constantOf(form).holders > 1)) return;
    change(tensor, { data: copy.read() });
    this.letGo(tensor, copy);
  }

  private letGo(tensor: Tensor, { forms }: HeapCopy): void {
    this.parked.delete(tensor);
    this.moved.delete(tensor);
    for (const form of forms) this.engine.store.letGo(form);
  }
}
