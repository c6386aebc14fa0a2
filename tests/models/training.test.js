import { layers, sequential } from '@tensorflow/tfjs-layers';
import { expect, test } from 'vitest';
import { expectValues, tf } from '../support/backend.js';
import { randomTensor, randomValues } from '../support/random.js';

const BATCH = 12;
const CLASSES = 3;
const STEPS = 12;

const NETWORKS = {
  CNN: {
    input: () => randomTensor([BATCH, 14, 14, 1], 1),
    body: () => [
      layers.conv2d({ inputShape: [14, 14, 1], filters: 6, kernelSize: 3, activation: 'relu' }),
      layers.maxPooling2d({ poolSize: 2 }),
      layers.depthwiseConv2d({ kernelSize: 3, padding: 'same', useBias: false }),
      layers.batchNormalization(),
      layers.conv2d({ filters: 9, kernelSize: 3, strides: 2, activation: 'tanh' }),
      layers.averagePooling2d({ poolSize: 2 }),
      layers.flatten(),
    ],
  },
  LSTM: {
    input: () => randomTensor([BATCH, 6, 5], 1),
    body: () => [layers.lstm({ inputShape: [6, 5], units: 10, recurrentInitializer: 'zeros' })],
  },
  'embedding model': {
    input: () =>
      tf.tensor(
        randomValues(BATCH * 7, 1, 'int32').map((word) => Math.abs(word) % 40),
        [BATCH, 7],
      ),
    body: () => [
      layers.embedding({ inputDim: 40, outputDim: 9, inputLength: 7 }),
      layers.globalAveragePooling1d({}),
    ],
  },
};

async function lossesOn(backend, { input, body }) {
  await tf.setBackend(backend);
  const model = sequential({
    layers: [...body(), layers.dense({ units: CLASSES, activation: 'softmax' })],
  });
  tf.tidy(() =>
    model.trainableWeights.forEach((weight, i) =>
      weight.write(tf.mul(randomTensor(weight.shape, i), 0.5)),
    ),
  );
  const optimizer = tf.train.adam(0.02);
  model.compile({ optimizer, loss: 'categoricalCrossentropy' });
  const x = input();
  const y = tf.tensor2d(
    Array.from({ length: BATCH }, (_, i) =>
      Array.from({ length: CLASSES }, (_, c) => Number(c === i % CLASSES)),
    ),
  );
  const losses = [];
  for (let step = 0; step < STEPS; step++) losses.push(await model.trainOnBatch(x, y));
  model.dispose();
  optimizer.dispose();
  tf.dispose([x, y]);
  return losses;
}

test.each(Object.keys(NETWORKS))('the losses of a %s follow those on cpu', async (name) => {
  const want = await lossesOn('cpu', NETWORKS[name]);
  const got = await lossesOn('lanes', NETWORKS[name]);
  expectValues(got, want, { relative: 1e-3 });
  expect(got.at(-1)).toBeLessThan(0.8 * got[0]);
});
