import { apps } from './apps.ts';
import { awkward } from './awkward.ts';
import { changingSteps, sentences } from './changing.ts';
import { longGenerations, timedDecoders } from './decoders.ts';
import { dense } from './dense.ts';
import { fft1024, fft400, fft4096, fft509, fft512, fftShort } from './fft.ts';
import { founding } from './founding.ts';
import { memoryBound } from './memory-bound.ts';
import { esrganLarge, esrganSmall, models, prunedFace, prunedHand } from './models.ts';
import { lstmSteps, predictLstm, trainCnn, trainDense, trainLstm } from './networks.ts';
import { onnxFiles } from './onnx-files.ts';
import { pixels } from './pixels.ts';
import { sweep } from './sweep.ts';
import { floatFiles, quantisedFiles } from './tflite-files.ts';
import { encoders, longAttention, shortAttention } from './transformers.ts';
import { cutVocoder } from './vocoder.ts';
import {
  grown,
  type Manner,
  type ModelWorkload,
  type OwnOnnxWorkload,
  type TfliteWorkload,
  type Values,
  type Workload,
} from './workload.ts';

const workloads: Workload[] = [
  ...dense,
  ...founding,
  ...memoryBound,
  ...models,
  ...onnxFiles,
  ...timedDecoders,
  ...longGenerations,
  ...floatFiles,
  ...quantisedFiles,
  ...pixels,
  ...apps,
  ...changingSteps,
  sentences,
  ...awkward,
  ...sweep,
  ...encoders,
  ...[esrganSmall, esrganLarge, prunedFace, prunedHand, shortAttention, longAttention],
  ...[fft1024, fft4096, fftShort, fft400, fft509, fft512],
  ...[trainDense, trainCnn, trainLstm, predictLstm, ...lstmSteps],
];

/** A workload as it is posted to a worker: functions cannot travel, so built-in ones go by name. */
export interface Task extends Manner {
  workload: string | ModelWorkload | TfliteWorkload | OwnOnnxWorkload;
  /** Multiplies the batch. */
  factor?: number;
  /** What counts is the longest that a run blocks its thread, and not how long it takes. */
  watched?: boolean;
  /** A vocoder is cut into parts, which go on from these tensors. */
  cut?: Values[];
}

export function workloadOf({ workload, factor = 1, cut }: Task): Workload {
  const found =
    typeof workload === 'string' ? workloads.find((w) => w.name === workload) : workload;
  if (!found) throw new Error(`No workload is named "${workload}".`);
  if (found.kind === 'onnx' && cut) return cutVocoder(found, cut);
  return grown(found, factor);
}
