// Opens a visitor's model, and finds its inputs. That loads a runtime, so it is done in a worker.
import type { io } from '@tensorflow/tfjs-core';
import { isGraphModel } from '../../shared/model-files.ts';
import { byName } from '../workloads/tflite.ts';
import type { Input } from '../workloads/workload.ts';
import type { ChosenModel } from './files.ts';
import type { OnnxFile } from './onnx-file.ts';

export interface ModelInput {
  name: string;
  dtype: NonNullable<Input['dtype']>;
  /** The type in a .tflite file, such as int8. */
  type?: string;
  range?: Input['range'];
  /** null stands for a size, or a whole shape, that the model leaves open. */
  shape: (number | null)[] | null;
}

interface Ports {
  inputs: ModelInput[];
  /** For each output of a .tflite file, the span of its integers if it is quantised, else 0. */
  outputRanges: number[];
}

export type OwnModel =
  | (Exclude<ChosenModel, { kind: 'own onnx' }> & Ports)
  | ({ kind: 'own onnx'; name: string } & OnnxFile);

const QUANTISED_RANGES: Record<string, Input['range']> = {
  int8: [-128, 127],
  uint8: [0, 255],
  int16: [-32768, 32767],
};

function inputType(name: string, dtype: string): ModelInput['dtype'] {
  if (dtype === 'float32' || dtype === 'int32' || dtype === 'bool') return dtype;
  throw new Error(`The input "${name}" is of type ${dtype}; only numeric inputs can be made up.`);
}

async function graphInputs(artifacts: io.ModelArtifacts): Promise<ModelInput[]> {
  const { OperationMapper } =
    await import('@tensorflow/tfjs-converter/dist/operations/operation_mapper');
  const signature = artifacts.userDefinedMetadata?.signature ?? artifacts.signature;
  const graph = OperationMapper.Instance.transformGraph(
    artifacts.modelTopology as object,
    signature,
  );
  return graph.inputs.map(({ name, attrParams: { shape, dtype } }) => ({
    name,
    dtype: inputType(name, (dtype?.value as string | undefined) ?? 'float32'),
    shape: (shape?.value as number[] | undefined)?.map((size) => (size < 0 ? null : size)) ?? null,
  }));
}

async function layersInputs(artifacts: io.ModelArtifacts): Promise<ModelInput[]> {
  const { startBackend } = await import('../../shared/backends.ts');
  const { loadLayersModel } = await import('../../shared/layers.ts');
  await startBackend('cpu');
  const model = await loadLayersModel({ load: async () => artifacts });
  return model.inputs.map(({ name, dtype, shape }) => ({
    name,
    dtype: inputType(name, dtype),
    shape,
  }));
}

async function tflitePorts(bytes: Uint8Array): Promise<Ports> {
  const { loadTFLiteModel } = await import('tfjs-backend-lanes/tflite');
  const { defaultSignature } = await import('../engines/tfjs-tflite.ts');
  const { inputs, outputs } = defaultSignature(await loadTFLiteModel(bytes, { numThreads: 1 }));
  return {
    inputs: byName(inputs).map(({ name, dtype, type, shapeSignature }) => ({
      name,
      dtype: inputType(name, dtype),
      type,
      range: QUANTISED_RANGES[type],
      shape: shapeSignature.map((size) => (size < 0 ? null : size)),
    })),
    outputRanges: byName(outputs).map(({ type, quantization }) => {
      const [lowest, highest] = (quantization && QUANTISED_RANGES[type]) ?? [0, 0];
      return highest - lowest;
    }),
  };
}

export async function openModel(chosen: ChosenModel): Promise<OwnModel> {
  if (chosen.kind === 'tflite') return { ...chosen, ...(await tflitePorts(chosen.source)) };
  if (chosen.kind === 'own onnx') {
    const { openOnnx } = await import('./onnx-file.ts');
    return {
      kind: chosen.kind,
      name: chosen.name,
      ...(await openOnnx(chosen.file, chosen.others)),
    };
  }
  const inputs = await (isGraphModel(chosen.source) ? graphInputs : layersInputs)(chosen.source);
  return { ...chosen, inputs, outputRanges: [] };
}
