// A made-up clock, by which both shapes of the tile are equally fast, but work is often interrupted.
import * as tf from '@tensorflow/tfjs-core';
import { randomSource } from '../../support/random.js';

const STEP_MS = 1 / 16;
const INTERRUPTION_MS = 5;
/** With this one, the last races go to the wide shape. */
const SEED = 2;

/** The tile once the races are over, and how often the clock was read. */
export function tileAfterRaces({ lanes }) {
  const draw = randomSource(SEED);
  let [now, reads] = [0, 0];
  performance.now = () => (reads++, (now += draw() < 0.15 ? INTERRUPTION_MS : STEP_MS));
  const matrix = tf.ones([1024, 1024]);
  for (let product = 0; product < 6; product++) tf.tidy(() => tf.matMul(matrix, matrix).dataSync());
  return { tile: lanes.getDiagnostics().tile, reads };
}
