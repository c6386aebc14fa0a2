import { readFileSync } from 'node:fs';
import { loadGraphModel } from '@tensorflow/tfjs-converter';
import { expect, test } from 'vitest';
import { expectValues, run, tf } from '../support/backend.js';

const FOLDER = new URL('../../web/node_modules/@spotify/basic-pitch/model/', import.meta.url);
const SAMPLES = 43844;
const SAMPLE_RATE = 22050;
const LOWEST_NOTE = 21;

function loadModel() {
  const {
    weightsManifest: [{ paths, weights }],
    ...json
  } = JSON.parse(readFileSync(new URL('model.json', FOLDER), 'utf8'));
  const weightData = paths.map(
    (path) => Uint8Array.from(readFileSync(new URL(path, FOLDER))).buffer,
  );
  return loadGraphModel(tf.io.fromMemory({ ...json, weightSpecs: weights, weightData }));
}

test('basic-pitch hears A4, C#5 and E5 in their chord', async () => {
  const notes = [69, 73, 76];
  const sine = (note, i) =>
    0.25 * Math.sin((2 * Math.PI * 440 * 2 ** ((note - 69) / 12) * i) / SAMPLE_RATE);
  const sound = Float32Array.from({ length: SAMPLES }, (_, i) =>
    notes.reduce((sum, note) => sum + sine(note, i), 0),
  );
  const model = await loadModel();
  const [{ values }] = run(() =>
    tf.mean(model.execute(tf.tensor(sound, [1, SAMPLES, 1]), 'Identity_1'), [0, 1]),
  );
  model.dispose();

  expectValues(
    notes.map((note) => values[note - LOWEST_NOTE]),
    [0.478, 0.682, 0.692],
    { absolute: 0.002 },
  );
  expect(Math.max(...values.filter((_, i) => !notes.includes(i + LOWEST_NOTE)))).toBeLessThan(0.12);
});
