/**
 * How a kernel makes values. All that it makes is released when it returns or throws, but for its
 * results, so kernels call each other freely and dispose of nothing.
 */
import { KernelError } from './errors';
import type { Job, Run, Work } from './job';
import { check, memory } from './native';
import { enqueue, flush, isOverBudget, retryingWithoutCaches, runJob } from './queue';
import { allocateBlock, Storage } from './storage';
import { BYTES_PER_ELEMENT, checkedSize, type DType, type Shape, type Value } from './value';

export type NumericArray = Float32Array | Int32Array | Uint8Array;

/**
 * Results this small are made at once if their inputs are ready: graphs compute shapes with them
 * and read them back, which would otherwise flush everything in mid-graph.
 */
const MAX_EAGER_SIZE = 16;

const temporaries: Storage[] = [];
let kernelName = '';
let deferring = false;

/** Runs `body` as the kernel `name`. Each value that it returns comes with one reference. */
export function runKernel(name: string, defer: boolean, body: () => Value | Value[]): Value[] {
  const outerName = kernelName;
  const outerDeferring = deferring;
  const outerCount = temporaries.length;
  kernelName = name;
  deferring = defer;
  let results: Value[] = [];
  try {
    try {
      const returned = body();
      results = Array.isArray(returned) ? returned : [returned];
      for (const { storage } of results) storage.references++;
    } finally {
      while (temporaries.length > outerCount) temporaries.pop()?.release();
      kernelName = outerName;
      deferring = outerDeferring;
    }
    if (isOverBudget()) flush(results.map(({ storage }) => storage));
    return results;
  } catch (error) {
    for (const { storage } of results) storage.release();
    if (error instanceof KernelError) error.blame(name);
    throw error;
  }
}

function create(shape: Shape, dtype: DType): Value {
  const size = checkedSize(shape, dtype);
  const storage = new Storage(size * BYTES_PER_ELEMENT[dtype]);
  temporaries.push(storage);
  return { shape, size, dtype, storage, offset: 0, dataId: null };
}

/** The address of a value's elements. This is the one place where pending work is forced. */
export function addressOf({ storage, offset }: Value): number {
  if (storage.job !== null) flush([storage]);
  return storage.address + offset;
}

function isSmallAndReady({ size, storage }: Value): boolean {
  return size <= MAX_EAGER_SIZE && storage.job === null;
}

/** `compute`, for work that fusion knows or that can overwrite an input. */
export function computeWork(shape: Shape, dtype: DType, work: Work): Value {
  const result = create(shape, dtype);
  if (result.size === 0) return result;
  const waits = deferring && (result.size > MAX_EAGER_SIZE || !work.inputs.every(isSmallAndReady));
  if (!waits) work.inputs.forEach(addressOf);
  const job: Job = { name: kernelName, work, shape, output: result.storage };
  for (const { storage } of work.inputs) storage.references++;
  result.storage.job = job;
  if (waits) enqueue(job);
  else runJob(job);
  return result;
}

/**
 * A value that `run` fills, now or later; never, if it is empty or nobody reads it. So check the
 * arguments first, and let `run` use nothing that the kernel's caller could still change, such as
 * an array in the attributes. `run` makes native calls only, and fails only for want of memory.
 */
export function compute(shape: Shape, dtype: DType, inputs: readonly Value[], run: Run): Value {
  return computeWork(shape, dtype, { inputs, run });
}

/** An unfilled value, for `runNow` to fill. */
export function allocate(shape: Shape, dtype: DType): Value {
  const result = create(shape, dtype);
  const { storage } = result;
  if (storage.bytes > 0) storage.address = retryingWithoutCaches(allocateBlock, storage.bytes);
  return result;
}

/** Makes a native call at once: for several outputs, or errors or shapes that depend on data. */
export function runNow(values: readonly Value[], run: (addresses: number[]) => number): void {
  retryingWithoutCaches((addresses) => check(run(addresses)), values.map(addressOf));
}

/** A view of a numeric value in the heap, complex parts interleaved. Any allocation outdates it. */
export function elementsOf(x: Value): NumericArray {
  const address = addressOf(x);
  if (x.dtype === 'bool') return new Uint8Array(memory.buffer, address, x.size);
  if (x.dtype === 'int32') return new Int32Array(memory.buffer, address, x.size);
  return new Float32Array(memory.buffer, address, x.dtype === 'complex64' ? 2 * x.size : x.size);
}

/** The elements of a numeric value, outside the heap. */
export function copyOf(x: Value): NumericArray {
  const elements = elementsOf(x);
  // Unlike `slice`, the constructor does not zero the memory first.
  return new (elements.constructor as new (from: NumericArray) => NumericArray)(elements);
}

/** A numeric value with a copy of `elements`, which must not be a view of the heap. */
export function fromElements(shape: Shape, dtype: DType, elements: ArrayLike<number>): Value {
  const result = allocate(shape, dtype);
  elementsOf(result).set(elements);
  return result;
}

export function fromStrings(shape: Shape, strings: Uint8Array[]): Value {
  const result = create(shape, 'string');
  result.storage.strings = strings;
  return result;
}

export function stringsOf({ storage, dtype }: Value): Uint8Array[] {
  if (storage.strings === null) throw new KernelError(`expected a string tensor, not ${dtype}`);
  return storage.strings;
}
