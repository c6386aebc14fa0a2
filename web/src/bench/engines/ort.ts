// ONNX Runtime Web, on models in the layout that it prefers (NCHW).
import type * as Ort from 'onnxruntime-web';
import { importOrt } from '../../shared/site.ts';
import { threadsInWords } from '../../shared/words.ts';
import { inputValues } from '../workloads/inputs.ts';
import {
  sizeOf,
  type OnnxGraph,
  type OnnxNode,
  type Values,
  type Workload,
} from '../workloads/workload.ts';
import { prepareDecoder } from './decoder.ts';
import { timed, type Engine, type EngineOptions, type Prepared } from './engine.ts';
import { prepareOnnx } from './onnx-session.ts';
import { onnxModel, type Operand } from './onnx.ts';
import { prepareOwnOnnx } from './own-onnx.ts';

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

async function inputsOf(workload: Workload): Promise<Operand[]> {
  const values = await inputValues(workload);
  return workload.inputs.map(({ shape, dtype, weight, onnxAxes }, i): Operand => {
    const dims = onnxAxes?.map((axis) => shape[axis]) ?? shape;
    return {
      name: `input${i}`,
      dims: dtype === 'complex64' ? [...dims, 2] : dims,
      data: onnxAxes ? transposed(values[i], shape, onnxAxes) : values[i],
      constant: weight ?? false,
    };
  });
}

const constant = (name: string, value: number | number[]): Operand =>
  typeof value === 'number'
    ? { name, dims: [], data: Float32Array.of(value), constant: true }
    : { name, dims: [value.length], data: BigInt64Array.from(value, BigInt), constant: true };

function graphModel({ steps, constants }: OnnxGraph, inputs: Operand[]) {
  const operands = [...inputs, ...constants.map((value, i) => constant(`constant${i}`, value))];
  return { operands, model: onnxModel(steps, operands) };
}

function oneNodeModel(node: OnnxNode, inputs: Operand[]) {
  // Scalars are fed: a node with only constant inputs would be computed once, at loading.
  const parameters = (node.parameters ?? []).map((value, i) =>
    value === null ? null : { ...constant(`parameter${i}`, value), constant: Array.isArray(value) },
  );
  const all = [...inputs, ...parameters];
  const step = {
    ...node,
    inputs: all.map((operand) => operand?.name ?? ''),
    outputs: (node.outputs ?? ['float32']).map((_, i) => `output${i}`),
  };
  const operands = all.filter((operand) => operand !== null);
  return { operands, model: onnxModel([step], operands, node.outputs) };
}

function valuesOf({ data, dims }: Ort.Tensor, onnx: OnnxNode | OnnxGraph): Values {
  if (data instanceof BigInt64Array) return Int32Array.from(data, Number);
  return 'op' in onnx && onnx.channelsFirst
    ? transposed(data as Float32Array, dims, [0, 2, 3, 1])
    : (data as Values);
}

export async function start({ threads }: EngineOptions): Promise<Engine> {
  const ort = await importOrt();
  ort.env.wasm.numThreads = threads;
  ort.env.logLevel = 'error';

  async function prepare(workload: Workload): Promise<Prepared> {
    if (workload.kind === 'onnx') return prepareOnnx(ort, workload);
    if (workload.kind === 'decoder') return prepareDecoder(ort, workload);
    if (workload.kind === 'own onnx') return prepareOwnOnnx(ort, workload);
    const onnx = workload.kind === 'op' && workload.onnx;
    if (!onnx) throw new Error('it has no ONNX model');
    const inputs = await inputsOf(workload);
    const { model, operands } =
      'op' in onnx ? oneNodeModel(onnx, inputs) : graphModel(onnx, inputs);
    const session = await ort.InferenceSession.create(model);
    const feeds: Record<string, Ort.Tensor> = {};
    for (const operand of operands) {
      if (!operand.constant) feeds[operand.name] = new ort.Tensor(operand.data, operand.dims);
    }
    return {
      run: () => timed(() => session.run(feeds)),
      outputs: async () => Object.values(await session.run(feeds)).map((y) => valuesOf(y, onnx)),
      dispose: () => session.release(),
    };
  }
  return { description: `${ort.env.versions.web}, ${threadsInWords(threads)}`, prepare };
}
