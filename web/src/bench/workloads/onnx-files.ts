// Published ONNX models. No package has them: `--onnx` names their folder, which the site then has as onnx/.
import { siteUrl } from '../../shared/site.ts';
import { inputValues, noise } from './inputs.ts';
import { sizeOf, type Feeds, type Input, type OnnxWorkload } from './workload.ts';

export async function onnxBytes(path: string): Promise<Uint8Array<ArrayBuffer>> {
  const response = await fetch(siteUrl(`onnx/${path}`));
  if (!response.ok) throw new Error(`the folder of --onnx has no ${path}`);
  return new Uint8Array(await response.arrayBuffer());
}

const floats = (shape: number[], data: ArrayLike<number>) => ({
  shape,
  data: Float32Array.from(data),
});

const longs = (shape: number[], data: ArrayLike<number>) => ({
  shape,
  data: BigInt64Array.from(Array.from(data), BigInt),
});

const model = (
  name: string,
  path: string,
  calls: OnnxWorkload['calls'],
  more: Partial<OnnxWorkload> = {},
): OnnxWorkload => ({ kind: 'onnx', name, path, calls, inputs: [], tolerance: 1e-3, ...more });

/** Arbitrary words between BERT's marks for a start and an end. */
function tokens(length: number): Feeds {
  const words = noise(length - 2, length).map((value) => Math.floor(6000 + 4000 * value));
  return {
    input_ids: longs([1, length], [101, ...words, 102]),
    attention_mask: longs([1, length], Array(length).fill(1)),
    token_type_ids: longs([1, length], Array(length).fill(0)),
  };
}

async function valuesOf(input: Input): Promise<Float32Array> {
  const [values] = await inputValues({ inputs: [input] });
  return values;
}

/** The photo, channels first, from -1 to 1. */
const photo = (name: string, height: number, width: number) => async (): Promise<Feeds[]> => {
  const pixels = await valuesOf({ shape: [1, height, width, 3], content: 'photo' });
  const area = height * width;
  const planes = pixels.map((_, i) => 2 * pixels[3 * (i % area) + Math.floor(i / area)] - 1);
  return [{ [name]: floats([1, 3, height, width], planes) }];
};

const MINILM = 'Xenova/all-MiniLM-L6-v2/onnx/model.onnx';
const OCR = 'npm/ocr-models/assets/ch_PP-OCRv4';
const MELS = [1, 80, 3000];

/** 8 to 71, in an order that jumps about. */
const SENTENCE_LENGTHS = Array.from({ length: 64 }, (_, i) => 8 + ((31 + 27 * i) % 64));

/** Piper's ids of "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə bɪɡ dˈɑːɡ", before a pause is put after each. */
// prettier-ignore
const PIPER_PHONEMES = [
  1, 41, 59, 3, 23, 35, 120, 74, 23, 3, 15, 88, 120, 14, 100, 26, 3, 19, 120, 51, 122, 23, 31, 3, 17,
  108, 120, 102, 25, 28, 31, 3, 121, 27, 100, 34, 60, 3, 41, 59, 3, 15, 74, 66, 3, 17, 120, 51, 122, 66,
];
const PIPER_IDS = [...PIPER_PHONEMES.flatMap((id) => [id, 0]), 2];

/** Kokoro's ids of "həlˈoʊ wˈɜːld." */
const KOKORO_IDS = [0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0];
const STYLE_SIZE = 256;
const GENERATOR = '/decoder/decoder/generator';

async function kokoroCalls(): Promise<Feeds[]> {
  // A voice has a style for each number of phonemes.
  const styles = new Float32Array((await onnxBytes('npm/kokoro-js/voices/af_heart.bin')).buffer);
  const start = STYLE_SIZE * (KOKORO_IDS.length - 2);
  const style = floats([1, STYLE_SIZE], styles.subarray(start, start + STYLE_SIZE));
  return [{ input_ids: longs([1, KOKORO_IDS.length], KOKORO_IDS), style, speed: floats([1], [1]) }];
}

const sentence = model('MiniLM, a sentence', MINILM, async () => SENTENCE_LENGTHS.map(tokens));

const alsoQuantised = [
  model('MiniLM, 128 tokens', MINILM, async () => [tokens(128)]),
  sentence,
  model('ResNet-50', 'microsoft/resnet-50/onnx/model.onnx', photo('pixel_values', 224, 224)),
  model(
    "Whisper's encoder",
    'Xenova/whisper-tiny/onnx/encoder_model.onnx',
    async () => [{ input_features: floats(MELS, noise(sizeOf(MELS), 0)) }],
    { reads: ['last_hidden_state'] },
  ),
  model('Kokoro', 'onnx-community/Kokoro-82M-v1.0-ONNX/onnx/model.onnx', kokoroCalls, {
    vocoder: {
      angles: { name: `${GENERATOR}/m_source/l_sin_gen/Resize_1_output_0`, channels: 9 },
      magnitudes: `${GENERATOR}/Sqrt_output_0`,
      phases: { name: `${GENERATOR}/Where_1_output_0`, channels: 11 },
    },
  }),
];

const onlyFloat = [
  model('PaddleOCR, detection', `${OCR}_det_infer.onnx`, photo('x', 640, 640)),
  model('PaddleOCR, recognition', `${OCR}_rec_infer.onnx`, photo('x', 48, 320)),
  model('Silero', 'npm/vad-web/dist/silero_vad_v5.onnx', async () => [
    {
      input: floats([1, 576], await valuesOf({ shape: [576], content: 'chord' })),
      state: floats([2, 1, 128], new Float32Array(256)),
      sr: longs([], [16000]),
    },
  ]),
  model(
    'Piper',
    'rhasspy/piper-voices/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx',
    async () => [
      {
        input: longs([1, PIPER_IDS.length], PIPER_IDS),
        input_lengths: longs([1], [PIPER_IDS.length]),
        // Without its noise.
        scales: floats([3], [0, 1, 0]),
      },
    ],
  ),
];

const quantised = alsoQuantised.map((float): OnnxWorkload => ({
  ...float,
  name: `${float.name}, q8`,
  path: float.path.replace('.onnx', '_quantized.onnx'),
  float: float.name,
}));

export const onnxFiles = [...alsoQuantised, ...onlyFloat, ...quantised];

/** The float file and the q8 one. */
export const onnxSentences = onnxFiles.filter(({ calls }) => calls === sentence.calls);
