// Finds the one model among the files that a visitor chose.
import type { io } from '@tensorflow/tfjs-core';
import { fileName, parseModelJson, readModel } from '../../shared/model-files.ts';

export type ChosenModel = { name: string } & (
  | { kind: 'model'; source: io.ModelArtifacts }
  | { kind: 'tflite'; source: Uint8Array }
  | { kind: 'own onnx'; file: File; others: File[] }
);

const TFLITE = /\.(tf)?lite$/i;
/** An .ort file is taken so that it can be refused for what it is. */
const ONNX = /\.(onnx|ort)$/i;
const JSON_FILE = /\.json$/i;

/** Of a long list, only so many are named. */
const SHOWN_NAMES = 8;

export function listed(names: string[]): string {
  const more = names.length - SHOWN_NAMES;
  const shown = more > 1 ? [...names.slice(0, SHOWN_NAMES), `${more} more`] : names;
  return new Intl.ListFormat('en').format(shown);
}

export const namesOf = (files: File[]): string => listed(files.map(({ name }) => name));

/** A model's folder often holds other JSON files too: labels, a tokenizer, settings. */
async function isModel(file: File): Promise<boolean> {
  if (TFLITE.test(file.name) || ONNX.test(file.name) || file.name === 'model.json') return true;
  return JSON_FILE.test(file.name) && parseModelJson(file).then(Boolean, () => false);
}

async function readWithWeights(json: File, files: File[]): Promise<io.ModelArtifacts> {
  const { weightsManifest } = await parseModelJson(json);
  const named = (name: string) => files.find((file) => file.name === name);
  const names = weightsManifest.flatMap(({ paths }) => paths.map(fileName));
  const missing = names.filter((name) => !named(name));
  if (missing.length)
    throw new Error(`Missing weight file: ${listed(missing)}. Choose all the files together.`);
  return readModel(json, async (name) => named(name)!);
}

export async function chosenModel(files: File[]): Promise<ChosenModel> {
  const areModels = await Promise.all(files.map(isModel));
  const models = files.filter((_, i) => areModels[i]);
  if (models.length > 1) throw new Error(`Choose one model, not ${namesOf(models)}.`);
  // Reading a JSON file that is no model says what it lacks.
  const file = models.at(0) ?? files.find(({ name }) => JSON_FILE.test(name));
  if (!file)
    throw new Error(`No .onnx, .tflite or model.json file is among these: ${namesOf(files)}.`);
  const { name } = file;
  if (ONNX.test(name))
    return { name, kind: 'own onnx', file, others: files.filter((other) => other !== file) };
  if (TFLITE.test(name))
    return { name, kind: 'tflite', source: new Uint8Array(await file.arrayBuffer()) };
  return { name, kind: 'model', source: await readWithWeights(file, files) };
}
