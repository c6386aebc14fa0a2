// ONNX Runtime Web, on one-node models in the layout that it prefers (NCHW).
import type * as Ort from 'onnxruntime-web';
import { importFromSite } from '../../shared/site.ts';
import { threadsInWords } from '../../shared/words.ts';
import { inputValues } from '../workloads/inputs.ts';
import { sizeOf, type OnnxNode, type Values, type Workload } from '../workloads/workload.ts';
import { timed, type Engine, type EngineOptions, type Prepared } from './engine.ts';
import { oneNodeModel, type Operand } from './onnx.ts';

function transposed(values: Float32Array, shape: readonly number[], axes: number[]): Float32Array {
  const strides = axes.map((axis) => sizeOf(shape.slice(axis + 1)));
  return values.map((_, index) => {
    let source = 0;
    for (let i = axes.length - 1; i >= 0; i--) {
      source += (index % shape[axes[i]]) * strides[i];
      index = Math.floor(index / shape[axes[i]]);
    }
    return values[source];
  });
}

async function operandsOf(workload: Workload, node: OnnxNode): Promise<(Operand | null)[]> {
  const values = await inputValues(workload);
  const inputs = workload.inputs.map(({ shape, dtype, weight, onnxAxes }, i): Operand => {
    const dims = onnxAxes?.map((axis) => shape[axis]) ?? shape;
    return {
      name: `input${i}`,
      dims: dtype === 'complex64' ? [...dims, 2] : dims,
      data: onnxAxes ? transposed(values[i], shape, onnxAxes) : values[i],
      constant: weight ?? false,
    };
  });
  const parameters = (node.parameters ?? []).map((value, i): Operand | null => {
    const name = `parameter${i}`;
    if (value === null) return null;
    // Scalars are fed: a node with only constant inputs would be computed once, at loading.
    return typeof value === 'number'
      ? { name, dims: [], data: Float32Array.of(value), constant: false }
      : { name, dims: [value.length], data: BigInt64Array.from(value, BigInt), constant: true };
  });
  return [...inputs, ...parameters];
}

function valuesOf({ data, dims }: Ort.Tensor, node: OnnxNode): Values {
  if (data instanceof BigInt64Array) return Int32Array.from(data, Number);
  return node.channelsFirst
    ? transposed(data as Float32Array, dims, [0, 2, 3, 1])
    : (data as Values);
}

export async function start({ threads }: EngineOptions): Promise<Engine> {
  const ort = await importFromSite<typeof Ort>('vendor/onnxruntime-web/ort.wasm.min.mjs');
  ort.env.wasm.numThreads = threads;
  ort.env.logLevel = 'error';

  async function prepare(workload: Workload): Promise<Prepared> {
    const node = workload.kind === 'op' && workload.onnx;
    if (!node) throw new Error('it has no one-node ONNX model');
    const operands = await operandsOf(workload, node);
    const session = await ort.InferenceSession.create(oneNodeModel(node, operands));
    const feeds: Record<string, Ort.Tensor> = {};
    for (const operand of operands) {
      if (operand?.constant === false)
        feeds[operand.name] = new ort.Tensor(operand.data, operand.dims);
    }
    return {
      run: () => timed(() => session.run(feeds)),
      outputs: async () => Object.values(await session.run(feeds)).map((y) => valuesOf(y, node)),
      dispose: () => session.release(),
    };
  }
  return { description: `${ort.env.versions.web}, ${threadsInWords(threads)}`, prepare };
}
