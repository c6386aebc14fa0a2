/** Fetches a model and checks it, while the engine starts. */
import { startEngine } from '../engine/start';
import { causeOf } from '../loader/errors';
import { realm } from '../loader/realm';
import { setThreadsCount } from '../loader/threads';
import type { LoadOptions, ModelSource } from './api';
import { borrowed } from './borrowed';
import { checkFileSize, NeedsParts, openModel, type Format, type Model } from './format';
import { LoadedModel } from './loaded';
import type { RunSettings } from './run/runner';
import { bytesOf, nameOf } from './source';
import { reasonOf, untilAborted } from './stream';

async function fetchModel<Attributes>(
  format: Format<Attributes>,
  source: ModelSource,
  options?: LoadOptions,
): Promise<[Model, Omit<RunSettings, 'narrowsOutputs'>]> {
  const { adjustUrl, borrowsBytes } = format;
  const bytes =
    (borrowsBytes && borrowed(source)) ||
    (await bytesOf(source, { ...options, adjustUrl, checkSize: checkFileSize }));
  try {
    return [openModel(format, bytes), { fileBytes: bytes.length }];
  } catch (error) {
    if (!(error instanceof NeedsParts)) throw error;
  }
  const fileBytes = bytes.length + ((await format.fetchParts?.(bytes)) ?? 0);
  return [openModel(format, bytes), { fileBytes }];
}

/** @param narrowsOutputs Whether int64 outputs are given as int32, for a façade that has no int64. */
export async function load<Attributes>(
  format: Format<Attributes>,
  source: ModelSource,
  options?: LoadOptions,
  narrowsOutputs = false,
): Promise<LoadedModel> {
  const threads = options?.numThreads ?? 0;
  if (threads >= 1 && threads < Infinity && !realm.loading && realm.threadsAsked === undefined)
    setThreadsCount(threads);
  try {
    const [engine, [file, settings]] = await untilAborted(options?.signal, () =>
      Promise.all([startEngine(), fetchModel(format, source, options)]),
    );
    const model = await LoadedModel.prepared(
      engine,
      file,
      { ...settings, narrowsOutputs },
      options?.enableProfiling === true,
    );
    if (!options?.signal?.aborted) return model;
    model.dispose();
    throw reasonOf(options.signal);
  } catch (cause) {
    // Programs tell an abort from a failure by the error's name.
    if (options?.signal?.aborted) throw cause;
    throw new Error(`Cannot load ${nameOf(source).slice(0, 200)}: ${causeOf(cause)}.`, { cause });
  }
}
