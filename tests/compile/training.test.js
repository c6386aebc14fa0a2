import { whyNotReplayed } from 'tfjs-backend-lanes';
import { expect, test } from 'vitest';
import { expectClose, tf } from '../support/backend.js';
import { checkingForLeaks, counted, dataOf, expectReplayed } from '../support/compiled.js';
import { randomTensor } from '../support/random.js';

const own = checkingForLeaks();

function learner(makeOptimizer, wrap) {
  const [w, b] = [[6, 3], [3]].map((shape, seed) => own(tf.variable(randomTensor(shape, seed))));
  const optimizer = own(makeOptimizer());
  // The momentum optimizer forgets its learning rate's tensor.
  own({ dispose: () => optimizer.c?.dispose() });
  const loss = (x, y) => tf.mean(tf.squaredDifference(tf.tanh(tf.add(tf.matMul(x, w), b)), y));
  const step = wrap((x, y) => optimizer.minimize(() => loss(x, y), true));
  return { w, b, optimizer, step };
}

/** Trains a plain and a compiled learner alike. `between(learner, step)` may change them. */
function trainBoth(makeOptimizer, steps, between = () => {}) {
  const both = [(fn) => fn, (fn) => own(counted(fn))].map((wrap) => learner(makeOptimizer, wrap));
  for (let index = 0; index < steps; index++) {
    const batch = [randomTensor([8, 6], index), randomTensor([8, 3], index + 50)];
    const [want, got] = both.map(
      (each) => (between(each, index), dataOf([each.step(...batch), each.w, each.b])),
    );
    expectClose(got, want);
  }
  expect(both[1].optimizer.iterations).toBe(steps);
  return both[1].step;
}

test.each(['sgd', 'momentum', 'adam', 'adamax', 'adagrad', 'adadelta', 'rmsprop'])('%s', (name) => {
  const step = trainBoth(() => tf.train[name](0.1, 0.9), 8);
  expectReplayed(step);
  expect(step.runs).toBeLessThanOrEqual(3);
});

test.each([
  ['sgd', ({ optimizer }) => optimizer.setLearningRate(0.5)],
  ['adam', ({ optimizer }) => (optimizer.learningRate = 0.5)],
  ['adam', ({ b }) => (b.trainable = false)],
  ['adam', ({ w }) => w.assign(tf.zerosLike(w))],
])('%s follows %s', (name, change) => {
  expectReplayed(
    trainBoth(
      () => tf.train[name](0.1),
      10,
      (each, index) => index === 5 && change(each),
    ),
  );
});

test('a learning rate that changes at every step is followed, and replays once it rests', () => {
  const schedule =
    (last) =>
    ({ optimizer }, index) =>
      (optimizer.learningRate = 0.1 / (1 + Math.min(index, last)));
  expect(whyNotReplayed(trainBoth(() => tf.train.adam(), 8, schedule(99)))).toMatch(
    /learningRate has changed/,
  );
  expectReplayed(trainBoth(() => tf.train.adam(), 12, schedule(7)));
});

test('an optimizer that reads its own count is not replayed', () => {
  class Stepped extends tf.AdamOptimizer {
    applyGradients(gradients) {
      this.learningRate = this.iterations < 5 ? 0.1 : 0.01;
      super.applyGradients(gradients);
    }
  }
  expect(whyNotReplayed(trainBoth(() => new Stepped(0.1, 0.9, 0.99), 8))).toMatch(/iterations/);
});
