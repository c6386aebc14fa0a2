// Reads a model.json and its weight files, and says what is wrong with them.
import type { io } from '@tensorflow/tfjs-core';
import { messageOf } from './errors.ts';
import { sum } from './statistics.ts';

export const fileName = (path: string): string => path.split(/[\\/]/).at(-1)!;

export const isGraphModel = ({ modelTopology }: io.ModelArtifacts): boolean =>
  Array.isArray((modelTopology as { node?: unknown }).node);

type WeightGroup = io.WeightsManifestConfig[0];

/** Gives the weight file of that name. */
type Open = (name: string) => Promise<File>;

const isWeightGroup = (group?: Partial<WeightGroup>): boolean =>
  Array.isArray(group?.paths) &&
  group.paths.every((path) => typeof path === 'string') &&
  Array.isArray(group.weights) &&
  group.weights.every(
    (weight) => Array.isArray(weight?.shape) && weight.shape.every(Number.isInteger),
  );

export async function parseModelJson(file: File): Promise<io.ModelJSON> {
  let json: Partial<io.ModelJSON> | null;
  try {
    json = JSON.parse(await file.text());
  } catch (error) {
    throw new Error(`${file.name} is not valid JSON: ${messageOf(error)}`, { cause: error });
  }
  if (!json?.modelTopology) {
    throw new Error(`${file.name} is not a TensorFlow.js model: it has no "modelTopology".`);
  }
  const groups = json.weightsManifest ?? [];
  if (!Array.isArray(groups) || !groups.every(isWeightGroup)) {
    throw new Error(`${file.name} has a malformed "weightsManifest".`);
  }
  return { ...json, weightsManifest: groups } as io.ModelJSON;
}

/** Strings have no fixed width, so for them this is only a lower bound. */
function leastBytes({ shape, dtype, quantization }: io.WeightsManifestEntry): number {
  const widths: Record<string, number> = { bool: 1, uint8: 1, uint16: 2, float16: 2, complex64: 8 };
  return shape.reduce((bytes, size) => bytes * size, widths[quantization?.dtype ?? dtype] ?? 4);
}

async function readWeights({ paths, weights }: WeightGroup, open: Open): Promise<File[]> {
  const shards = await Promise.all(paths.map((path) => open(fileName(path))));
  const size = sum(shards.map((shard) => shard.size));
  const needed = sum(weights.map(leastBytes));
  const hasStrings = weights.some(({ dtype }) => dtype === 'string');
  if (size < needed || (size > needed && !hasStrings)) {
    const names = shards.map(({ name }) => name).join(', ');
    const cause = size < needed ? 'cut short, or of another model' : 'of another model';
    throw new Error(
      `${names}: ${size} bytes of weights, but the model needs ${needed}. They may be ${cause}.`,
    );
  }
  return shards;
}

export async function readModel(json: File, open: Open): Promise<io.ModelArtifacts> {
  const { weightsManifest, ...rest } = await parseModelJson(json);
  const shards = await Promise.all(weightsManifest.map((group) => readWeights(group, open)));
  const weightSpecs = weightsManifest.flatMap((group) => group.weights);
  const weightData = await new Blob(shards.flat()).arrayBuffer();
  // How it was trained does not matter here, and may name a loss that this page lacks.
  return { ...rest, trainingConfig: undefined, weightSpecs, weightData };
}
