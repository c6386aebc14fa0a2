// A decoder on ONNX Runtime's API, fed as transformers.js feeds it: each present is the next past,
// the logits are read, and no tensor is disposed of. Nothing is ever rewound.
import type * as Ort from 'onnxruntime-web';
import type { Runtime } from '../../shared/chosen-runtime.ts';
import { decoderBytes } from '../workloads/decoders.ts';
import { noise } from '../workloads/inputs.ts';
import { onnxBytes } from '../workloads/onnx-files.ts';
import { sizeOf, type DecoderFile, type DecoderWorkload } from '../workloads/workload.ts';
import { timed, type Prepared } from './engine.ts';

type Tensors = Record<string, Ort.Tensor>;

/** As long as a cold engine on threads gets for any other model. */
const WARM_UP_MS = 1500;
/** The warm-up's tokens lie between these lengths, which no case measures and Whisper allows. */
const WARM_UP_LENGTHS = [100, 400];
/** Tokens between a prompt and the first that is timed. */
const LEAD_IN = 4;
/**
 * A longer prompt would take ONNX Runtime many seconds, so its past repeats that of a short one.
 * Noise would not do: the model then makes 1e-3 of its rounding errors.
 */
const [LONGEST_PROMPT, REPEATED_PROMPT] = [64, 16];
/** The last positions of a call, whose logits are compared. */
const COMPARED_ROWS = 8;
const MELS = [1, 80, 3000];

interface Loaded {
  path: string;
  decoder: Ort.InferenceSession;
  encoder?: Ort.InferenceSession;
  /** Each past's length with the number of tokens that were added to it. */
  shapes: Set<string>;
}

/** Loading takes seconds, so the cases of one file share its session. */
let last: Loaded | undefined;

async function load({ InferenceSession }: Runtime, file: DecoderFile): Promise<Loaded> {
  const { path } = file;
  if (last?.path === path) return last;
  const previous = [last?.decoder, last?.encoder];
  last = undefined;
  for (const session of previous) await session?.release();
  const [model, data] = await decoderBytes(file);
  const externalData = data ? [{ path: file.externalData!, data }] : [];
  const decoder = await InferenceSession.create(model, { externalData });
  const encoder = file.encoder
    ? await InferenceSession.create(await onnxBytes(file.encoder))
    : undefined;
  return (last = { path, decoder, encoder, shapes: new Set() });
}

/** One sequence of arbitrary tokens, the same on every engine. */
class Generation {
  /** Whether the session had met the lengths of the last call before. */
  isRepeat = false;
  length = 0;
  logits = new Float32Array();
  private readonly past: Tensors = {};

  constructor(
    private readonly ort: Runtime,
    private readonly loaded: Loaded,
    private readonly encoded: Tensors,
  ) {
    for (const input of loaded.decoder.inputMetadata) {
      if (!input.isTensor || !input.name.startsWith('past_')) continue;
      const dims = [1, Number(input.shape[1]), 0, Number(input.shape[3])];
      this.past[input.name] = new ort.Tensor(new Float32Array(), dims);
    }
  }

  /** Repeats the past until it has this length. */
  repeatTo(length: number): void {
    for (const [name, { data, dims }] of Object.entries(this.past)) {
      const [, heads, period, size] = dims;
      const longer = new Float32Array(heads * length * size);
      for (let row = 0; row < heads * length; row++) {
        const start = size * (Math.floor(row / length) * period + ((row % length) % period));
        longer.set((data as Float32Array).subarray(start, start + size), row * size);
      }
      this.past[name] = new this.ort.Tensor(longer, [1, heads, length, size]);
    }
    this.length = length;
  }

  /** Gives the milliseconds that it took. */
  async add(count: number): Promise<number> {
    const { ort, past, length, loaded } = this;
    const longs = (size: number, at: (i: number) => number) =>
      new ort.Tensor(
        BigInt64Array.from({ length: size }, (_, i) => BigInt(at(i))),
        [1, size],
      );
    const known: Tensors = {
      input_ids: longs(count, (i) => 2000 + (((length + i) * 2731) % 8000)),
      attention_mask: longs(length + count, () => 1),
      position_ids: longs(count, (i) => length + i),
      use_cache_branch: new ort.Tensor('bool', [length > 0]),
      ...this.encoded,
      ...past,
    };
    const feeds = Object.fromEntries(loaded.decoder.inputNames.map((name) => [name, known[name]]));
    let outputs!: Tensors;
    let logits!: Float32Array;
    const ms = await timed(async () => {
      outputs = await loaded.decoder.run(feeds);
      logits = outputs.logits.data as Float32Array;
    });
    for (const name of Object.keys(past)) {
      // Only the first call gives the keys and values of the encoder.
      if (length === 0 || !name.includes('.encoder.'))
        past[name] = outputs[name.replace('past_key_values', 'present')];
    }
    this.logits = logits.slice(-COMPARED_ROWS * (logits.length / count));
    this.isRepeat = loaded.shapes.has(`${length} + ${count}`);
    loaded.shapes.add(`${length} + ${count}`);
    this.length += count;
    return ms;
  }
}

/** What Whisper's decoder gets from its encoder: an output that nobody has read. */
async function encode({ Tensor }: Runtime, { encoder }: Loaded): Promise<Tensors> {
  if (!encoder) return {};
  const outputs = await encoder.run({ input_features: new Tensor(noise(sizeOf(MELS), 0), MELS) });
  return { encoder_hidden_states: outputs.last_hidden_state };
}

export async function prepareDecoder(ort: Runtime, workload: DecoderWorkload): Promise<Prepared> {
  const { work, length, turns, runsInTurn } = workload;
  if (work === 'generate' || work === 'transcription')
    return (await import('./pipelines.ts')).preparePipeline(ort, workload);
  const loaded = await load(ort, workload.file);
  const encoded = await encode(ort, loaded);
  const runs = turns * runsInTurn;

  async function after(past: number): Promise<Generation> {
    const repeats = past > LONGEST_PROMPT && !loaded.encoder;
    const generation = new Generation(ort, loaded, encoded);
    if (past > 0) await generation.add(repeats ? REPEATED_PROMPT : past);
    if (repeats) generation.repeatTo(past);
    return generation;
  }

  if (work === 'all tokens') {
    const run = async () => {
      const generation = await after(LEAD_IN);
      while (generation.length < length) await generation.add(1);
    };
    return { run: () => timed(run) };
  }

  const end = performance.now() + WARM_UP_MS;
  let generation = await after(WARM_UP_LENGTHS[0]);
  if (work === 'prompt') {
    for (let count = length / 2; count > 1 && performance.now() < end; count--) await after(count);
  } else {
    do await generation.add(1);
    while (performance.now() < end && generation.length < WARM_UP_LENGTHS[1]);
    generation = await after(length - runs / 2 - LEAD_IN);
    for (let i = 0; i < LEAD_IN; i++) await generation.add(1);
  }

  const answers: Float32Array[] = [];
  let done = 0;
  async function run(): Promise<number> {
    if (work === 'prompt') generation = await after(0);
    const ms = await generation.add(work === 'prompt' ? length - (runs >> 1) + done : 1);
    // A profile goes on for longer.
    if (done++ >= runs) return ms;
    if (generation.isRepeat) throw new Error('its session has had these lengths before');
    answers.push(generation.logits);
    return ms;
  }
  /** The logits of the very runs that are timed. */
  async function outputs(): Promise<Float32Array[]> {
    while (done < runs) await run();
    return answers;
  }
  return { run, outputs };
}
