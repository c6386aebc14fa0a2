// What the project holds itself to.
import type { Peer } from './cases.ts';
import { SMOLLM2_CACHE_MB } from './workloads/decoders.ts';

export interface Target {
  name: string;
  /** The ids of its cases. */
  ids: RegExp;
  peer: Peer;
  /** The least geometric mean of the ratios, and the least single ratio. */
  mean?: number;
  each?: number;
  /** The most that any figure of lanes may be: as a multiple of the peer's, and in milliseconds. */
  most?: number;
  mostMs?: number;
  /** Megabytes of lanes that `most` does not count. */
  spareMb?: number;
  /** Set, it holds only with or only without an 8-bit dot product, such as AVX-VNNI's. */
  dot?: boolean;
  /** Set, it holds only with or only without V8's 256-bit vectors. */
  wide?: boolean;
  only?: 'one thread' | 'all threads';
}

const SQUARE = /^dense\/matMul 1024/;
const COMPILED_MODELS = /^compiled\/(?!LSTM)/;
const TEN_TIMES = /^dense\/(matMul batched|conv2dTranspose)/;

const PROGRAM_TARGETS: Target[] = [
  { name: 'The five apps', ids: /^app[^,]*$/, peer: 'wasm', mean: 2.1, each: 1.7 },
  { name: 'The five apps, compileAll', ids: /^app.*All$/, peer: 'wasm', mean: 2.4, each: 1.9 },
  { name: 'Dropout: LSTM', ids: /^changing\/LSTM with dropout/, peer: 'uncompiled', each: 4 },
  { name: 'Dropout: dense', ids: /^changing\/three/, peer: 'uncompiled', each: 2 },
  { name: 'A new rate each step', ids: /^changing.*rate/, peer: 'uncompiled', each: 3 },
  { name: 'Lengths that seldom repeat', ids: /^changing.*lengths/, peer: 'uncompiled', each: 0.97 },
];

const DECODER_TARGETS: Omit<Target, 'peer'>[] = [
  { name: 'A token after 64: float', ids: /^decoder.*float, a token after 64/, each: 1.3 },
  { name: 'A token after 64: q8', ids: /^decoder.*q8, a token after 64/, each: 3 },
  { name: 'A token after 64: plain q4', ids: /^decoder.*plain q4, a token/, each: 10 },
  { name: 'A token after 64: fused q4', ids: /^decoder.*fused q4, a token/, each: 20 },
  { name: 'A token after 1,024: q8', ids: /^decoder.*q8, a token after 1,024/, each: 3.5 },
  { name: 'A token after 1,024: float', ids: /^decoder.*float, a token after 1,024/, each: 2 },
  { name: 'A token of Whisper: float', ids: /^decoder\/Whisper float, a token/, each: 1.6 },
  { name: 'A token of Whisper: q8', ids: /^decoder\/Whisper q8, a token/, each: 3 },
  { name: 'The five prompts', ids: /^decoder.*prompt/, mean: 1.9, each: 1.3 },
];

export const TARGETS: Target[] = [
  { name: 'The seven models', ids: /^model/, peer: 'wasm', mean: 2.5, each: 1.7 },
  {
    name: 'blazepose and handlandmark',
    ids: /^model\/(blazepose|hand)/,
    peer: 'litert',
    each: 1.25,
  },
  { name: 'matMul 1024', ids: SQUARE, peer: 'peak', each: 0.8, only: 'one thread' },
  { name: 'matMul 1024', ids: SQUARE, peer: 'peak', each: 0.7, only: 'all threads' },
  { name: 'matMul 1024', ids: SQUARE, peer: 'wasm', each: 1.7, only: 'one thread' },
  { name: 'matMul 1024', ids: SQUARE, peer: 'one-thread', each: 1.7 },
  { name: 'Batched matMul, conv2dTranspose', ids: TEN_TIMES, peer: 'wasm', each: 10 },
  {
    name: 'The other dense cases',
    ids: /^dense\/(?!matMul batched|conv2dTranspose)/,
    peer: 'wasm',
    mean: 1.7,
    each: 0.95,
  },
  { name: 'Memory-bound cases', ids: /^memory/, peer: 'wasm', mean: 4, each: 0.95 },
  { name: 'Single ops, read back', ids: /^(dense|memory|founding|fft)/, peer: 'ort', each: 1 },
  {
    name: 'Range, reverse, less, slice',
    ids: /^founding/,
    peer: 'copy',
    each: 1 / 3,
    only: 'one thread',
  },
  { name: 'FFT of 1024 and 4096', ids: /^fft/, peer: 'pffft', each: 1, only: 'one thread' },
  { name: 'FFT of 400, per point', ids: /^fft.*x400/, peer: 'fft-512', each: 1 / 2 },
  { name: 'FFT of 509, per point', ids: /^fft.*x509/, peer: 'fft-512', each: 1 / 10 },
  { name: 'Training: dense and LSTM', ids: /^training\/(dense|LSTM)/, peer: 'wasm', mean: 3 },
  { name: 'Training: CNN', ids: /^training\/CNN/, peer: 'cpu', each: 40 },
  { name: 'The models on plain SIMD', ids: /^plain/, peer: 'wasm', mean: 1.5, each: 1 },
  // Ten times the data falls out of the caches, so a unit of work may cost up to twice as much.
  { name: 'Time at ten times the size', ids: /^tenfold.*(?<!heap)$/, peer: 'tenth', each: 1 / 2 },
  { name: 'Heap at ten times the size', ids: /^tenfold.*heap$/, peer: 'tenth', each: 0.95 },
  { name: "A model's first run", ids: /^first/, peer: 'wasm', each: 1 },
  { name: 'Start-up', ids: /^start/, peer: 'wasm', each: 1 },
  { name: 'Peak heap', ids: /^heap/, peer: 'wasm', each: 1 },
  { name: 'Heap flat over 1,000 runs', ids: /^soak/, peer: 'early', each: 1 },
  { name: 'The seven models', ids: /^model/, peer: 'released', mean: 0.97, each: 0.9 },
  { name: 'Compiled', ids: /^(compiled|special)/, peer: 'released', mean: 0.97, each: 0.9 },
  { name: '1,000 tiny adds', ids: /^memory\/1,000 adds/, peer: 'released', each: 0.9 },
  { name: 'Training: LSTM', ids: /^training\/LSTM/, peer: 'released', each: 0.9 },
  { name: 'Start-up', ids: /^start/, peer: 'released', most: 1.1 },
  { name: 'Peak heap', ids: /^heap/, peer: 'released', most: 1 },
  { name: 'The seven models, compiled', ids: COMPILED_MODELS, peer: 'wasm', mean: 3, each: 1.8 },
  { name: 'The first three calls, compiled', ids: /^tracing/, peer: 'uncompiled', most: 1.5 },
  {
    name: 'An awaited frame',
    ids: /^awaited/,
    peer: 'synchronous',
    most: 1.1,
    only: 'all threads',
  },
  { name: 'An awaited frame', ids: /^awaited/, peer: 'synchronous', most: 1.2, only: 'one thread' },
  {
    name: 'The longest block, compiled',
    ids: /^blocking.*compiled$/,
    peer: 'frame',
    most: 0.1,
    only: 'all threads',
  },
  {
    name: 'The longest block, plain',
    ids: /^blocking.*(?<!compiled)$/,
    peer: 'frame',
    most: 0.25,
    only: 'all threads',
  },
  {
    name: 'The longest block',
    ids: /^blocking/,
    peer: 'frame',
    most: 0.3,
    mostMs: 50,
    only: 'one thread',
  },
  {
    name: 'facemesh-detection-full',
    ids: /^special\/facemesh/,
    peer: 'litert',
    each: 1.4,
    only: 'one thread',
  },
  {
    name: 'The four encoders',
    ids: /^encoder/,
    peer: 'ort',
    mean: 2.1,
    each: 1.2,
    only: 'one thread',
  },
  { name: 'Heap of long attention', ids: /^encoder/, peer: 'quarter', most: 5, only: 'one thread' },
  { name: 'Awkward shapes', ids: /^awkward/, peer: 'wasm', each: 0.95, only: 'one thread' },
  { name: 'The sweep', ids: /^sweep/, peer: 'wasm', each: 0.95, only: 'one thread' },
  {
    name: 'The seven models, compiled and tuned',
    ids: COMPILED_MODELS,
    peer: 'wasm',
    mean: 3.5,
    each: 2,
    only: 'one thread',
  },
  {
    name: 'blazepose and handlandmark, compiled',
    ids: COMPILED_MODELS,
    peer: 'litert',
    mean: 2,
    only: 'one thread',
    wide: false,
  },
  {
    name: 'blazepose and handlandmark, compiled, 256-bit',
    ids: COMPILED_MODELS,
    peer: 'litert',
    mean: 1.7,
    only: 'one thread',
    wide: true,
  },
  {
    name: 'Float ONNX models',
    ids: /^onnx.*(?<!q8|answer|memory)$/,
    peer: 'ort',
    mean: 1.8,
    each: 1.3,
  },
  { name: 'q8 ONNX models', ids: /^onnx.*q8$/, peer: 'ort', mean: 1.9, each: 1.4, dot: true },
  { name: 'q8 ONNX models', ids: /^onnx.*q8$/, peer: 'ort', mean: 1.3, each: 1, dot: false },
  { name: "An ONNX model's first answer", ids: /^onnx.*answer$/, peer: 'ort', mean: 3 },
  { name: 'Heap of MiniLM, less 32 MB', ids: /^onnx/, peer: 'file', most: 1.2, spareMb: 32 },
  ...DECODER_TARGETS.map((target): Target => ({ ...target, peer: 'ort' })),
  {
    name: 'Heap of a decoder, less two caches and 64 MB',
    ids: /^decoder/,
    peer: 'file',
    most: 1.2,
    spareMb: 2 * SMOLLM2_CACHE_MB + 64,
  },
  { name: 'Float .tflite files', ids: /^tflite[^,]*$/, peer: 'litert', mean: 1.8, each: 1.4 },
  {
    name: 'Quantised .tflite files',
    ids: /^quantised/,
    peer: 'litert',
    mean: 1.6,
    each: 1.3,
    dot: true,
  },
  { name: "A .tflite file's first result", ids: /^tflite.*result$/, peer: 'litert', each: 3 },
  { name: 'Heap of an int8 MobileNet', ids: /^quantised/, peer: 'file', most: 2.5 },
  {
    name: 'ImageData, resized',
    ids: /^pixels.*ImageData/,
    peer: 'wasm',
    each: 10,
    only: 'one thread',
  },
  {
    name: 'A video frame, resized',
    ids: /^pixels.*video/,
    peer: 'wasm',
    each: 3.5,
    only: 'one thread',
  },
  ...PROGRAM_TARGETS.map((target): Target => ({ ...target, only: 'one thread' })),
];

/** The binary that most visitors of an isolated page get is held to less than the others. */
export const downloadLimitKb = (id: string): number =>
  id.includes('onnx') ? 380 : id.includes('relaxed-threads') ? 280 : 380;
