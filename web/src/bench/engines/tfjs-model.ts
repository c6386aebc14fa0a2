import { loadGraphModel } from '@tensorflow/tfjs-converter';
import * as tf from '@tensorflow/tfjs-core';
import { siteUrl } from '../../shared/site.ts';
import { isGraphModel } from '../model-files.ts';
import type { ModelWorkload } from '../workloads/workload.ts';
import { timed, type Prepared } from './engine.ts';
import { jobsOf, kernelsOf, readAndDispose } from './tfjs-tensors.ts';

async function prepareLayersModel(source: tf.io.IOHandler, inputs: tf.Tensor[]): Promise<Prepared> {
  const { loadLayersModel } = await import('../../shared/layers.ts');
  const model = await loadLayersModel(source);
  const compute = () => [model.predictOnBatch(inputs)].flat();
  const outputs = () => readAndDispose(compute());
  return {
    outputs,
    run: () => timed(outputs),
    jobs: () => jobsOf(compute),
    dispose: () => void model.dispose(),
  };
}

async function prepareGraphModel(
  source: string | tf.io.IOHandler,
  inputs: tf.Tensor[],
): Promise<Prepared> {
  const model = await loadGraphModel(source);
  const execute = () => [model.execute(inputs)].flat();
  const executeAsync = async () => [await model.executeAsync(inputs)].flat();
  // Only a refusal tells that a graph has control flow or ops whose shapes depend on the data.
  let isDynamic = false;
  async function outputs() {
    try {
      return readAndDispose(isDynamic ? await executeAsync() : execute());
    } catch (error) {
      if (isDynamic || !String(error).includes('executeAsync')) throw error;
      isDynamic = true;
      return outputs();
    }
  }
  return {
    outputs,
    run: () => timed(outputs),
    jobs: () => (isDynamic ? kernelsOf(executeAsync) : jobsOf(execute)),
    dispose: () => model.dispose(),
  };
}

export function prepareModel({ source }: ModelWorkload, inputs: tf.Tensor[]): Promise<Prepared> {
  if (typeof source === 'string') return prepareGraphModel(siteUrl(source), inputs);
  const prepare = isGraphModel(source) ? prepareGraphModel : prepareLayersModel;
  return prepare(tf.io.fromMemory(source), inputs);
}
