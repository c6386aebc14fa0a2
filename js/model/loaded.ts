/** A loaded model, as far as the façades on tensors and on typed arrays have it in common. */
import type { Engine } from '../engine/engine';
import { KernelError, refuse } from '../graph/errors';
import type { NumericArray } from '../graph/heap';
import type { Node, Value } from '../graph/types';
import { causeOf } from '../loader/errors';
import type { PortInfo, ProfileItem } from './api';
import type { Model } from './format';
import { LimitError } from './run/budget';
import type { OutputShapes } from './run/output-shapes';
import { Runner, type RunSettings } from './run/runner';
import type { Port, Signature, Tensor } from './types';

/** An output, copied out of the heap. */
export interface Result extends Pick<Value, 'shape' | 'dtype'> {
  readonly elements: NumericArray;
}

const resultOf = ({ shape, dtype }: Value, elements: NumericArray): Result => ({
  shape,
  dtype,
  elements,
});

export class LoadedModel {
  /** The jobs of the last call, if profiling is on. */
  profile: ProfileItem[] = [];
  private runner: Runner | null;
  private readonly outputShapes: OutputShapes;
  private readonly change = (): string | null =>
    this.runner ? null : 'A model that it calls has been disposed of.';

  /** Makes one, and leaves the thread free while its weights enter the heap. */
  static async prepared(...given: ConstructorParameters<typeof LoadedModel>): Promise<LoadedModel> {
    let model!: LoadedModel;
    try {
      await given[0].scheduler.prepareLater(() => (model = new LoadedModel(...given)));
      await model.liveRunner().giveBack();
      return model;
    } catch (error) {
      model?.dispose();
      throw error;
    }
  }

  constructor(
    readonly engine: Engine,
    readonly file: Model,
    settings: RunSettings,
    private readonly isProfiled: boolean,
  ) {
    const runner = (this.runner = new Runner(engine, file, settings));
    this.outputShapes = runner.outputShapes;
    try {
      runner.prepare();
    } catch (error) {
      runner.dispose();
      const message = causeOf(error);
      if (message.includes('out of memory')) throw error;
      const detail = error instanceof KernelError ? message.replace(/^model: /, '') : message;
      const fault =
        error instanceof LimitError ? 'beyond a limit' : 'corrupt, or its ops do not fit together';
      throw new Error(`it is ${fault}: ${detail}`, { cause: error });
    }
  }

  describe<DType extends string>(
    ports: readonly Port[],
    dtypeOf: (tensor: Tensor) => DType,
  ): PortInfo<DType>[] {
    return ports.map(({ name, tensor }) => {
      const {
        type,
        shape,
        shapeSignature,
        quantization: grid,
      } = { ...tensor, ...this.outputShapes.get(tensor) };
      return {
        name,
        dtype: dtypeOf(tensor),
        type,
        shape: [...shape],
        shapeSignature: [...shapeSignature],
        ...(grid && { quantization: { scale: grid.scales[0], zeroPoint: grid.zeroPoints[0] } }),
      };
    });
  }

  /** Each output comes with one reference. `inputsOf` runs within the kernel. */
  run(signature: Signature, inputsOf: () => Value[]): Value[] {
    const { graph } = this.engine;
    graph.trace?.assumptions.add(this.change);
    if (this.isProfiled)
      graph.trace?.refuse('It calls a model that was loaded with enableProfiling.');
    return graph.runKernel('predict', true, () => {
      const runner = this.liveRunner();
      const outputs = runner.run(signature, inputsOf());
      runner.settle();
      if (this.isProfiled) this.time();
      return outputs;
    });
  }

  /** `run`, and then the outputs' elements. If those cannot be had, the state is as it was. */
  read(signature: Signature, inputsOf: () => Value[]): Result[] {
    const [outputs, end] = this.begin(signature, inputsOf);
    let results: Result[] | undefined;
    try {
      return (results = outputs.map((value) => resultOf(value, this.engine.read(value))));
    } finally {
      end(!results);
    }
  }

  /** `read`, which leaves the thread free. It calls `inputsOf` before it returns. */
  async readLater(signature: Signature, inputsOf: () => Value[]): Promise<Result[]> {
    const { preparation } = this.engine.scheduler;
    const begin = (): ReturnType<LoadedModel['begin']> => this.begin(signature, inputsOf);
    // Weights that turned out not to fit would spoil the state, which the call may have overwritten.
    const [outputs, end] = this.runner?.hasState ? begin() : preparation.deferring(begin);
    let results: Result[] | undefined;
    try {
      const reads = outputs.map(async (value) =>
        resultOf(value, await this.engine.readLater(value)),
      );
      return (results = await Promise.all(reads));
    } finally {
      end(!results);
    }
  }

  /**
   * Runs a model that has no state, and leaves the thread free, also while a cut waits for its data.
   * It calls `inputsOf` before it returns. Each output is ready, and comes with one reference.
   */
  async compute(signature: Signature, inputsOf: () => Value[]): Promise<Value[]> {
    const { graph, scheduler } = this.engine;
    const steps = this.liveRunner().steps(signature, inputsOf);
    try {
      for (;;) {
        // To a function that `compile` is recording, this is JavaScript on typed arrays.
        const { done, value: values } = graph.withTrace(null, () =>
          scheduler.preparation.deferring(() => steps.next()),
        );
        if (done) return values;
        for (const { storage } of values) {
          const filling = scheduler.fillLater(storage);
          if (filling) await filling;
        }
      }
    } finally {
      steps.return([]);
    }
  }

  /** Drops the plans of a signature that the caller has made, and will not use again. */
  forget(signature: Signature): void {
    this.runner?.forget(signature);
  }

  resetState(): void {
    this.liveRunner().resetState();
  }

  dispose(): void {
    this.runner?.dispose();
    this.runner = null;
  }

  /** `run`, with the function that releases the outputs, and undoes the call if it has failed. */
  private begin(
    signature: Signature,
    inputsOf: () => Value[],
  ): [outputs: Value[], end: (hasFailed: boolean) => void] {
    const undo = this.runner?.saveState();
    let outputs: Value[] = [];
    const end = (hasFailed: boolean): void => {
      undo?.end(hasFailed);
      for (const { storage } of outputs) this.engine.heap.release(storage);
    };
    try {
      // To a function that `compile` is recording, this is JavaScript on typed arrays.
      outputs = this.engine.graph.withTrace(null, () => this.run(signature, inputsOf));
    } catch (error) {
      end(true);
      throw error;
    }
    undo?.sawOutputs(outputs);
    return [outputs, end];
  }

  private liveRunner(): Runner {
    return this.runner ?? refuse('the model has been disposed of');
  }

  private time(): void {
    const { scheduler } = this.engine;
    const { listeners } = scheduler;
    const profile: ProfileItem[] = (this.profile = []);
    const note = ({ name, outputs }: Node, nodeExecMs: number): number =>
      profile.push({ nodeType: name, nodeName: `[${outputs[0].shape.join()}]`, nodeExecMs });
    scheduler.listeners = [...listeners, note];
    try {
      scheduler.flush();
    } finally {
      scheduler.listeners = listeners;
    }
  }
}
