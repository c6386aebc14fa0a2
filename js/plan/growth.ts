/**
 * Memory for results that begin with all of an input, as a decoder's cache does. Each borrows the
 * front of a block with room to spare. The next one borrows more of the same block, if nobody can
 * see what lies there, so the earlier ones stay as they are.
 */
import type { Heap } from '../graph/heap';
import { Storage } from '../graph/types';

/**
 * A new block has an eighth to three eighths to spare, in turn, so that a model's layers do not
 * outgrow theirs at the same token, when all would be in the heap twice.
 */
const SPARE = { least: 1 / 8, step: 1 / 64, steps: 16 };
/** A few dozen positions of a small decoder. */
const MIN_SPARE_BYTES = 32 * 1024;

/** The borrowers of each block, the longest last. Some may have gone since. */
const borrowers = new WeakMap<Storage, Storage[]>();
let turn = 0;

/** The block of which `base` is the longest part in use, if it has room for `bytes`. */
function blockBehind(base: Storage, bytes: number): Storage | null {
  const block = base.lender;
  const list = block && block.bytes >= bytes && borrowers.get(block);
  if (!list) return null;
  for (; list.length > 0; list.pop()) {
    const last = list[list.length - 1];
    if (last.references > 0 && last.lender === block) return last === base ? block : null;
  }
  return null;
}

function newBlock(heap: Heap, bytes: number): Storage | null {
  const share = SPARE.least + SPARE.step * (turn++ % SPARE.steps);
  const block = new Storage(bytes + Math.max(Math.ceil(bytes * share), MIN_SPARE_BYTES), 0);
  if (!heap.allocate(block)) return null;
  borrowers.set(block, []);
  return block;
}

/**
 * Gives whether `result` has memory now. If not, it needs a block of its own size.
 * @param base is what it begins with.
 */
export function lendRoom(
  heap: Heap,
  result: Storage,
  base: Storage | null,
  maySpare: boolean,
): boolean {
  const { bytes } = result;
  const block = (base && blockBehind(base, bytes)) ?? (maySpare ? newBlock(heap, bytes) : null);
  if (block === null) return false;
  borrowers.get(block)?.push(result);
  heap.retain(block);
  result.lender = block;
  result.address = block.address;
  return true;
}

/** Undoes `lendRoom`, for a plan that does not run. */
export function takeRoomBack(heap: Heap, result: Storage): void {
  heap.release(result.lender as Storage);
  result.lender = null;
  result.address = 0;
}
