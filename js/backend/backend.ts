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
import { allocate, elementsOf, fromStrings, runKernel, stringsOf } from './compute';
import { refuse } from './errors';
import { memory, native } from './native';
import { flush, logTimings, noteHeld, type JobTiming } from './queue';
import { checkedSize, type Value } from './value';

type BackendValues = backend_util.BackendValues;

interface Handle {
  readonly value: Value;
  refCount: number;
}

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

export class LanesBackend extends KernelBackend {
  // Not core's DataStorage, which cannot list what `dispose` has to free.
  private readonly handles = new Map<object, Handle>();

  /** The value of a kernel's input, moved here if another backend has it. */
  valueFor({ dataId, shape, dtype }: TensorInfo): Value {
    const { size, storage, offset, dtype: storedType } = this.handleOf(dataId).value;
    if (dtype !== storedType || checkedSize(shape, dtype) !== size) {
      refuse(`a ${dtype} input of shape [${shape.join()}] holds ${size} ${storedType} values`);
    }
    return { shape, size, dtype, storage, offset, dataId };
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
    const dataId = {};
    this.handles.set(dataId, { value, refCount: 1 });
    return { dataId, shape, dtype };
  }

  private handleOf(dataId: object): Handle {
    const handle = this.handles.get(dataId);
    if (handle) return handle;
    if (engine().state.tensorInfo.has(dataId)) engine().moveData(this, dataId);
    return this.handles.get(dataId) ?? refuse('the tensor has been disposed of');
  }

  override write(values: BackendValues, shape: number[], dtype: DataType): object {
    const dataId = {};
    this.move(dataId, values, shape, dtype, 1);
    return dataId;
  }

  override move(
    dataId: object,
    values: BackendValues,
    shape: number[],
    dtype: DataType,
    refCount: number,
  ): void {
    const [value] = runKernel('tensor', false, () => valueFrom(values, shape, dtype));
    this.handles.set(dataId, { value, refCount });
  }

  override readSync(dataId: object): BackendValues {
    const { value } = this.handleOf(dataId);
    return value.dtype === 'string' ? stringsOf(value) : elementsOf(value).slice();
  }

  override read(dataId: object): Promise<BackendValues> {
    return new Promise((resolve) => resolve(this.readSync(dataId)));
  }

  override disposeData(dataId: object, force = false): boolean {
    const handle = this.handles.get(dataId);
    if (!handle) return true;
    if (--handle.refCount > 0 && !force) return false;
    this.handles.delete(dataId);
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
    return this.handles.size;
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
    this.handles.forEach(({ value }) => value.storage.release());
    this.handles.clear();
  }
}
