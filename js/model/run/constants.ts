/** A file's constants, as names in the store. Each is read from the file whenever the heap needs it. */
import { computed } from '../../engine/constants';
import type { Engine } from '../../engine/engine';
import { expectToFill, type Elements } from '../../graph/elements';
import type { Storage, Value } from '../../graph/types';
import { BYTES_PER_ELEMENT, createBytes, createValue, movedTo, sizeOf } from '../../graph/value';
import { constantOf, isName, type Upload } from '../../plan/store';
import type { ByteForm } from '../call';
import { elementsOfConstant, IN_HEAP, MAX_SMALL_BYTES } from '../elements';
import { gridOf, innerDType } from '../quantization';
import { BITS, type ModelFile, type Tensor } from '../types';
import { FileBytes } from './file-bytes';

/** The types whose elements the heap holds as a file does. */
const AS_STORED = ['float32', 'int32', 'int64'];

export class FileConstants {
  readonly file: FileBytes;
  /** With a reference to each. */
  private readonly named = new Map<Tensor | string, Value>();
  /** Those that ops outside any plan have read, and will read again. */
  private readonly held = new Set<Storage>();
  private readonly places = new Map<Tensor, string>();
  /** A number for each file. Data may lie in several. */
  private readonly buffers = new WeakMap<ArrayBufferLike, number>();

  constructor(
    private readonly engine: Engine,
    file: ModelFile,
  ) {
    this.file = new FileBytes(engine, file);
  }

  of(tensor: Tensor): Value {
    const known = this.named.get(tensor);
    if (known) return known;
    const [{ shape, type, sparsity }, dtype] = [tensor, innerDType(tensor)];
    const bytes = sizeOf(shape) * BYTES_PER_ELEMENT[dtype];
    // A sparse tensor is far larger than its data.
    this.engine.graph.trace?.meter?.expectRoom(bytes);
    const value = createValue(shape, dtype);
    // Copied as bytes, these need not be aligned first.
    if (AS_STORED.includes(type) && !sparsity && bytes > MAX_SMALL_BYTES)
      return this.addStored(tensor, tensor, value);
    const named = this.add(tensor, value, value, () =>
      elementsOfConstant(tensor, this.file.of(tensor), gridOf(tensor)),
    );
    if (type === 'float16') this.file.sawWhole(tensor, named.storage);
    return named;
  }

  /** The tensor's data as it is, or in `form`. Tensors that share their data share these too. */
  bytes(tensor: Tensor, form?: ByteForm): Value {
    const key = `${this.placeOf(tensor)} ${form?.name}`;
    const known = this.named.get(key);
    if (known) return known;
    const count = sizeOf(tensor.shape);
    const value = createBytes(
      form ? (form.bytes ?? count) : Math.ceil((count * BITS[tensor.type]) / 8),
    );
    return form
      ? this.add(key, value, value, () => form.from(this.file.of(tensor)))
      : this.addStored(key, tensor, value);
  }

  /** `x` as the running kernel can take it: a constant gets its bytes, unless a dry trace is on. */
  usable(x: Value): Value {
    const { storage: name } = x;
    if (!isName(name)) return x;
    const { graph, store } = this.engine;
    const { trace } = graph;
    if (trace?.isDry) {
      if (!trace.has(name)) trace.meter?.spend('bytes', name.bytes);
      trace.sawConstant(name, name);
      return x;
    }
    store.hold(name);
    try {
      return graph.share(computed(this.engine, x));
    } finally {
      if (constantOf(name).isWeights && !this.held.has(name)) this.held.add(name);
      else store.letGo(name);
    }
  }

  /** See `FileBytes.giveBack`. */
  giveBack(): Promise<void> {
    return this.file.giveBack((tensor) => {
      if (tensor.type === 'float32') return this.of(tensor).storage;
      return BITS[tensor.type] === 8 && tensor.type !== 'bool' ? this.bytes(tensor).storage : null;
    });
  }

  dispose(): void {
    this.file.dispose();
    for (const name of this.held) this.engine.store.letGo(name);
    for (const { storage } of this.named.values()) this.engine.heap.release(storage);
    this.held.clear();
    this.named.clear();
  }

  private placeOf(tensor: Tensor): string {
    const known = this.places.get(tensor);
    if (known) return known;
    // What has gone to the heap is shared with no other tensor.
    const { buffer, byteOffset } =
      tensor.data === IN_HEAP ? new Uint8Array() : (tensor.data as Uint8Array);
    if (!this.buffers.has(buffer)) this.buffers.set(buffer, this.places.size);
    const place = [this.buffers.get(buffer), byteOffset, tensor.type, tensor.shape].join();
    this.places.set(tensor, place);
    return place;
  }

  private addStored(key: Tensor | string, tensor: Tensor, value: Value): Value {
    const bytes = createBytes(value.storage.bytes);
    const named = this.add(key, value, bytes, () => this.file.of(tensor).subarray(0, bytes.size));
    this.file.sawWhole(tensor, named.storage);
    (constantOf(named.storage).upload as Upload).onRead = () => this.file.unpark(tensor);
    return named;
  }

  /** @param uploaded is `value` as `decode` fills it. */
  private add(key: Tensor | string, value: Value, uploaded: Value, decode: () => Elements): Value {
    const read = (): Elements => {
      const elements = decode();
      expectToFill(uploaded, elements);
      return elements;
    };
    const named = movedTo(value, this.engine.store.nameUpload({ value: uploaded, read }));
    this.named.set(key, named);
    return named;
  }
}
