/**
 * Keeps each weight of a model once. When a call has brought a constant into the heap, JavaScript
 * lets go of its bytes, and a plan that wants another form of it gets them back from the heap.
 */
import { makeConstants } from '../../engine/constants';
import type { Engine } from '../../engine/engine';
import type { KeptPlan } from '../../engine/kept-plan';
import type { Storage, Value } from '../../graph/types';
import { nextTask } from '../../plan/background';
import { constantOf } from '../../plan/store';
import { copyInForms, heapCopyOf, type HeapCopy } from '../../plan/unpack';
import { isBorrowed } from '../borrowed';
import { IN_HEAP, MAX_SMALL_BYTES } from '../elements';
import { tensorsOf } from '../format';
import { COPIED_AT_ONCE } from '../stream';
import type { ModelFile, Tensor } from '../types';

const change = (tensor: Tensor, changes: Partial<Tensor>): void =>
  void Object.assign(tensor, changes);

export class FileBytes {
  private readonly constants: Tensor[];
  /** The constants of the store that have all that a tensor's data says. */
  private readonly names = new Map<Tensor, Storage>();
  private readonly moved = new Map<Tensor, HeapCopy>();
  /** Those of `moved` that no plan has asked for yet. */
  private readonly parked = new Set<Tensor>();
  /** The names that `sawPlan` holds. */
  private readonly packed = new Set<Storage>();
  private hasRun = false;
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

  /** Keeps the packed weights of the first call, which later ones may read from other plans. */
  sawPlan(plan: KeptPlan): void {
    if (this.hasRun || this.constants.length === 0) return;
    for (const name of plan.packedWeights) {
      if (!this.packed.has(name)) this.engine.store.hold(name);
      this.packed.add(name);
    }
  }

  /**
   * Stops reading the bytes that the caller has lent. Their weights are _parked_ in the heap, where
   * packed forms will take their place. A copy in JavaScript would touch as many fresh pages again.
   * @param nameOf gives the name of a tensor's very bytes, if plans are likely to read those.
   */
  async giveBack(nameOf: (tensor: Tensor) => Storage | null): Promise<void> {
    const { store, scheduler } = this.engine;
    const borrowed = this.constants.filter(({ data }) => isBorrowed(data as Uint8Array));
    const parking = new Map<Tensor, Storage>();
    for (const tensor of borrowed) {
      const isLarge = (tensor.data as Uint8Array).length > MAX_SMALL_BYTES;
      const name = isLarge && !this.names.has(tensor) && nameOf(tensor);
      if (name) parking.set(tensor, name);
    }
    const names = [...parking.values()];
    for (const name of names) store.hold(name);
    try {
      await scheduler.prepareLater(() => makeConstants(this.engine, names, 'ahead'));
      let copied = 0;
      for (const tensor of borrowed) {
        copied += this.settleOne(tensor);
        if (parking.has(tensor) && this.moved.has(tensor)) this.parked.add(tensor);
        if (copied < COPIED_AT_ONCE) continue;
        copied = 0;
        await nextTask();
      }
    } finally {
      for (const name of names) store.letGo(name);
    }
  }

  /** Frees the room of a parked tensor, unless a plan holds it as it is, or is yet to read it. */
  unpark(tensor: Tensor): void {
    if (!this.parked.has(tensor)) return;
    const name = this.names.get(tensor) as Storage;
    const { holders, resident } = constantOf(name);
    if (holders > 1 || (resident as Value).storage.references > 1) return;
    const copy = copyInForms(name, this.engine.planner);
    if (!copy) return this.takeBackIfIdle(tensor);
    this.letGo(tensor, this.moved.get(tensor) as HeapCopy);
    this.move(tensor, copy);
  }

  /** Lets go of what the heap has. The rest is copied out of the file, so that can be collected. */
  settle(): void {
    this.hasRun = true;
    if (!this.mayHaveMore || this.engine.scheduler.preparation.isBusy) return;
    this.mayHaveMore = false;
    for (const tensor of this.parked) this.unpark(tensor);
    this.parked.clear();
    for (const tensor of this.constants) if (!this.moved.has(tensor)) this.settleOne(tensor);
  }

  /** When the heap is short, takes back the weights that no plan holds. */
  giveWay(): boolean {
    const { heap } = this.engine;
    const [{ size }, { bytesInUse }] = [this.moved, heap];
    this.letGoOfPacked();
    for (const tensor of this.moved.keys()) this.takeBackIfIdle(tensor);
    return this.moved.size < size || heap.bytesInUse < bytesInUse;
  }

  dispose(): void {
    this.letGoOfPacked();
    for (const entry of this.moved) this.letGo(...entry);
    this.names.clear();
    this.engine.scheduler.caches.others.delete(this);
  }

  private letGoOfPacked(): void {
    for (const name of this.packed) this.engine.store.letGo(name);
    this.packed.clear();
  }

  /** Gives the number of bytes that it has copied. */
  private settleOne(tensor: Tensor): number {
    const [name, data] = [this.names.get(tensor), tensor.data as Uint8Array];
    const copy = name && data.length > MAX_SMALL_BYTES && heapCopyOf(name, this.engine.planner);
    if (copy) return (this.move(tensor, copy), 0);
    if (data.length === data.buffer.byteLength && !isBorrowed(data)) return 0;
    change(tensor, { data: data.slice() });
    return data.length;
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
