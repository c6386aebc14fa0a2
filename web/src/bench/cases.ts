// The benchmark's cases: what is measured, and against whom.
import type { Side } from './sessions.ts';
import { apps } from './workloads/apps.ts';
import { awkward, depthwiseGradient } from './workloads/awkward.ts';
import { changingSteps, sentences } from './workloads/changing.ts';
import { longGenerations, timedDecoders } from './workloads/decoders.ts';
import { dense, smallDepthwise, squareMatMul, wideConv } from './workloads/dense.ts';
import { fft1024, fft400, fft4096, fft509, fft512, fftShort } from './workloads/fft.ts';
import { founding } from './workloads/founding.ts';
import { workloadOf, type Task } from './workloads/index.ts';
import { add, memoryBound, softmax, tinyAdds } from './workloads/memory-bound.ts';
import {
  blazepose,
  esrganLarge,
  esrganSmall,
  models,
  prunedFace,
  prunedHand,
} from './workloads/models.ts';
import { lstmSteps, predictLstm, trainCnn, trainDense, trainLstm } from './workloads/networks.ts';
import { onnxFiles, onnxSentences } from './workloads/onnx-files.ts';
import { pixels } from './workloads/pixels.ts';
import { sweep } from './workloads/sweep.ts';
import {
  floatFiles,
  int8MobileNet,
  quantisedFiles,
  shortRangeFace,
} from './workloads/tflite-files.ts';
import { encoders, longAttention, shortAttention } from './workloads/transformers.ts';
import type { ModelWorkload, OpWorkload, Workload } from './workloads/workload.ts';

/** Other runtimes. Any of them can be tried on any case. */
export const ENGINES = ['wasm', 'released', 'cpu', 'ort', 'litert', 'pffft'] as const;
/** Limits of the machine, and lanes against itself. Each makes sense only for some cases. */
export const YARDSTICKS = {
  copy: 'Copying as many floats as the op outputs. 1x is the speed of the memory.',
  peak: "The op's arithmetic in a loop of nothing but multiply-adds. The ratio is the share of that limit that lanes reaches.",
  reading: "Reading a decoder's weights once. At 1x, a token costs nothing else.",
  'one-thread': 'lanes on one thread. The ratio is what the other threads gain.',
  'fft-512': 'lanes at 512 points. At 1x, a point of this size costs the same.',
  tenth: 'lanes at the ordinary size. At 1x, an example costs the same.',
  quarter: 'lanes on a quarter of the tokens. At 0.25x, memory grows in step with them.',
  file: 'The size of the model file. At 1x, the heap is no larger.',
  early: 'The heap of lanes after its first three runs. At 1x, it has not grown.',
  synchronous: 'lanes with dataSync() in place of await data(). At 1x, waiting costs nothing.',
  uncompiled: 'lanes without compile. The ratio is what compile gains.',
  frame:
    'The whole run, beside the longest that it blocks its thread. At 10x, the block is a tenth of it.',
};

export type Yardstick = keyof typeof YARDSTICKS;

export type Peer = (typeof ENGINES)[number] | Yardstick;

export const isEngine = (peer: Peer): boolean => ENGINES.some((name) => name === peer);

export type Measure =
  | 'time'
  | 'first run'
  | 'first three'
  | 'start'
  | 'first result'
  | 'heap'
  | 'heap in use'
  | 'heap growth';

export const GROUPS = {
  model: 'Published models',
  onnx: 'ONNX models',
  decoder: 'Decoders',
  compiled: 'Compiled models and training',
  special: 'Pruned and wide models, compiled',
  encoder: 'Transformer encoders, compiled',
  tflite: 'Float .tflite files',
  quantised: 'Quantised .tflite files',
  pixels: 'From a camera frame to a tensor',
  app: 'Whole programs, from a camera to their answer',
  changing: 'Compiled work that changes from call to call',
  dense: 'Matrix products and convolutions',
  memory: 'Memory-bound ops',
  founding: 'Range, reverse, less and slice',
  fft: 'FFT',
  awkward: 'Awkward shapes',
  sweep: 'Every family of kernels on many shapes',
  training: 'Training steps',
  awaited: 'Models read with await',
  blocking: 'The longest block of the thread',
  plain: 'Models without relaxed SIMD',
  tenfold: 'Ten times the size',
  first: "A model's first run",
  tracing: "A compiled model's first three calls",
  start: 'Start-up',
  heap: 'Peak heap',
  soak: 'Heap over 1,000 runs',
};

export type Group = keyof typeof GROUPS;

export interface Case {
  /** The group and the name, which is what a filter sees. */
  id: string;
  group: Group;
  measure: Measure;
  task: Task;
  /** Whom it runs against unless engines are chosen. */
  peers: Peer[];
}

function define(group: Group, work: Workload, peers: Peer[], measure: Measure = 'time'): Case {
  const task = { workload: work.name, factor: group === 'tenfold' ? 10 : 1 };
  const suffix = measure === 'heap in use' ? ', heap' : '';
  return { id: `${group}/${work.name}${suffix}`, group, measure, task, peers };
}

/** The case, run in another manner. */
const varied = (benchCase: Case, manner: Partial<Task>, suffix = ''): Case => ({
  ...benchCase,
  id: benchCase.id + suffix,
  task: { ...benchCase.task, ...manner },
});

const compiled = (benchCase: Case): Case => varied(benchCase, { compiled: true });

/** A frame that is read with `await`, plain and compiled. */
const frames = (group: Group, peer: Peer, manner: Partial<Task> = {}): Case[] =>
  [blazepose, esrganLarge].flatMap((model) => {
    const plain = varied(define(group, model, [peer]), { awaited: true, ...manner });
    return [plain, varied(plain, { compiled: true }, ', compiled')];
  });

const modelPeers = ({ tflite }: ModelWorkload): Peer[] =>
  tflite ? ['wasm', 'released', 'litert'] : ['wasm', 'released'];
const opPeers = (op: OpWorkload): Peer[] => (op.onnx ? ['wasm', 'ort'] : ['wasm']);
const scalable = [wideConv, smallDepthwise, add, softmax, fft1024, trainDense];

export const cases: Case[] = [
  ...models.map((model) => define('model', model, modelPeers(model))),
  ...[
    ...models.map((model) => define('compiled', model, modelPeers(model))),
    ...[predictLstm, ...lstmSteps].map((network) =>
      define('compiled', network, ['wasm', 'released']),
    ),
    ...[prunedFace, prunedHand, esrganSmall].map((model) =>
      define('special', model, modelPeers(model)),
    ),
    ...encoders.map((op) => define('encoder', op, opPeers(op))),
  ].map(compiled),
  define('encoder', longAttention, ['quarter'], 'heap in use'),
  ...onnxFiles.map((file) => define('onnx', file, ['ort'])),
  ...onnxFiles.map((file) =>
    varied(define('onnx', file, ['ort'], 'first result'), {}, ', first answer'),
  ),
  ...onnxSentences.map((file) => varied(define('onnx', file, ['file'], 'heap'), {}, ', memory')),
  ...timedDecoders.map((each) =>
    define('decoder', each, each.work === 'token' ? ['ort', 'reading'] : ['ort']),
  ),
  ...longGenerations.map((each) => define('decoder', each, ['file'], 'heap')),
  ...floatFiles.map((file) => define('tflite', file, ['litert'])),
  varied(define('tflite', shortRangeFace, ['litert'], 'first result'), {}, ', import to result'),
  ...quantisedFiles.map((file) => define('quantised', file, ['litert'])),
  varied(define('quantised', int8MobileNet, ['file'], 'heap'), {}, ', memory'),
  ...pixels.map((work) => define('pixels', work, ['wasm'])),
  ...apps.map((app) => define('app', app, ['wasm'])),
  ...apps.map((app) => varied(define('app', app, ['wasm']), { compiled: true }, ', compileAll')),
  ...[...changingSteps, sentences].map((work) =>
    compiled(define('changing', work, ['uncompiled'])),
  ),
  varied(
    define('changing', sentences, ['uncompiled'], 'first three'),
    { compiled: true },
    ', first 360 calls',
  ),
  ...dense.map((op) =>
    define(
      'dense',
      op,
      op === squareMatMul ? [...opPeers(op), 'released', 'peak', 'one-thread'] : opPeers(op),
    ),
  ),
  ...memoryBound.map((op) =>
    define('memory', op, op === tinyAdds ? ['wasm', 'released'] : opPeers(op)),
  ),
  ...founding.map((op) => define('founding', op, [...opPeers(op), 'copy'])),
  ...[fft1024, fft4096].map((op) => define('fft', op, ['wasm', 'ort', 'pffft'])),
  define('fft', fftShort, ['wasm', 'cpu', 'ort']),
  ...[fft400, fft509].map((op) => define('fft', op, ['fft-512'])),
  ...awkward.map((op) => define('awkward', op, [op === depthwiseGradient ? 'cpu' : 'wasm'])),
  ...sweep.map((op) => define('sweep', op, ['wasm'])),
  define('training', trainDense, ['wasm']),
  define('training', trainLstm, ['wasm', 'released']),
  define('training', trainCnn, ['wasm', 'cpu']),
  ...frames('awaited', 'synchronous'),
  ...frames('blocking', 'frame', { watched: true }),
  ...models.map((model) => define('plain', model, ['wasm'])),
  ...scalable.map((work) => define('tenfold', work, ['tenth'])),
  ...scalable.map((work) => define('tenfold', work, ['tenth'], 'heap in use')),
  ...models.map((model) => define('first', model, ['wasm'], 'first run')),
  ...[...models, predictLstm].map((model) =>
    compiled(define('tracing', model, ['uncompiled'], 'first three')),
  ),
  { ...define('start', add, ['wasm', 'released'], 'start'), id: 'start/import to first result' },
  ...models.map((model) => define('heap', model, ['wasm', 'released'], 'heap')),
  ...models.map((model) => define('soak', model, ['early'], 'heap growth')),
];

/** Groups that repeat the workloads of others, and that a filter must therefore name. */
const REPEATS: Group[] = [
  'compiled',
  'sweep',
  'tracing',
  'awaited',
  'blocking',
  'plain',
  'tenfold',
  'first',
  'heap',
  'soak',
];

/** These take minutes, so without a filter they are left out. */
const LONG = /^sweep|^soak\/(?!blazeface|facemesh)/;

export function casesMatching(filter = ''): Case[] {
  if (!filter) return cases.filter(({ id }) => !LONG.test(id));
  const pattern = new RegExp(filter, 'i');
  const isNamed = (group: Group) => !REPEATS.includes(group) || filter.includes(group);
  return cases.filter(({ id, group }) => isNamed(group) && pattern.test(id));
}

/** A case against one peer, on one number of threads: a row of the results. */
export interface Contest {
  case: Case;
  peer: Peer;
  ours: Side;
  theirs: Side;
  /** How many times the peer's work ours is. The ratio is per unit of work. */
  work: number;
}

/** On one thread these run as on a page that is not isolated, whose binary has no shared memory. */
const BY_ISOLATION: Group[] = ['start', 'awaited', 'blocking'];

function binaryFor({ group }: Case, threads: number, cap?: string): string | undefined {
  if (group === 'plain') return threads > 1 ? 'simd-threads' : 'simd';
  return cap ?? (BY_ISOLATION.includes(group) && threads === 1 ? 'relaxed' : undefined);
}

function contest(benchCase: Case, peer: Peer, threads: number, binary?: string): Contest {
  // ONNX Runtime always copies its output out, so against it we do too.
  const task = { ...benchCase.task, readBack: peer === 'ort' };
  const ours: Side = {
    engine: 'lanes',
    threads,
    binary: binaryFor(benchCase, threads, binary),
    task,
  };
  const versus = (theirs: Partial<Side>, work = 1): Contest => ({
    case: benchCase,
    peer,
    ours,
    theirs: { ...ours, ...theirs },
    work,
  });
  const points = ({ inputs }: Workload) => inputs[0].shape[1];
  switch (peer) {
    case 'one-thread':
      return versus({ threads: 1 });
    case 'fft-512':
      return versus({ task: { workload: fft512.name } }, points(workloadOf(task)) / points(fft512));
    case 'tenth':
      return versus({ task: { ...task, factor: 1 } }, task.factor);
    case 'quarter':
      return versus({ task: { ...task, workload: shortAttention.name } });
    case 'early':
      return versus({});
    case 'synchronous':
      return versus({ task: { ...task, awaited: false } });
    case 'uncompiled':
      return versus({ task: { ...task, compiled: false } });
    case 'frame':
      return versus({ task: { ...task, watched: false } });
    case 'released':
      return versus({ engine: peer });
    default:
      return versus({ engine: peer, binary: undefined });
  }
}

export interface Selection {
  cases: Case[];
  threads: number[];
  /** Replaces each case's own peers. */
  peers?: Peer[];
  /** Caps the binary of lanes. */
  binary?: string;
}

function peersOf({ peers, measure }: Case, chosen?: Peer[]): Peer[] {
  const canBeTried = (peer: Peer) => measure === 'time' && isEngine(peer);
  return chosen?.filter((peer) => peers.includes(peer) || canBeTried(peer)) ?? peers;
}

/** These are long, and the most threads are their hardest test. */
const ON_MOST_THREADS = /^soak|^decoder.*heap/;

export function contestsOf({ cases, threads, peers, binary }: Selection): Contest[] {
  return threads.flatMap((count) =>
    cases
      .filter(({ id }) => !ON_MOST_THREADS.test(id) || count === Math.max(...threads))
      .flatMap((benchCase) =>
        peersOf(benchCase, peers)
          .filter((peer) => peer !== 'one-thread' || count > 1)
          .map((peer) => contest(benchCase, peer, count, binary)),
      ),
  );
}
