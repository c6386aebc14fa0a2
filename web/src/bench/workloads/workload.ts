// A workload describes one piece of work in a form that every engine can build for itself.
import type * as Core from '@tensorflow/tfjs-core';
import type * as Layers from '@tensorflow/tfjs-layers';

export type Values = Float32Array | Int32Array | Uint8Array;

export interface Input {
  shape: number[];
  dtype?: 'float32' | 'int32' | 'bool' | 'complex64';
  /** The default is noise within ±`amplitude`, which is 1 unless given. */
  content?: 'photo' | 'chord' | 'ascending';
  amplitude?: number;
  /** The lowest and the highest value of an int32 input's noise. The default is 0 and 1. */
  range?: [number, number];
  /** Weights come last. A weight keeps its size when the workload grows, and is a constant of an ONNX model. */
  weight?: boolean;
  /** The order of its axes in an ONNX model, where that differs. */
  onnxAxes?: number[];
}

/** Of operator set 17. */
interface OnnxOperator {
  op: string;
  domain?: string;
  attributes?: Record<string, number | number[] | string>;
}

export interface OnnxStep extends OnnxOperator {
  inputs: string[];
  outputs: string[];
}

/** Its steps read `input0`... and `constant0`..., and the last one gives its output. */
export interface OnnxGraph {
  steps: OnnxStep[];
  /** Float scalars and int64 lists. */
  constants: (number | number[])[];
}

/** The one node of an ONNX model. */
export interface OnnxNode extends OnnxOperator {
  /** Inputs that follow the workload's own: int64 lists, float scalars, or null to leave one out. */
  parameters?: (number[] | number | null)[];
  /** Element types of the outputs. The default is one float32. */
  outputs?: ('float32' | 'int64' | 'bool')[];
  /** The output is NCHW where TensorFlow.js gives NHWC. */
  channelsFirst?: boolean;
}

interface Common {
  name: string;
  inputs: Input[];
  flops?: number;
  /** The largest difference from the reference that passes, over the reference's largest value. */
  tolerance: number;
}

export interface OpWorkload extends Common {
  kind: 'op';
  run(tf: typeof Core, ...inputs: Core.Tensor[]): Core.Tensor | Core.Tensor[];
  onnx?: OnnxNode | OnnxGraph;
  /** Its output for its only input, worked out in float64. It then needs no peer as a reference. */
  exact?(values: Float32Array): Float32Array;
  /** A run is a call for each of these, on so many rows of the first input, in a new order each time. */
  lengths?: number[];
  /** It is an FFT of each row of its input. */
  isFft?: boolean;
  /** Elements in its output, for the yardstick of copying as many floats. */
  outputSize?: number;
}

/** Plain data, so that a visitor's own model can be posted to a worker. */
export interface ModelWorkload extends Common {
  kind: 'model';
  /** A path on the site, or a model already in memory. */
  source: string | Core.io.ModelArtifacts;
  /** The same network for LiteRT. */
  tflite?: {
    path: string;
    /** Its outputs that lack the final sigmoid. */
    logits?: number[];
    /** Its outputs lack the final concatenation: the shortest is the first column, the other the rest. */
    isSplit?: boolean;
  };
}

/** A .tflite file, which lanes and LiteRT run. Inputs and outputs are in the order of their names. */
export interface TfliteWorkload extends Common {
  kind: 'tflite';
  /** A path on the site, or the file's bytes. */
  source: string | Uint8Array;
}

export type Feeds = Record<string, { data: Float32Array | BigInt64Array; shape: number[] }>;

/** An ONNX file, which lanes and ONNX Runtime run. Its inputs are in `calls`. */
export interface OnnxWorkload extends Common {
  kind: 'onnx';
  /** In the folder of `--onnx`. */
  path: string;
  /** A run makes each of these calls, and its time is their mean. */
  calls(): Promise<Feeds[]>;
  /** The outputs whose data is read. The default is all. */
  reads?: string[];
  /** Of a quantised file: the name of the workload that has the float one. */
  float?: string;
  /** Its output is a waveform, which it makes by way of these tensors: see vocoder.ts. */
  vocoder?: { magnitudes: string } & Record<
    'angles' | 'phases',
    { name: string; channels: number }
  >;
  /** What is loaded in the place of its file. */
  edited?(file: Uint8Array): Uint8Array;
}

export interface DecoderFile {
  name: string;
  /** In the folder of `--onnx`, as `encoder` is. */
  path: string;
  /** The name of its file of weights, which lies beside it. */
  externalData?: string;
  encoder?: string;
  /** Of the weights that each token is multiplied by. */
  weightBytes: number;
}

/** An ONNX file with a cache of keys and values, which lanes and ONNX Runtime run. */
export interface DecoderWorkload extends Common, Pick<OnnxWorkload, 'float'> {
  kind: 'decoder';
  file: DecoderFile;
  /** What a run is: a token after about `length`, a prompt of about as many, all tokens up to it, or a call of transformers.js. */
  work: 'token' | 'prompt' | 'all tokens' | 'generate' | 'transcription';
  length: number;
  turns: number;
  runsInTurn: number;
}

/** An input of a visitor's ONNX file. */
export interface MadeUpFeed {
  name: string;
  /** As ONNX Runtime names it. */
  type: string;
  shape: number[];
  /** Repeated to fill it. Without them it is noise. */
  values?: number[];
}

/** A visitor's ONNX file. It is plain data, so that it can be posted to a worker. */
export interface OwnOnnxWorkload extends Common {
  kind: 'own onnx';
  file: Blob;
  externalData: { path: string; data: Blob }[];
  feeds: MadeUpFeed[];
}

/** A layers model with made-up weights. The inputs are a batch of examples and one of labels. */
export interface NetworkWorkload extends Common {
  kind: 'network';
  /** `minimize` is the training step as a function of one's own. */
  call: 'predict' | 'trainOnBatch' | 'minimize';
  /** How many losses are compared; the default is 2. Each shows that the update before it was right. */
  checkedSteps?: number;
  /** The learning rate of each step, if it changes. */
  rateAt?(step: number): number;
  layers(layers: typeof Layers.layers, inputShape: number[]): Layers.layers.Layer[];
}

/** From a picture that the browser holds to values that are read back. Its one input is the picture. */
export interface PixelsWorkload extends Common {
  kind: 'pixels';
  source: 'ImageData' | 'video';
  run(tf: typeof Core, pixels: ImageData | HTMLVideoElement): Core.Tensor;
}

/** A program that looks through the camera, whose picture is its one input. */
export interface AppWorkload extends Common {
  kind: 'app';
}

export type Workload =
  | OpWorkload
  | ModelWorkload
  | TfliteWorkload
  | OnnxWorkload
  | DecoderWorkload
  | OwnOnnxWorkload
  | NetworkWorkload
  | PixelsWorkload
  | AppWorkload;

/** How a backend of TensorFlow.js runs a workload. */
export interface Manner {
  /** Times a single op with its output read back, as models always are. */
  readBack?: boolean;
  /** Reads with `await data()`, and not `dataSync()`. */
  awaited?: boolean;
  /** Through `compile`, which only lanes has: any other backend runs it as it is written. */
  compiled?: boolean;
}

export const sizeOf = (shape: readonly number[]): number => shape.reduce((a, b) => a * b, 1);

/** The same work on `factor` times as many examples. */
export function grown(workload: Workload, factor: number): Workload {
  const inputs = workload.inputs.map((input) =>
    input.weight ? input : { ...input, shape: input.shape.map((n, i) => (i ? n : n * factor)) },
  );
  return { ...workload, inputs, flops: workload.flops && workload.flops * factor };
}
