// Runs transformers.js on one engine, so that the page never waits for the model.
import type { FeatureExtractionPipeline } from '@huggingface/transformers';
import { expose } from 'comlink';
import { importOrt } from '../../shared/site.ts';
import { sum } from '../../shared/statistics.ts';
import { importTransformers } from '../../shared/transformers.ts';
import { REPOSITORY, type ModelFiles } from './model.ts';

export type EngineName = 'lanes' | 'ONNX Runtime';

export interface Started {
  /** The size of the engine's own scripts and binary, as they were sent. */
  bytes: number;
  /** The time to fetch those and to load the model. */
  ms: number;
  threads: number;
}

export interface Scored {
  /** Each sentence's cosine with the query. */
  scores: number[];
  ms: number;
}

let extract: FeatureExtractionPipeline;

/** The size of each file that this worker has fetched, by its address. */
function fetchedFiles(): Map<string, number> {
  const entries = performance.getEntriesByType('resource') as PerformanceResourceTiming[];
  // A thread may ask for a script again, and get it from the cache with no size.
  entries.sort((a, b) => a.encodedBodySize - b.encodedBodySize);
  return new Map(entries.map(({ name, encodedBodySize }) => [name, encodedBodySize]));
}

async function start(engine: EngineName, threads: number, files: ModelFiles): Promise<Started> {
  const cost = { bytes: 0, ms: 0 };
  /** The library is the same for both, so only the steps before and after its import count. */
  async function charged<Result>(step: () => Promise<Result>): Promise<Result> {
    const [before, began] = [fetchedFiles(), performance.now()];
    const result = await step();
    cost.ms += performance.now() - began;
    cost.bytes += sum([...fetchedFiles()].map(([url, size]) => (before.has(url) ? 0 : size)));
    return result;
  }

  const lanes = engine === 'lanes' ? await charged(() => import('onnxruntime-lanes')) : undefined;
  const runtime = lanes ?? (await charged(importOrt));
  runtime.env.wasm.numThreads = threads;
  const { env, pipeline } = await importTransformers(runtime);
  env.useBrowserCache = false;
  env.fetch = async (url) => {
    const file = [...files].find(([path]) => String(url).endsWith(`/${path}`))?.[1];
    return new Response(file, { status: file ? 200 : 404 });
  };
  extract = await charged(() => pipeline('feature-extraction', REPOSITORY, { dtype: 'q8' }));
  // Either may have had to make do with fewer.
  return { ...cost, threads: lanes?.getDiagnostics().threads ?? runtime.env.wasm.numThreads };
}

/**
 * One at a time: a batch is padded to its longest sentence and quantised as a whole, so that a
 * sentence's score would depend on the others.
 */
async function score(query: string, sentences: string[]): Promise<Scored> {
  const embed = async (text: string) =>
    (await extract(text, { pooling: 'mean', normalize: true })).data as Float32Array;
  const began = performance.now();
  const sought = await embed(query);
  const scores = [];
  for (const sentence of sentences) {
    scores.push((await embed(sentence)).reduce((dot, value, i) => dot + value * sought[i], 0));
  }
  return { scores, ms: performance.now() - began };
}

const api = { start, score };

export type MeaningApi = typeof api;

expose(api);
