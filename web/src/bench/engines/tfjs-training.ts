import * as tf from '@tensorflow/tfjs-core';
import { layers, sequential } from '../../shared/layers.ts';
import { noise } from '../workloads/inputs.ts';
import type { TrainingWorkload } from '../workloads/workload.ts';
import { timed, type Prepared } from './engine.ts';
import { jobsOf } from './tfjs-tensors.ts';

const WEIGHT_AMPLITUDE = 0.1;

export function prepareTraining(workload: TrainingWorkload, [x, y]: tf.Tensor[]): Prepared {
  const model = sequential({ layers: workload.layers(layers, x.shape.slice(1)) });
  model.compile({ optimizer: 'adam', loss: 'meanSquaredError' });
  tf.tidy(() => {
    const weights = model.getWeights();
    model.setWeights(
      weights.map((w, i) => tf.tensor(noise(w.size, 10 + i, WEIGHT_AMPLITUDE), w.shape)),
    );
  });

  async function step(): Promise<number> {
    const loss = await model.trainOnBatch(x, y);
    // Reading the loss need not update the weights; `time` finishes whatever is still deferred.
    await tf.backend().time(() => {});
    return loss as number;
  }
  const loss = (): tf.Scalar => tf.mean(tf.square(tf.sub(model.apply(x) as tf.Tensor, y)));

  return {
    run: () => timed(step),
    // The second loss shows that the first step's gradients and update were right.
    outputs: async () => [Float32Array.of(await step(), await step())],
    jobs: () => jobsOf(() => [model.optimizer.minimize(loss, true)!]),
    dispose: () => void model.dispose(),
  };
}
