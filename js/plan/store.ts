/**
 * The one store of packed weights and of other constants, for eager, compiled and model plans.
 *
 * A constant is known by how it is made: from a tensor, from elements that JavaScript has, or by a
 * node on other constants. Its _name_ is a counted storage that never gets memory, and equal ways
 * give the same name. The bytes are in the heap only while someone _holds_ the name, so weights
 * that are read only in a packed form take no room as they are.
 */
import type { Elements } from '../graph/elements';
import type { Heap } from '../graph/heap';
import { createNode } from '../graph/operations';
import { Storage, type Attachment, type Node, type Value } from '../graph/types';
import { createBytes, movedTo } from '../graph/value';
import type { Unpacker } from './command';

/** Elements that JavaScript can give at any time. `value` is all of the constant. */
export interface Upload {
  readonly value: Value;
  read(): Elements;
  /** Is told when the preparation of a plan has made something of it. */
  onRead?(): void;
}

/** What the store knows of a name. If it has neither `tensor` nor `upload`, it has a producer. */
export class Constant implements Attachment {
  readonly kind = 'constant';
  holders = 0;
  /** Its bytes, if it is held. They may be yet to be computed, or lost. */
  resident: Value | null = null;
  tensor: Storage | null = null;
  upload: Upload | null = null;
  /** Whether it is a file's own constant or a packed form, which no shape of the inputs adds to. */
  isWeights = false;
  /** The nodes that make other constants, of whose inputs this is the newest. See `keyOf`. */
  readers: Map<string, Node> | null = null;
  /** The names of its packed forms that can be undone, each from a byte of it on. */
  packings: Map<Storage, readonly [offset: number, Unpacker]> | null = null;

  constructor(
    readonly id: number,
    readonly onFree: () => void,
  ) {}
}

export const isName = ({ attachment }: Storage): boolean => attachment?.kind === 'constant';

export const constantOf = (name: Storage): Constant => name.attachment as Constant;

/** A constant's bytes, if they are in the heap or on their way there. */
export function residentOf(name: Storage): Storage | null {
  const { tensor, resident } = constantOf(name);
  if (resident === null) return tensor;
  const { address, producer, failure, bytes } = resident.storage;
  const isComing = address !== 0 || producer !== null || bytes === 0;
  return isComing && failure === null ? resident.storage : null;
}

/** A node on constants, but for which constants those are. */
export interface Derivation {
  readonly node: Node;
  /** Equal for nodes that make equal results of equal inputs. */
  readonly form: string;
  readonly isPacking: boolean;
  /** By the index of the input. */
  readonly unpackers?: readonly Unpacker[];
}

/** JSON has one word for all of these. */
const spelledOut = (_key: string, item: unknown): unknown =>
  typeof item === 'number' && (!Number.isFinite(item) || Object.is(item, -0))
    ? `${item}/${1 / item}`
    : item;

export function foldingOf(node: Node): Derivation {
  const { op, attributes, inputs, outputs, complaint } = node;
  const forms = [...inputs, ...outputs].map(({ dtype, shape }) => `${dtype}[${shape.join()}]`);
  // Most foldings transpose a filter. Those have only integers, and a replacer is slow.
  const settings = JSON.stringify(attributes, op === 'stridedCopy' ? undefined : spelledOut);
  const form = `${op} ${settings} ${forms.join()} ${complaint}`;
  return { node, form, isPacking: false };
}

/** Tells a node from the other readers of its newest input. The usual packing needs no new string. */
function keyOf(form: string, inputs: readonly Value[]): string {
  if (inputs.length === 1 && inputs[0].offset === 0) return form;
  return inputs.reduce((key, x) => `${constantOf(x.storage).id}+${x.offset} ${key}`, form);
}

function hashOf(words: Int32Array): number {
  let hash = 0;
  for (let i = 0; i < words.length; i++) {
    hash = Math.imul(hash ^ words[i], 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}

function areEqual(a: Int32Array, b: Int32Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Each name that it gives comes with one reference. */
export class WeightStore {
  /** The bytes of all that is held, but for weights. */
  foldedBytes = 0;
  /** The constant of no bytes, which stands for any empty value. */
  readonly nothing: Value;
  private readonly byContent = new Map<string, { name: Storage; words: Int32Array }>();
  private count = 0;

  constructor(readonly heap: Heap) {
    const empty = createBytes(0);
    this.nothing = movedTo(empty, this.nameContent(empty, new Int32Array()));
  }

  /** A new name for a tensor's storage. What is made of it must be made while the tensor lives. */
  nameTensor(tensor: Storage): Storage {
    const name = this.createName(tensor.bytes);
    constantOf(name).tensor = tensor;
    return name;
  }

  /** A new name for a file's constant, which is read whenever the heap needs it. */
  nameUpload(upload: Upload): Storage {
    const { dtype, size, storage } = upload.value;
    const name = this.createName(storage.bytes);
    Object.assign(constantOf(name), { upload, isWeights: true });
    if (dtype === 'float32' && size === 1) name.literal = Math.fround(Number(upload.read()?.[0]));
    return name;
  }

  /** The name of the elements in `words`, which it keeps. `value` is all of them. */
  nameContent({ dtype, size, storage: { bytes } }: Value, words: Int32Array): Storage {
    let key = `${dtype} ${bytes} ${hashOf(words)}`;
    for (let known; (known = this.byContent.get(key)); key += '+') {
      if (!areEqual(known.words, words)) continue;
      this.heap.retain(known.name);
      return known.name;
    }
    const name = this.createName(bytes, () => this.byContent.delete(key));
    const elements = new Uint8Array(words.buffer, 0, bytes);
    constantOf(name).upload = { value: createBytes(bytes), read: () => elements };
    if (dtype === 'float32' && size === 1) name.literal = new Float32Array(words.buffer)[0];
    this.byContent.set(key, { name, words });
    return name;
  }

  /** The names of a node's results, for `inputs` on names in the place of its own. */
  nameResults(derivation: Derivation, inputs: readonly Value[]): readonly Value[] {
    const { node, form, isPacking, unpackers } = derivation;
    const key = keyOf(form, inputs);
    const readers = (this.newestOf(inputs).readers ??= new Map<string, Node>());
    const known = readers.get(key);
    if (known) {
      for (const { storage } of known.outputs) this.heap.retain(storage);
      return known.outputs;
    }
    const forget = (): void => {
      if (outputs.some(({ storage }) => storage.references > 0)) return;
      readers.delete(key);
      for (const { storage } of inputs) constantOf(storage).packings?.delete(outputs[0].storage);
    };
    const outputs = node.outputs.map((x) => movedTo(x, this.createName(x.storage.bytes, forget)));
    // As the names' producer it keeps its inputs' names, and the heap releases those with it.
    const { op, attributes, name, complaint } = node;
    const producer = createNode(op, attributes, inputs, outputs, name, 0, complaint);
    for (const { storage } of inputs) this.heap.retain(storage);
    outputs.forEach(({ storage }, index) => {
      storage.producer = producer;
      storage.isHidden = node.outputs[index].storage.isHidden;
      constantOf(storage).isWeights = isPacking;
    });
    readers.set(key, producer);
    unpackers?.forEach((unpacker, index) => {
      const { storage, offset } = inputs[index];
      (constantOf(storage).packings ??= new Map()).set(outputs[0].storage, [offset, unpacker]);
    });
    return outputs;
  }

  /** The name of a form of `inputs`, if someone holds it. It comes with no reference. */
  findHeld(form: string, inputs: readonly Value[]): Storage | null {
    const name = this.newestOf(inputs).readers?.get(keyOf(form, inputs))?.outputs[0].storage;
    return name && constantOf(name).holders > 0 ? name : null;
  }

  /** Keeps the name, and the constant's bytes once they are placed, until `letGo`. */
  hold(name: Storage): void {
    const constant = constantOf(name);
    this.heap.retain(name);
    if (constant.holders++ === 0 && !constant.isWeights) this.foldedBytes += name.bytes;
  }

  letGo(name: Storage): void {
    const constant = constantOf(name);
    if (--constant.holders === 0) {
      if (!constant.isWeights) this.foldedBytes -= name.bytes;
      this.place(name, null);
    }
    this.heap.release(name);
  }

  /** Takes `resident`, which someone is to fill, for the bytes of a constant that is held. */
  place(name: Storage, resident: Value | null): void {
    const constant = constantOf(name);
    const old = constant.resident;
    if (resident) this.heap.retain(resident.storage);
    constant.resident = resident;
    if (old) this.heap.release(old.storage);
  }

  private newestOf(inputs: readonly Value[]): Constant {
    let newest = constantOf(this.nothing.storage);
    for (const { storage } of inputs)
      if (constantOf(storage).id > newest.id) newest = constantOf(storage);
    return newest;
  }

  private createName(bytes: number, onFree = (): void => {}): Storage {
    const name = new Storage(bytes);
    name.attachment = new Constant(this.count++, onFree);
    return name;
  }
}
