/** The KernelBackend: tfjs's data ids, as counted handles on values. */
import {
  engine,
  env,
  KernelBackend,
  util,
  type backend_util,
  type BackendTimingInfo,
  type DataType,
  type MemoryInfo,
  type TensorInfo,
} from '@tensorflow/tfjs-core';
import { allocate, copyOf, elementsOf, fromStrings, runKernel, stringsOf } from './compute';
import { refuse } from './errors';
import { HandleTable, type Handle } from './handles';
import { memory, native } from './native';
import { flush, logTimings, noteHeld, type JobTiming } from './queue';
import { reshaped, sameShape, type Value } from './value';

type BackendValues = backend_util.BackendValues;

export interface HeapInfo extends Pick<MemoryInfo, 'unreliable'> {
  unreliable: false;
  heapBytesInUse: number;
  peakHeapBytesInUse: number;
  heapBytes: number;
}

function valueFrom(values: BackendValues | null, shape: number[], dtype: DataType): Value {
  if (dtype === 'string') return fromStrings(shape, (values ?? []) as Uint8Array[]);
  const value = allocate(shape, dtype);
  const elements = elementsOf(value);
  if (values === null) {
    elements.fill(0);
  } else if (values.length === elements.length) {
    elements.set(values as ArrayLike<number>);
  } else {
    refuse(`${values.length} values do not fill a ${dtype} tensor of shape [${shape.join()}]`);
  }
  return value;
}

function storedValue(values: BackendValues | null, shape: number[], dtype: DataType): Value {
  return runKernel('tensor', false, () => valueFrom(values, shape.slice(), dtype))[0];
}

export class LanesBackend extends KernelBackend {
  private readonly handles = new HandleTable();

  /** The value of a kernel's input, moved here if another backend has it. */
  valueFor({ dataId, shape, dtype }: TensorInfo): Value {
    const { value } = this.handleOf(dataId);
    if (dtype !== value.dtype) refuse(`an input of dtype ${dtype} holds ${value.dtype} values`);
    return sameShape(shape, value.shape) ? value : reshaped(value, shape.slice());
  }

  /** A kernel's result as tfjs takes it. Takes over one reference to the value's storage. */
  infoFor(value: Value): TensorInfo {
    const { dtype, storage } = value;
    const shape = value.shape as number[];
    if (value.dataId !== null) {
      this.incRef(value.dataId);
      storage.release();
      return { dataId: value.dataId, shape, dtype };
    }
    return { dataId: this.handles.add(value, 1), shape, dtype };
  }

  private handleOf(dataId: object): Handle {
    const handle = this.handles.get(dataId);
    if (handle) return handle;
    const info = engine().state.tensorInfo.get(dataId);
    if (info) {
      // tfjs disposes of the source before it calls `move`, so running out of memory must come first.
      if (info.dtype !== 'string')
        runKernel('tensor', false, () => allocate(info.shape, info.dtype))[0].storage.release();
      engine().moveData(this, dataId);
    }
    return this.handles.get(dataId) ?? refuse('the tensor has been disposed of');
  }

  override write(values: BackendValues, shape: number[], dtype: DataType): object {
    return this.handles.add(storedValue(values, shape, dtype), 1);
  }

  override move(
    dataId: object,
    values: BackendValues,
    shape: number[],
    dtype: DataType,
    refCount: number,
  ): void {
    this.handles.add(storedValue(values, shape, dtype), refCount, dataId);
  }

  override readSync(dataId: object): BackendValues {
    const { value } = this.handleOf(dataId);
    return value.dtype === 'string' ? stringsOf(value) : copyOf(value);
  }

  override read(dataId: object): Promise<BackendValues> {
    return new Promise((resolve) => resolve(this.readSync(dataId)));
  }

  override disposeData(dataId: object, force = false): boolean {
    const handle = this.handles.get(dataId);
    if (!handle) return true;
    if (--handle.refCount > 0 && !force) return false;
    this.handles.remove(handle);
    const { storage } = handle.value;
    storage.release();
    noteHeld(storage);
    return true;
  }

  override refCount(dataId: object): number {
    return this.handles.get(dataId)?.refCount ?? 0;
  }

  override incRef(dataId: object): void {
    this.handleOf(dataId).refCount++;
  }

  override numDataIds(): number {
    return this.handles.all.length;
  }

  override time(f: () => void): Promise<BackendTimingInfo & { jobs?: JobTiming[] }> {
    flush([]);
    const jobs = env().getBool('LANES_PROFILE') ? [] : null;
    const outerJobs = logTimings(jobs);
    const start = util.now();
    try {
      f();
      flush();
    } finally {
      logTimings(outerJobs);
    }
    const kernelMs = util.now() - start;
    return Promise.resolve(jobs ? { kernelMs, jobs } : { kernelMs });
  }

  override memory(): HeapInfo {
    return {
      unreliable: false,
      heapBytesInUse: native.bytesInUse(),
      peakHeapBytesInUse: native.peakBytesInUse(),
      heapBytes: memory.buffer.byteLength,
    };
  }

  override floatPrecision(): 32 {
    return 32;
  }

  override dispose(): void {
    for (const { value } of this.handles.all.splice(0)) value.storage.release();
  }
}
