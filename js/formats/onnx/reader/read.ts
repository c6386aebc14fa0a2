/** Reads and checks a file, and rewrites its graphs into the operators that run. */
import { corrupt, truncated } from '../../../model/errors';
import type { ModelFile } from '../../../model/types';
import { rewritten } from '../rewrites';
import { withCaches } from '../rewrites/caches';
import { WireError } from '../schema/fields';
import * as schema from '../schema/messages';
import type { Attributes, Declaration, Port, ReadSettings, Tensor } from '../types';
import { Functions, opsetsOf } from './functions';
import { GraphReader } from './graphs';
import { Scope } from './scope';

/** The tag of `ir_version`, which writers put first. Protobuf has no other mark. */
const FIRST_BYTE = 0x08;

/** Of the default domain. A later one may give an op a new attribute, which would be ignored. */
const LAST_OPSET = 29;

export const beginsAsModel = (bytes: Uint8Array): boolean => bytes[0] === FIRST_BYTE;

const portsOf = (declared: readonly Declaration[], tensors: readonly Tensor[]): Port[] =>
  declared.map((port, i) => ({ ...port, tensor: tensors[i] }));

const isBfloat16 = ({ elementType }: Tensor): boolean => elementType === 'bfloat16';

function notAModel(bytes: Uint8Array): never {
  const mark = String.fromCharCode(...bytes.subarray(4, 8));
  const other = { ORTM: "ONNX Runtime's own .ort format", TFL3: 'a .tflite file' }[mark];
  throw new Error(`it is not a .onnx file${other ? ` but ${other}` : ''}`);
}

function readRoot(bytes: Uint8Array): ReturnType<typeof schema.ModelProto> {
  try {
    return schema.ModelProto(bytes);
  } catch (error) {
    if (!beginsAsModel(bytes)) notAModel(bytes);
    if (error instanceof WireError && error.endsEarly) truncated(bytes.length);
    throw error;
  }
}

function readFile(bytes: Uint8Array, settings: ReadSettings): ModelFile<Attributes> {
  const root = readRoot(bytes);
  if (!root.graph && !beginsAsModel(bytes)) notAModel(bytes);
  // These come last in a file.
  if (!root.graph || root.opset_import.length === 0) truncated(bytes.length);
  const opsets = opsetsOf(root.opset_import);
  const opset = opsets.get('') ?? 0;
  const reader = new GraphReader(new Functions(root.functions, bytes.length), settings);
  const graph = reader.read(root.graph, {
    scope: new Scope(null),
    opsets,
    parameters: new Map(),
    nesting: 0,
  });
  if (graph.outputs.length === 0) corrupt('it has no outputs');
  const subgraphs = withCaches([...reader.subgraphs, graph].map(rewritten));
  const subgraph = subgraphs[subgraphs.length - 1];
  const ports = [...graph.declaredInputs, ...graph.declaredOutputs];
  return {
    subgraphs,
    main: {
      subgraph,
      inputs: portsOf(graph.declaredInputs, subgraph.inputs),
      outputs: portsOf(graph.declaredOutputs, subgraph.outputs),
    },
    signatures: new Map(),
    state: new Map(),
    initializers: [],
    onlyConstantsViewFile: true,
    obstacles: [
      ...(opset > LAST_OPSET ? [`opset ${opset}`] : []),
      ...(ports.some(({ isOther }) => isOther) ? ['inputs or outputs that are not tensors'] : []),
      // onnxruntime-common has no such tensors.
      ...([...subgraph.inputs, ...subgraph.outputs].some(isBfloat16)
        ? ['bfloat16 inputs or outputs']
        : []),
    ],
  };
}

export function readModel(bytes: Uint8Array, settings: ReadSettings): ModelFile<Attributes> {
  try {
    return readFile(bytes, settings);
  } catch (error) {
    if (error instanceof WireError) corrupt(error.message);
    throw error;
  }
}
