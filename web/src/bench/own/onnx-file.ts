// Reads what a visitor's ONNX file takes and needs. No session can tell that of a file that it refuses.
import * as lanes from 'onnxruntime-lanes';
import * as schema from '../../../../js/formats/onnx/schema/messages.ts';
import { fileName } from '../../shared/model-files.ts';
import type { Runtime } from '../../shared/chosen-runtime.ts';
import { importOrt } from '../../shared/site.ts';
import { sessionOf } from '../engines/own-onnx.ts';
import type { OwnOnnxWorkload } from '../workloads/workload.ts';
import { listed, namesOf } from './files.ts';

export interface OnnxInput {
  name: string;
  type: string;
  /** A dynamic axis has its name, which may be empty. null stands for any shape. */
  dims: (number | string)[] | null;
}

export interface OnnxFile extends Pick<OwnOnnxWorkload, 'file' | 'externalData'> {
  inputs: OnnxInput[];
  /** The coarsest numbers that it computes with, on which two right answers can differ. */
  precision: 'float32' | 'float16' | 'quantised';
}

/** Those that round floats to integers. ONNX Runtime's MatMulNBits may do so with its input. */
const ROUNDING_OPS = /^(QuantizeLinear|DynamicQuantize|QLinear|QGemm|MatMulNBits)/;

/** Protobuf's own limit. */
const MOST_BYTES = 2 ** 31 - 1;

function inputOf(message: Uint8Array): OnnxInput {
  const { name, type } = schema.ValueInfoProto(message);
  const tensor = type && schema.TypeProto(type).tensor_type;
  if (!tensor) return { name, type: 'sequence, map or optional', dims: null };
  const { elem_type, shape } = schema.TensorTypeProto(tensor);
  const dims = shape && schema.TensorShapeProto(shape).dim.map(schema.DimensionProto);
  return {
    name,
    type: schema.ELEMENT_TYPES[elem_type] ?? 'undefined',
    dims:
      dims?.map(({ dim_value: n, dim_param }) => (n === null || n < 0 ? dim_param : Number(n))) ??
      null,
  };
}

/** The ops and the constants of a model, with those of its functions and of its nested graphs. */
function partsOf({ graph, functions }: ReturnType<typeof schema.ModelProto>) {
  const [ops, tensors] = [new Set<string>(), [] as Uint8Array[]];
  const graphs = [
    schema.GraphProto(graph!),
    ...functions.map((each) => ({ ...schema.FunctionProto(each), initializer: [] })),
  ];
  for (const { node, initializer } of graphs) {
    for (const tensor of initializer) tensors.push(tensor);
    for (const { op_type, attribute } of node.map(schema.NodeProto)) {
      ops.add(op_type);
      for (const { t, g } of attribute.map(schema.AttributeParts)) {
        if (t) tensors.push(t);
        if (g) graphs.push(schema.GraphProto(g));
      }
    }
  }
  return { ops: [...ops], tensors: tensors.map(schema.TensorProto) };
}

/** Gives nothing for a file that is damaged, or is something else. */
function outlineOf(bytes: Uint8Array) {
  try {
    const model = schema.ModelProto(bytes);
    const { ops, tensors } = partsOf(model);
    const graph = schema.GraphProto(model.graph!);
    // Old files list their constants among their inputs.
    const constants = new Set(graph.initializer.map((each) => schema.TensorPlacement(each).name));
    const inputs = graph.input.map(inputOf).filter(({ name }) => !constants.has(name));
    const types = [
      ...inputs.map(({ type }) => type),
      ...tensors.map(({ data_type }) => schema.ELEMENT_TYPES[data_type]),
    ];
    const floats = types.includes('float16') ? 'float16' : 'float32';
    const entries = tensors
      .filter(({ data_location }) => data_location)
      .flatMap(({ external_data }) => external_data.map(schema.StringStringEntryProto));
    return {
      inputs,
      precision: ops.some((op) => ROUNDING_OPS.test(op)) ? 'quantised' : floats,
      paths: [...new Set(entries.flatMap(({ key, value }) => (key === 'location' ? value : [])))],
    } as const;
  } catch {
    return undefined;
  }
}

/** A page is not told a file's folder, so the names alone are matched. */
function externalDataOf(paths: readonly string[], others: File[]): OnnxFile['externalData'] {
  const given = new Map(others.map((file) => [file.name, file]));
  const names = new Set(paths.map(fileName));
  const missing = [...names].filter((name) => !given.has(name));
  if (missing.length) {
    const spare = others.filter(({ name }) => !names.has(name) && !/\.(json|txt|md)$/i.test(name));
    const cure = spare.length
      ? `It does not name ${namesOf(spare)}: a file of weights must keep its name.`
      : 'Choose all the files together.';
    throw new Error(`it keeps its weights in ${listed(missing)}. ${cure}`);
  }
  if (names.size < new Set(paths.map((path) => path.replace(/^\.\//, ''))).size)
    throw new Error('it keeps its weights in files of the same name in different folders.');
  return paths.map((path) => ({ path, data: given.get(fileName(path))! }));
}

/** Throws the reason of lanes unless one of the runtimes takes the file. */
export async function openOnnx(file: File, others: File[]): Promise<OnnxFile> {
  if (file.size > MOST_BYTES) throw new Error('it is above the limit of 2 GiB.');
  const outline = outlineOf(new Uint8Array(await file.arrayBuffer()));
  const externalData = externalDataOf(outline?.paths ?? [], others);
  async function tryOn(ort: Runtime): Promise<void> {
    ort.env.wasm.numThreads = 1;
    await (await sessionOf(ort, { file, externalData })).release();
  }
  try {
    await tryOn(lanes);
  } catch (refusal) {
    if (!outline) throw refusal;
    await importOrt()
      .then(tryOn)
      .catch(() => Promise.reject(refusal as Error));
  }
  if (!outline) throw new Error('it is corrupt.');
  return { file, externalData, inputs: outline.inputs, precision: outline.precision };
}
