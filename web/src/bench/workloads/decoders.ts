// Decoders, which make one token at a time. Their files are in the folder of `--onnx`.
import { onnxBytes } from './onnx-files.ts';
import type { DecoderFile, DecoderWorkload } from './workload.ts';

const SMOLLM2 = 'exports/SmolLM2-135M-Instruct';
const WHISPER = 'Xenova/whisper-tiny';

/** The weights that every token is multiplied by: those of the layers, and those that make the logits. */
const SMOLLM2_WEIGHTS = 30 * 576 * (960 + 576 + 3 * 1536) + 576 * 49152;
const WHISPER_WEIGHTS = 4 * 384 * (6 * 384 + 2 * 1536) + 384 * 51865;
/** In q4, 32 weights share a float scale. */
const BYTES = { float: 4, q8: 1, q4: 1 / 2 + 4 / 32 };

/** The keys and values of 1,024 tokens. */
export const SMOLLM2_CACHE_MB = (30 * 2 * 3 * 64 * 4 * 1024) / 2 ** 20;

/** The model, and its external data if it has any. */
export const decoderBytes = ({
  path,
  externalData,
}: DecoderFile): Promise<[Uint8Array, Uint8Array | null]> =>
  Promise.all([onnxBytes(path), externalData ? onnxBytes(`${path}/../${externalData}`) : null]);

type Precision = keyof typeof BYTES;

const smolLm2 = (form: string, precision: Precision, file: string): DecoderFile => ({
  name: `SmolLM2 ${form} ${precision}`,
  path: `${SMOLLM2}/${file}.onnx`,
  externalData: form === 'fused' ? 'model.onnx.data' : undefined,
  weightBytes: SMOLLM2_WEIGHTS * BYTES[precision],
});

const whisper = (precision: Precision, suffix: string): DecoderFile => ({
  name: `Whisper ${precision}`,
  path: `${WHISPER}/onnx/decoder_model_merged${suffix}.onnx`,
  encoder: `${WHISPER}/onnx/encoder_model.onnx`,
  weightBytes: WHISPER_WEIGHTS * BYTES[precision],
});

const fusedFloat = smolLm2('fused', 'float', 'fused/model');
const fusedQ4 = smolLm2('fused', 'q4', 'fused_q4/model');
const plainFloat = smolLm2('plain', 'float', 'model');
const plainQ8 = smolLm2('plain', 'q8', 'model_quantized');
const plainQ4 = smolLm2('plain', 'q4', 'model_q4');
const [whisperFloat, whisperQ8] = [whisper('float', ''), whisper('q8', '_quantized')];

type Work = Pick<DecoderWorkload, 'work' | 'length' | 'turns' | 'runsInTurn'> & { title: string };

/** A session has each length only once, so these are few. 24 tokens lie within 12 of their length. */
const tokenAfter = (length: number): Work => ({
  title: `a token after ${length.toLocaleString('en')}`,
  ...{ work: 'token', length, turns: 8, runsInTurn: 3 },
});
const once = (title: string, work: Work['work'], length: number, turns = 1): Work => ({
  title,
  ...{ work, length, turns, runsInTurn: 1 },
});
const prompt = once('a prompt of 64', 'prompt', 64, 5);

/** @param float judges a quantised file's answers. Both exports of SmolLM2 are one model. */
const of = (file: DecoderFile, { title, ...work }: Work, float?: DecoderFile): DecoderWorkload => ({
  kind: 'decoder',
  name: `${file.name}, ${title}`,
  file,
  ...work,
  float: float && `${float.name}, ${title}`,
  inputs: [],
  tolerance: work.work === 'generate' || work.work === 'transcription' ? 0 : 1e-3,
});

const short = [prompt, tokenAfter(64)];
const all = [...short, tokenAfter(1024)];

/** An engine keeps its last file loaded, and the answers of a float file are kept, which decides the order. */
export const timedDecoders = [
  ...all.map((work) => of(fusedFloat, work)),
  ...short.map((work) => of(fusedQ4, work, fusedFloat)),
  ...short.map((work) => of(plainFloat, work)),
  ...all.map((work) => of(plainQ8, work, fusedFloat)),
  ...short.map((work) => of(plainQ4, work, fusedFloat)),
  of(whisperFloat, tokenAfter(24)),
  of(whisperQ8, tokenAfter(24), whisperFloat),
  of(plainQ8, once("transformers.js's generate, 64 tokens", 'generate', 64)),
  of(whisperQ8, once("transformers.js's transcription", 'transcription', 64, 3)),
];

export const longGenerations = [plainQ8, fusedFloat].map((file) =>
  of(file, once('the heap after 1,024 tokens', 'all tokens', 1024)),
);
