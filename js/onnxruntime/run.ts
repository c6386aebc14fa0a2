/** One call of a model, from checked feeds to tensors. */
import type { Tensor, TensorConstructor } from 'onnxruntime-common';
import { PlanTable } from '../engine/plan-table';
import { idleInputsOf, type IdleInput } from '../formats/onnx/idle-inputs';
import { withoutUnread } from '../formats/onnx/rewrites/unread';
import type { Port, Subgraph } from '../formats/onnx/types';
import type { Value } from '../graph/types';
import { bytesOf, reshaped, sameShape } from '../graph/value';
import { elementsIn, isCache } from '../model/cache';
import type { LoadedModel } from '../model/loaded';
import { UnreadOutputs, type Occasion } from '../model/outputs';
import type { Signature } from '../model/types';
import { elementwise } from '../ops/common/elementwise';
import { dataOf, typeOf, uploaded } from './elements';
import { lazyTensor, unreadOutputOf } from './lazy';

/** A smaller output is copied out in less time than it takes to keep track of it. */
const MIN_LAZY_BYTES = 16 * 1024;

export class Caller {
  private readonly unread: UnreadOutputs;
  /** The model as it is without the outputs that a call has not asked for. */
  private readonly parts = new PlanTable<{ signature: Signature; dispose(): void }>();
  private readonly idleInputs: readonly IdleInput[];
  private latest: Occasion = { isLatest: true };

  constructor(
    readonly model: LoadedModel,
    private readonly TensorClass: TensorConstructor,
  ) {
    this.unread = UnreadOutputs.of(model.engine);
    this.idleInputs = idleInputsOf(model.file);
  }

  /** The outputs with these names. The feeds are taken before it returns. */
  async run(
    feeds: Readonly<Record<string, Tensor>>,
    names: readonly string[],
  ): Promise<Record<string, Tensor>> {
    const signature = this.signatureFor(names);
    const [previous, occasion] = [this.latest, (this.latest = { isLatest: true })];
    const values = await this.model.compute(signature, () => {
      try {
        const inputs = signature.inputs as Port[];
        const idle = this.idleFor(feeds);
        return inputs.map((port) => this.valueOf(port, feeds[port.name], occasion, idle));
      } finally {
        this.unread.trim();
        previous.isLatest = false;
        this.unread.askForCollection();
      }
    });
    const ports = signature.outputs as Port[];
    return Object.fromEntries(
      ports.map((port, i) => [port.name, this.tensorOf(port, values[i], occasion)]),
    );
  }

  /** Its outputs can still be read. */
  dispose(): void {
    this.latest.isLatest = false;
    this.model.dispose();
    this.unread.trim();
  }

  private signatureFor(names: readonly string[]): Signature {
    const { model, parts } = this;
    const { main } = model.file;
    const wanted = new Set(names);
    const isWanted = main.outputs.map(({ name }) => wanted.has(name));
    if (!isWanted.includes(false)) return main;
    const key = isWanted.map(Number).join('');
    const known = parts.get(key);
    if (known) return known.signature;
    const outputs = (main.outputs as Port[]).filter((_, i) => isWanted[i]);
    const tensors = outputs.map(({ tensor }) => tensor);
    const subgraph = withoutUnread({ ...(main.subgraph as Subgraph), outputs: tensors });
    const signature = { subgraph, inputs: main.inputs, outputs };
    return parts.set(key, { signature, dispose: () => model.forget(signature) }).signature;
  }

  /** The inputs of which these feeds' branch reads no element. */
  private idleFor(feeds: Readonly<Record<string, Tensor>>): Set<Port['tensor']> {
    const idle = this.idleInputs.filter(
      ({ flag, setting }) => Boolean(feeds[flag.name].data[0]) === setting,
    );
    return new Set(idle.map(({ tensor }) => tensor));
  }

  private valueOf(port: Port, feed: Tensor, occasion: Occasion, idle: Set<Port['tensor']>): Value {
    const { engine } = this.model;
    const value = unreadOutputOf(feed)?.valueFor(engine, occasion);
    if (!value) return uploaded(engine, port, feed, idle.has(port.tensor));
    const { graph } = engine;
    // A program can change `dims`.
    if (isCache(value) && sameShape(value.shape, feed.dims)) return graph.share(value);
    const ordinary = isCache(value) ? elementsIn(graph, value) : value;
    const given = graph.share(reshaped(ordinary, [...feed.dims]));
    // Reading it would have rounded it.
    return feed.type === 'float16' ? elementwise(graph, 'RoundToFloat16', [given]) : given;
  }

  /** Takes over a reference to `value`. */
  private tensorOf(port: Port, value: Value, occasion: Occasion): Tensor {
    const type = typeOf(port, value.dtype);
    const output = this.unread.add(value, occasion);
    if (isCache(value) || bytesOf(value) >= MIN_LAZY_BYTES)
      return lazyTensor(this.TensorClass, type, output, port.name);
    return new this.TensorClass(type, dataOf(type, output.read()), [...value.shape]);
  }
}
