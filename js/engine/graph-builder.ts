/** The `Builder` that ops use: it makes nodes, and hands them to the scheduler, to a trace, or to both. */
import type { Builder, Form } from '../graph/builder';
import { expectToFill, setElements, type Elements } from '../graph/elements';
import { KernelError, refuse } from '../graph/errors';
import type { Heap, NumericArray } from '../graph/heap';
import { createNode } from '../graph/operations';
import type { Operators } from '../graph/operators';
import type { DType, Shape, Storage, Value } from '../graph/types';
import { createBytes, createValue } from '../graph/value';
import type { Scheduler } from './scheduler';
import { NeedsData, type Trace } from './trace';

export class GraphBuilder implements Builder {
  /** Sees all that kernels do, as they do it. Set it by `withTrace`. */
  trace: Trace | null = null;
  /** Of the kernel that is running; empty if none is. */
  kernelName = '';
  private readonly temporaries: Storage[] = [];
  private defers = true;

  constructor(
    readonly operators: Operators,
    private readonly heap: Heap,
    private readonly scheduler: Scheduler,
  ) {}

  get isInKernel(): boolean {
    return this.kernelName !== '';
  }

  /** Gives what `action` returns. Meanwhile its work is seen by `trace`, and by no other. */
  withTrace<Result>(trace: Trace | null, action: () => Result): Result {
    const outer = this.trace;
    this.trace = trace;
    try {
      return action();
    } finally {
      this.trace = outer;
    }
  }

  /**
   * Runs `body` as the kernel `name`. Each value that it returns comes with one reference. Unless
   * it `defers`, they are computed by then, and with no fusion.
   */
  runKernel(name: string, defers: boolean, body: () => Value | Value[]): Value[] {
    const { temporaries, heap, kernelName: outerName, defers: outerDefers } = this;
    const outerCount = temporaries.length;
    this.kernelName = name;
    this.defers = defers;
    let results: Value[] = [];
    try {
      try {
        const returned = body();
        results = Array.isArray(returned) ? returned : [returned];
        for (const { storage } of results) heap.retain(storage);
      } finally {
        while (temporaries.length > outerCount) heap.release(temporaries.pop() as Storage);
        this.kernelName = outerName;
        this.defers = outerDefers;
      }
      if (!defers) for (const { storage } of results) this.scheduler.fill(storage, 'unfused');
      this.scheduler.keepWithinBounds();
      return results;
    } catch (error) {
      for (const { storage } of results) heap.release(storage);
      throw error instanceof KernelError ? error.blame(name, heap.bytesInUse) : error;
    }
  }

  compute(
    op: string,
    inputs: readonly Value[],
    attributes: unknown,
    shape: Shape,
    dtype: DType,
  ): Value {
    const result = this.own(createValue(shape, dtype));
    return result.size > 0 ? this.addNode(op, inputs, attributes, [result])[0] : result;
  }

  computeAll(
    op: string,
    inputs: readonly Value[],
    attributes: unknown,
    forms: readonly Form[],
  ): Value[] {
    const results = forms.map((form) => this.own(createValue(...form)));
    const isEmpty = results.every(({ size }) => size === 0);
    return isEmpty ? results : this.addNode(op, inputs, attributes, results).slice();
  }

  verify(
    op: string,
    inputs: readonly Value[],
    attributes: unknown,
    forms: readonly Form[],
    complaint: string,
  ): Value[] {
    const results = forms.map((form) => this.own(createValue(...form)));
    // The kernel does not know of this output. It carries the verdict.
    const token = this.own(createBytes(1));
    const outputs = this.addNode(op, inputs, attributes, [...results, token], complaint);
    if (!this.trace?.isDry) this.scheduler.fill(token.storage, this.defers ? 'needed' : 'unfused');
    return outputs.slice(0, -1);
  }

  /** Has the running kernel release a new value, unless it returns it. */
  own(value: Value): Value {
    this.temporaries.push(value.storage);
    return value;
  }

  /** `own`, with a further reference. */
  share(value: Value): Value {
    this.heap.retain(value.storage);
    return this.own(value);
  }

  fromElements(shape: Shape, dtype: DType, elements: Elements): Value {
    const { trace } = this;
    const result = this.own(createValue(shape, dtype));
    expectToFill(result, elements);
    if (trace?.isDry) return this.share(trace.constantWith(result, elements));
    const { storage } = result;
    this.scheduler.allocate(storage);
    const view = this.heap.elementsOf(result);
    setElements(view, dtype, elements);
    this.heap.bytesWritten += storage.bytes;
    if (dtype === 'float32' && result.size === 1) storage.literal = view[0] as number;
    trace?.sawUpload(result);
    return result;
  }

  fromStrings(shape: Shape, strings: Uint8Array[]): Value {
    if (this.trace?.isDry) throw new NeedsData();
    const result = this.own(createValue(shape, 'string'));
    result.storage.strings = strings;
    return result;
  }

  elementsOf(x: Value): NumericArray {
    if (this.trace?.isDry) return this.trace.elementsOf(x);
    this.trace?.sawRead(x, this.kernelName);
    this.scheduler.fill(x.storage, this.defers ? 'needed' : 'unfused');
    return this.heap.elementsOf(x);
  }

  stringsOf({ storage, dtype }: Value): Uint8Array[] {
    if (this.trace?.isDry) throw new NeedsData();
    return storage.strings ?? refuse(`expected a string tensor, not ${dtype}`);
  }

  /** Gives the node's results: `outputs`, which are new, unless a dry trace folds it to constants. */
  private addNode(
    op: string,
    inputs: readonly Value[],
    attributes: unknown,
    outputs: readonly Value[],
    complaint: string | null = null,
  ): readonly Value[] {
    const { trace, kernelName } = this;
    if (trace?.isDry) {
      const node = createNode(op, attributes, inputs, outputs, kernelName, 0, complaint);
      return trace.foldOrRecord(node).map((result) => this.share(result));
    }
    const node = this.scheduler.add(op, inputs, attributes, outputs, kernelName, complaint);
    trace?.sawNode(node);
    return outputs;
  }
}
