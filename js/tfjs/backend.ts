/** The KernelBackend: tfjs's data ids, as counted handles on values. */
import {
  engine as tfjsEngine,
  env,
  KernelBackend,
  util,
  type backend_util,
  type BackendTimingInfo,
  type DataType,
  type TensorInfo,
} from '@tensorflow/tfjs-core';
import type { Engine } from '../engine/engine';
import { refuse } from '../graph/errors';
import type { Value } from '../graph/types';
import { isToBeFilled, reshaped, sameShape } from '../graph/value';
import { isTensorDType } from './attribute-types';
import { HandleTable, type Handle } from './handles';
import type { HeapInfo } from './memory-types';

type BackendValues = backend_util.BackendValues;

/** Sees a function's tensors, while `compile` records a call of it. */
export interface Recorder {
  /** What a kernel is to get in the place of `value`. */
  inputFor(info: TensorInfo, value: Value): Value;
  sawRead(dataId: object, value: Value): void;
  sawWrite(values: BackendValues): void;
}

const REMOVED = "the tensor's backend was removed, and its data with it";

export class LanesBackend extends KernelBackend {
  recorder: Recorder | null = null;
  private readonly handles = new HandleTable();
  private isRemoved = false;

  constructor(readonly engine: Engine) {
    super();
  }

  get isRecording(): boolean {
    return this.recorder !== null;
  }

  /** The value of a kernel's input, moved here if another backend has it. */
  valueFor(info: TensorInfo): Value {
    const { dataId, shape, dtype } = info;
    const { value } = this.handleOf(dataId);
    if (dtype !== value.dtype) refuse(`an input of dtype ${dtype} holds ${value.dtype} values`);
    const shaped = sameShape(shape, value.shape) ? value : reshaped(value, shape.slice());
    return this.recorder === null ? shaped : this.recorder.inputFor(info, shaped);
  }

  /** A kernel's result as tfjs takes it. Takes over one reference to the value's storage. */
  infoFor(value: Value): TensorInfo {
    const { storage } = value;
    const dtype = value.dtype as DataType;
    const shape = value.shape as number[];
    if (value.dataId !== null) {
      this.incRef(value.dataId);
      this.engine.heap.release(storage);
      return { dataId: value.dataId, shape, dtype };
    }
    return { dataId: this.handles.add(value, 1), shape, dtype };
  }

  private handleOf(dataId: object): Handle {
    const handle = this.handles.get(dataId);
    if (handle) return handle;
    if (this.isRemoved) refuse(REMOVED);
    const info = tfjsEngine().state.tensorInfo.get(dataId);
    if (info && info.backend !== this) this.moveHere(dataId, info.shape, info.dtype);
    return this.handles.get(dataId) ?? refuse('the tensor has been disposed of');
  }

  private moveHere(dataId: object, shape: number[], dtype: DataType): void {
    const { graph, heap } = this.engine;
    const move = (): void => {
      // tfjs disposes of the source before it calls `move`, so running out of memory must come first.
      heap.release(this.stored(null, shape, dtype).storage);
      tfjsEngine().moveData(this, dataId);
    };
    // A tensor that moves is neither read nor written by the function that is being recorded.
    this.unwatched(() => graph.withTrace(null, move));
  }

  private stored(values: BackendValues | null, shape: number[], dtype: DataType): Value {
    if (!isTensorDType(dtype)) refuse(`${String(dtype)} is not a dtype of TensorFlow.js`);
    const { graph } = this.engine;
    return graph.runKernel('tensor', true, () =>
      dtype === 'string'
        ? graph.fromStrings(shape.slice(), (values ?? []) as Uint8Array[])
        : graph.fromElements(shape.slice(), dtype, values as ArrayLike<number> | null),
    )[0];
  }

  /** What the engine does meanwhile, such as reading the clock, is not the recorded function's deed. */
  private unwatched<Result>(work: () => Result): Result {
    const { recorder } = this;
    this.recorder = null;
    try {
      return work();
    } finally {
      this.recorder = recorder;
    }
  }

  override write(values: BackendValues, shape: number[], dtype: DataType): object {
    this.recorder?.sawWrite(values);
    return this.handles.add(
      this.unwatched(() => this.stored(values, shape, dtype)),
      1,
    );
  }

  override move(
    dataId: object,
    values: BackendValues,
    shape: number[],
    dtype: DataType,
    refCount: number,
  ): void {
    this.handles.add(this.stored(values, shape, dtype), refCount, dataId);
  }

  override readSync(dataId: object): BackendValues {
    const { value } = this.handleOf(dataId);
    this.recorder?.sawRead(dataId, value);
    return (
      value.storage.strings ?? (this.unwatched(() => this.engine.read(value)) as BackendValues)
    );
  }

  override read(dataId: object): Promise<BackendValues> {
    return new Promise((resolve) => {
      const { value } = this.handleOf(dataId);
      const waits = isToBeFilled(value.storage) && env().getBool('LANES_BACKGROUND');
      if (waits) this.recorder?.sawRead(dataId, value);
      resolve(
        waits
          ? (this.unwatched(() => this.engine.readLater(value)) as Promise<BackendValues>)
          : this.readSync(dataId),
      );
    });
  }

  override disposeData(dataId: object, force = false): boolean {
    const handle = this.handles.get(dataId);
    if (!handle) return true;
    if (--handle.refCount > 0 && !force) return false;
    this.handles.remove(handle);
    this.engine.dispose(handle.value.storage);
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

  override time(f: () => unknown): Promise<BackendTimingInfo> {
    const { scheduler } = this.engine;
    scheduler.flush();
    const start = util.now();
    f();
    const shortage = scheduler.flush();
    if (shortage) throw shortage;
    return Promise.resolve({ kernelMs: util.now() - start });
  }

  override memory(): HeapInfo & { unreliable: false } {
    const { heap, planner } = this.engine;
    return {
      unreliable: false,
      heapBytesInUse: heap.bytesInUse,
      peakHeapBytesInUse: heap.peakBytesInUse,
      heapBytes: planner.instance.memory.buffer.byteLength,
    };
  }

  override floatPrecision(): 32 {
    return 32;
  }

  override dispose(): void {
    this.isRemoved = true;
    for (const { value } of this.handles.all.splice(0)) this.engine.heap.release(value.storage);
  }
}
