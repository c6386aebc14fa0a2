// Turns a visitor's model, and what was filled in about its inputs, into a workload.
import { MODEL_TOLERANCE } from '../workloads/models.ts';
import { TFLITE_TOLERANCE } from '../workloads/tflite.ts';
import type { ModelWorkload, OwnOnnxWorkload, TfliteWorkload } from '../workloads/workload.ts';
import type { Bounds } from './agreement.ts';
import { parseShape, type Field } from './fields.ts';
import { OnnxFeeds } from './onnx-feeds.ts';
import type { OwnModel } from './ports.ts';

/** ONNX Runtime rounds to float16 more often than lanes does. */
const COARSE_TOLERANCE = 2e-2;
/**
 * In a quantised ONNX model a last bit can move a value to the next integer, and later layers magnify
 * that without a bound. The most that was seen, on 45 models, was 0.15 of Whisper's largest output.
 */
const QUANTISED_DRIFT = 0.5;

export function boundsOf(model: OwnModel): Bounds {
  if (model.kind !== 'own onnx') {
    const tolerance = model.kind === 'tflite' ? TFLITE_TOLERANCE : MODEL_TOLERANCE;
    return { tolerance, explicable: 0, ranges: model.outputRanges };
  }
  return {
    tolerance: model.precision === 'float32' ? MODEL_TOLERANCE : COARSE_TOLERANCE,
    explicable: model.precision === 'quantised' ? QUANTISED_DRIFT : 0,
    ranges: [],
  };
}

export function fieldsOf(model: OwnModel): Field[] {
  if (model.kind === 'own onnx') return new OnnxFeeds(model.inputs).fields;
  return model.inputs.map(({ name, type, dtype, shape }) => ({
    name,
    note: type ?? dtype,
    // An open batch becomes 1.
    text: shape?.map((size, axis) => size ?? (axis ? '?' : 1)).join(', ') ?? '?',
  }));
}

/** @param texts has what was given for each field. */
export function ownWorkload(
  model: OwnModel,
  texts: string[],
): ModelWorkload | TfliteWorkload | OwnOnnxWorkload {
  const [{ name }, { tolerance }] = [model, boundsOf(model)];
  if (model.kind === 'own onnx') {
    const { kind, file, externalData } = model;
    const feeds = new OnnxFeeds(model.inputs).feedsFor(texts);
    return {
      kind,
      name,
      file,
      externalData,
      feeds,
      inputs: [],
      tolerance,
    };
  }
  const inputs = model.inputs.map((input, i) => ({
    dtype: input.dtype,
    range: input.range,
    shape: parseShape(texts[i], input.name, input.shape),
  }));
  return model.kind === 'tflite'
    ? { kind: 'tflite', name, source: model.source, inputs, tolerance }
    : { kind: 'model', name, source: model.source, inputs, tolerance };
}
