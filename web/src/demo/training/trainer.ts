// Trains a small CNN to tell the shapes apart.
import * as tf from '@tensorflow/tfjs-core';
import type { Sequential } from '@tensorflow/tfjs-layers';
import { layers, sequential } from '../../shared/layers.ts';
import { seededRandom } from '../../shared/random.ts';
import { drawShapes, SHAPE_NAMES, SIDE, type Batch } from './shapes.ts';

const BATCH = 32;
const LEARNING_RATE = 0.005;

const unseen = drawShapes(100, seededRandom(1));
let network: Sequential | undefined;

const imagesOf = ({ pixels, labels }: Batch) => tf.tensor(pixels, [labels.length, SIDE, SIDE, 1]);

export function reset(): void {
  network?.optimizer.dispose();
  network?.dispose();
  network = sequential({
    layers: [
      layers.conv2d({ inputShape: [SIDE, SIDE, 1], kernelSize: 5, filters: 8, activation: 'relu' }),
      layers.maxPooling2d({ poolSize: 2 }),
      layers.conv2d({ kernelSize: 5, filters: 16, activation: 'relu' }),
      layers.maxPooling2d({ poolSize: 4 }),
      layers.flatten(),
      layers.dense({ units: SHAPE_NAMES.length, activation: 'softmax' }),
    ],
  });
  network.compile({ optimizer: tf.train.adam(LEARNING_RATE), loss: 'categoricalCrossentropy' });
}

/** Takes from one to `most` steps in `duration` milliseconds. Their times leave the drawing out. */
export async function train(
  duration: number,
  most: number,
): Promise<{ loss: number; ms: number }[]> {
  const steps = [];
  const end = performance.now() + duration;
  do {
    const batch = drawShapes(BATCH, Math.random);
    const x = imagesOf(batch);
    const y = tf.tensor(
      batch.labels.map((label) => SHAPE_NAMES.map((_, i) => Number(i === label))),
    );
    try {
      const start = performance.now();
      const loss = (await network!.trainOnBatch(x, y)) as number;
      // Finishes any deferred update of the weights, which belongs to this step.
      await tf.time(() => {});
      steps.push({ loss, ms: performance.now() - start });
    } finally {
      tf.dispose([x, y]);
    }
  } while (steps.length < most && performance.now() < end);
  return steps;
}

/** Shapes that the network is never trained on, with its guesses. */
export function examine(): Batch & { guesses: number[] } {
  const guess = () =>
    tf.argMax(network!.predictOnBatch(imagesOf(unseen)) as tf.Tensor, 1).dataSync();
  return { ...unseen, guesses: [...tf.tidy(guess)] };
}
