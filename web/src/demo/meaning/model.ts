// The model on Hugging Face, and its download.
import { download } from '../../shared/download.ts';
import { sum } from '../../shared/statistics.ts';

export const REPOSITORY = 'Xenova/all-MiniLM-L6-v2';
/** A commit, so that the files keep their sizes. */
const REVISION = '751bff37182d3f1213fa05d7196b954e230abad9';

/** In bytes. They are known here because the hub is asked nothing until the visitor agrees. */
export const FILE_SIZES = {
  'config.json': 650,
  'tokenizer_config.json': 366,
  'tokenizer.json': 711_661,
  'onnx/model_quantized.onnx': 22_972_370,
};

export const MODEL_BYTES = sum(Object.values(FILE_SIZES));

/** By their paths in the repository. */
export type ModelFiles = Map<string, Blob>;

export const isComplete = (files: ModelFiles): boolean =>
  Object.keys(FILE_SIZES).every((path) => files.has(path));

/** Adds what `files` lacks, so that a second try keeps what the first one got. */
export async function completeModel(
  files: ModelFiles,
  signal: AbortSignal,
  onProgress: (bytes: number) => void,
): Promise<void> {
  const folder = `https://huggingface.co/${REPOSITORY}/resolve/${REVISION}/`;
  let bytes = sum([...files.values()].map(({ size }) => size));
  const onBytes = (count: number) => signal.aborted || onProgress((bytes += count));
  for (const path of Object.keys(FILE_SIZES).filter((path) => !files.has(path))) {
    onBytes(0);
    files.set(path, await download(path, { folder, signal, onBytes }));
  }
}
