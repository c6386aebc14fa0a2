// Reads a visitor's model.json and weight files, and says what is wrong with them.
import type { io } from '@tensorflow/tfjs-core';
import { messageOf } from '../shared/errors.ts';
import { sizeOf } from './workloads/workload.ts';

const fileName = (path: string): string => path.split(/[\\/]/).at(-1)!;

export const isGraphModel = ({ modelTopology }: io.ModelArtifacts): boolean =>
  Array.isArray((modelTopology as { node?: unknown }).node);

type WeightGroup = io.WeightsManifestConfig[0];

const isWeightGroup = (group?: Partial<WeightGroup>): boolean =>
  Array.isArray(group?.paths) &&
  group.paths.every((path) => typeof path === 'string') &&
  Array.isArray(group.weights) &&
  group.weights.every(
    (weight) => Array.isArray(weight?.shape) && weight.shape.every(Number.isInteger),
  );

async function parseModelJson(file: File): Promise<io.ModelJSON> {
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

/** The model among the JSON files: a model's folder often holds labels or metadata too. */
async function findModelJson(files: File[]): Promise<[File, io.ModelJSON]> {
  const candidates = files.filter((file) => /\.json$/i.test(file.name));
  if (!candidates.length) {
    const names = files.map((file) => file.name).join(', ');
    throw new Error(`No model.json is among these files: ${names}. Choose it with its weights.`);
  }
  const parsed = await Promise.allSettled(candidates.map(parseModelJson));
  const found = parsed.flatMap((outcome, i): [File, io.ModelJSON][] =>
    outcome.status === 'fulfilled' ? [[candidates[i], outcome.value]] : [],
  );
  if (found.length > 1) {
    throw new Error(`Choose one model, not ${found.map(([file]) => file.name).join(' and ')}.`);
  }
  if (!found.length) throw (parsed[0] as PromiseRejectedResult).reason;
  return found[0];
}

/** Strings have no fixed width, so for them this is only a lower bound. */
function leastBytes({ shape, dtype, quantization }: io.WeightsManifestEntry): number {
  const widths: Record<string, number> = { bool: 1, uint8: 1, uint16: 2, float16: 2, complex64: 8 };
  return sizeOf(shape) * (widths[quantization?.dtype ?? dtype] ?? 4);
}

function weightFiles({ paths, weights }: WeightGroup, files: File[]): File[] {
  const names = paths.map(fileName);
  const missing = names.filter((name) => !files.some((file) => file.name === name));
  if (missing.length) {
    throw new Error(`Missing weight file: ${missing.join(', ')}. Choose all the files together.`);
  }
  const shards = names.map((name) => files.find((file) => file.name === name)!);
  const size = shards.reduce((sum, shard) => sum + shard.size, 0);
  const needed = weights.reduce((sum, weight) => sum + leastBytes(weight), 0);
  if (size < needed) {
    throw new Error(
      `${names.join(', ')}: ${size} bytes of weights, but the model needs ${needed}.`,
    );
  }
  return shards;
}

export async function readModelFiles(
  files: File[],
): Promise<{ name: string; artifacts: io.ModelArtifacts }> {
  const [file, { weightsManifest, ...rest }] = await findModelJson(files);
  const shards = weightsManifest.flatMap((group) => weightFiles(group, files));
  const weightSpecs = weightsManifest.flatMap((group) => group.weights);
  const weightData = await new Blob(shards).arrayBuffer();
  // How it was trained does not matter here, and may name a loss that this page lacks.
  return {
    name: file.name,
    artifacts: { ...rest, trainingConfig: undefined, weightSpecs, weightData },
  };
}
