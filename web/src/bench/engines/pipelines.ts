// Whole calls of transformers.js, on the q8 files that it takes in a browser. Their answer is their text.
import type { Runtime } from '../../shared/chosen-runtime.ts';
import { siteUrl } from '../../shared/site.ts';
import { importTransformers } from '../../shared/transformers.ts';
import { onnxBytes } from '../workloads/onnx-files.ts';
import type { DecoderWorkload } from '../workloads/workload.ts';
import { utf8 } from './bytes.ts';
import { timed, type Prepared } from './engine.ts';

type Library = Awaited<ReturnType<typeof importTransformers>>;

interface Program {
  warmUp(): Promise<unknown>;
  answer(): Promise<string>;
  dispose(): Promise<unknown>;
}

/** It goes on in one way only, so that rounding cannot change the text. */
const COUNTING = '1, 2, 3, 4, 5, 6, 7, 8, 9, 10,';

async function generator({ pipeline }: Library, model: string, tokens: number): Promise<Program> {
  const generate = await pipeline('text-generation', model, { dtype: 'q8', subfolder: '' });
  const exactly = (count: number) => ({
    min_new_tokens: count,
    max_new_tokens: count,
    do_sample: false,
  });
  return {
    // It ends before the length at which the timed call begins.
    warmUp: () => generate('Once upon a time', exactly(16)),
    answer: async () => (await generate(COUNTING, exactly(tokens)))[0].generated_text,
    dispose: () => generate.dispose(),
  };
}

const WAV_HEADER_BYTES = 44;

async function transcriber({ pipeline }: Library, model: string, most: number): Promise<Program> {
  const wav = await (await fetch(siteUrl('speech.wav'))).arrayBuffer();
  const speech = Float32Array.from(new Int16Array(wav, WAV_HEADER_BYTES), (x) => x / 2 ** 15);
  const transcribe = await pipeline('automatic-speech-recognition', model, { dtype: 'q8' });
  async function answer(): Promise<string> {
    const settings = { language: 'english', task: 'transcribe', max_new_tokens: most };
    const { text } = await transcribe(speech, settings);
    // Rounding may move a comma.
    return text.toLowerCase().replace(/\W+/g, ' ').trim();
  }
  return { warmUp: answer, answer, dispose: () => transcribe.dispose() };
}

export async function preparePipeline(ort: Runtime, workload: DecoderWorkload): Promise<Prepared> {
  const { work, file, length } = workload;
  const library = await importTransformers(ort);
  Object.assign(library.env, {
    allowLocalModels: true,
    allowRemoteModels: false,
    useBrowserCache: false,
    localModelPath: new URL(siteUrl('onnx/')).pathname,
  });
  const model = file.path.split('/', 2).join('/');
  // The library's own message would not name the folder.
  await onnxBytes(`${model}/config.json`);
  const program = await (work === 'generate' ? generator : transcriber)(library, model, length);
  await program.warmUp();
  let text: string | undefined;
  return {
    run: () => timed(async () => (text = await program.answer())),
    outputs: async () => [utf8(text ?? (await program.answer()))],
    dispose: async () => void (await program.dispose()),
  };
}
