/** Gets a constant back from the forms of it that the heap holds, by undoing what made them. */
import { is } from '../graph/operations';
import type { Node, Storage } from '../graph/types';
import { isToBeFilled, sizeOf } from '../graph/value';
import type { Unpacker } from './command';
import type { Planner } from './planner';
import { constantOf, residentOf } from './store';

/** All of a constant, as the heap has it. */
export interface HeapCopy {
  /** The names of the forms that have it, which must be held for as long as it may be read. */
  readonly forms: readonly Storage[];
  /** Its bytes, outside the heap. */
  read(): Uint8Array;
}

/** A run of a constant's bytes, which one form has. */
interface Part extends Pick<HeapCopy, 'forms'> {
  readonly offset: number;
  readonly bytes: number;
  /** `target` is aligned as the elements need. */
  fill(target: Uint8Array): void;
}

const wordsOf = ({ buffer, byteOffset, length }: Uint8Array): Int32Array =>
  new Int32Array(buffer, byteOffset, length / 4);

const viewOf = ({ heap }: Planner, address: number, bytes: number): Uint8Array =>
  new Uint8Array(heap.words.buffer, address, bytes);

function filled(name: Storage): Storage | null {
  const storage = residentOf(name);
  return storage?.address && !isToBeFilled(storage) ? storage : null;
}

/** Whether a strided copy takes each of its source's first elements once. */
function isPermutation(sizes: readonly number[], strides: readonly number[]): boolean {
  const axes = [...sizes.keys()].filter((axis) => sizes[axis] > 1);
  let dense = 1;
  for (const axis of axes.sort((a, b) => strides[a] - strides[b])) {
    if (strides[axis] !== dense) return false;
    dense *= sizes[axis];
  }
  return true;
}

function transposedPart(node: Node, planner: Planner): Part | null {
  if (!is(node, 'stridedCopy')) return null;
  const [width, sizes, strides] = node.attributes;
  const suits = (width === 1 || width === 4) && sizes.length > 0 && isPermutation(sizes, strides);
  const copy = suits && heapCopyOf(node.outputs[0].storage, planner);
  if (!copy) return null;
  const fill = (target: Uint8Array): void => {
    const [from, to] = [copy.read(), target].map((bytes) => (width === 4 ? wordsOf(bytes) : bytes));
    let next = 0;
    const visit = (axis: number, at: number): void => {
      for (let i = 0; i < sizes[axis]; i++, at += strides[axis])
        if (axis + 1 < sizes.length) visit(axis + 1, at);
        else to[at] = from[next++];
    };
    visit(0, 0);
  };
  return { forms: copy.forms, offset: node.inputs[0].offset, bytes: width * sizeOf(sizes), fill };
}

function packedPart(
  form: Storage,
  [offset, unpacker]: readonly [number, Unpacker],
  planner: Planner,
): Part | null {
  const [packed, { bytes }] = [filled(form), unpacker];
  if (!packed) return null;
  const fill = (target: Uint8Array): void => {
    const step = planner.instance.native.unpackedBytes();
    for (let first = 0; first < bytes; first += step) {
      const count = Math.min(step, bytes - first);
      target.set(viewOf(planner, unpacker.read(packed.address, first, count), count), first);
    }
  };
  return { forms: [form], offset, bytes, fill };
}

/** Gives null unless the constant is in the heap as it is, or all its parts are in forms that can be undone. */
export function heapCopyOf(name: Storage, planner: Planner): HeapCopy | null {
  const own = filled(name);
  if (!own) return copyInForms(name, planner);
  return { forms: [name], read: () => viewOf(planner, own.address, own.bytes).slice() };
}

/** `heapCopyOf`, without the constant as it is. */
export function copyInForms(name: Storage, planner: Planner): HeapCopy | null {
  const { readers, packings } = constantOf(name);
  const found = [
    ...[...(packings ?? [])].map(([form, packing]) => packedPart(form, packing, planner)),
    ...[...(readers?.values() ?? [])].map((node) => transposedPart(node, planner)),
  ].filter((part) => part !== null);
  const parts: Part[] = [];
  let covered = 0;
  for (const part of found.sort((a, b) => a.offset - b.offset)) {
    const { offset, bytes } = part;
    if (offset > covered || offset + bytes <= covered) continue;
    parts.push(part);
    covered = offset + bytes;
  }
  if (covered < name.bytes) return null;
  return {
    forms: parts.flatMap(({ forms }) => forms),
    read() {
      const whole = new Uint8Array(name.bytes);
      for (const part of parts) part.fill(whole.subarray(part.offset, part.offset + part.bytes));
      return whole;
    },
  };
}
