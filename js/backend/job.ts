/** One native call that fills one storage, and may wait until somebody needs its result. */
import type { Operation } from './fusion/operation';
import { check, native } from './native';
import { allocateBlock, type Storage } from './storage';
import { fillsStorage, type Shape, type Value } from './value';

/** Takes the addresses of the output and of the inputs, and returns a status. */
export type Run = (out: number, inputs: number[]) => number;

/** What a job does. Fusion replaces it with work that covers the job's producers too. */
export interface Work {
  readonly inputs: readonly Value[];
  readonly run: Run;
  /** Describes the work to the fusion rules. */
  readonly operation?: Operation;
  /**
   * Indices of the inputs whose block can be the output too: `run` reads each of their elements
   * before it writes that element, and writes nothing if it fails.
   */
  readonly overwritable?: readonly number[];
}

export interface Job {
  /** The kernels that it stands for, in errors and profiles. */
  name: string;
  work: Work;
  readonly shape: Shape;
  readonly output: Storage;
}

/** Whether the inputs at `indices` are whole, and the only references to `storage`. */
function onlyReaders(
  storage: Storage,
  inputs: readonly Value[],
  indices: readonly number[],
): boolean {
  let readers = 0;
  for (const index of indices) {
    if (inputs[index].storage === storage && fillsStorage(inputs[index])) readers++;
  }
  return readers === storage.references;
}

/** A dead input's storage that can become the output. */
function donorOf({ work: { inputs, overwritable = [] }, output }: Job): Storage | null {
  for (const index of overwritable) {
    const { storage } = inputs[index];
    if (storage.bytes === output.bytes && onlyReaders(storage, inputs, overwritable))
      return storage;
  }
  return null;
}

/** Fills the output from ready inputs and lets go of them. If it throws, nothing has changed. */
export function execute(job: Job): void {
  const { work, output } = job;
  const donor = donorOf(job);
  const address = donor?.address ?? allocateBlock(output.bytes);
  try {
    check(
      work.run(
        address,
        work.inputs.map(({ storage, offset }) => storage.address + offset),
      ),
    );
  } catch (error) {
    if (donor === null) native.release(address);
    throw error;
  }
  donor?.surrender();
  output.address = address;
  output.job = null;
  for (const { storage } of work.inputs) storage.release();
}
