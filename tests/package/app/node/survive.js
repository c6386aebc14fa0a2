// Usage: node survive.js <trial> [eager]. A trial throws if the backend does not survive it.
import { deepEqual, equal, match, ok, throws } from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import * as lanes from 'tfjs-backend-lanes';
import { report } from '../report.js';

const MB = 2 ** 20;
const OUT_OF_MEMORY = /^\w+: out of memory: asked for (\d+) bytes with (\d+) bytes in use/;
const [trial, mode] = process.argv.slice(2);

const filled = (bytes, value) => tf.fill([bytes / 4], value);
const extremes = (x) => tf.tidy(() => [tf.min(x).arraySync(), tf.max(x).arraySync()]);
const usage = () => [tf.memory().numTensors, tf.memory().heapBytesInUse];

/** Makes tensors, each full of its index, until memory runs out; then checks them all. */
function exhaust(bytes) {
  const kept = [];
  throws(
    () => {
      for (;;) extremes(kept[kept.push(filled(bytes, kept.length)) - 1]);
    },
    ({ message }) => {
      match(message, OUT_OF_MEMORY);
      const [asked, inUse] = OUT_OF_MEMORY.exec(message).slice(1).map(Number);
      return asked === bytes && inUse > tf.memory().heapBytes - 3 * bytes;
    },
  );
  // With deferral the last one exists, but has yet to be computed.
  kept.splice(0, 2).forEach((x, index) => {
    deepEqual(extremes(x), [index, index]);
    x.dispose();
  });
  kept.forEach((x, index) => deepEqual(extremes(x), [index + 2, index + 2]));
  return kept;
}

function assortedResults() {
  return tf.tidy(() => {
    const x = tf.sin(tf.reshape(tf.range(0, 256 * 512), [256, 512]));
    const image = tf.reshape(x, [1, 64, 64, 32]);
    const filter = (shape) =>
      tf.reshape(tf.slice(tf.reshape(x, [-1]), 0, tf.util.sizeFromShape(shape)), shape);
    const { values, indices } = tf.topk(x, 200);
    return [
      tf.matMul(x, x, false, true),
      tf.relu(tf.conv2d(image, filter([3, 3, 32, 64]), 1, 'same')),
      tf.depthwiseConv2d(image, filter([3, 3, 32, 1]), 1, 'same'),
      tf.maxPool(image, 3, 1, 'same'),
      tf.image.resizeBilinear(image, [90, 90]),
      tf.spectral.rfft(x),
      tf.softmax(x),
      tf.cumsum(x),
      tf.less(x, tf.mean(x, 0)),
      tf.concat([tf.transpose(x), tf.reverse(tf.transpose(x))], 1),
      tf.gather(x, indices, 1, 1),
      values,
    ].map((result) => result.dataSync());
  });
}

const TRIALS = {
  manyTensors() {
    tf.dispose(exhaust(16 * MB));
  },

  hugeResult() {
    const live = filled(MB, 7);
    // The first is above this heap's size, and the second above the limit of any tensor.
    for (const side of [20_000, 60_000]) {
      const outerSum = () => tf.add(tf.ones([side, 1]), tf.ones([1, side])).dataSync();
      throws(() => tf.tidy(outerSum), {
        message: new RegExp(`^Add: .* asked for ${4 * side * side} bytes with \\d+`),
      });
    }
    deepEqual(extremes(live), [7, 7]);
    live.dispose();
  },

  fourGigabytes() {
    const low = assortedResults();
    // The small ones plug the gaps, so that whatever comes next lies above the 2 GB mark.
    const plugs = Array.from({ length: 4096 }, () => filled(MB / 64, 1));
    const ballast = [...plugs, filled(1024 * MB, 1), filled(1024 * MB, 2)];
    deepEqual(extremes(ballast.at(-1)), [2, 2]);
    ok(tf.memory().heapBytesInUse > 2048 * MB);
    deepEqual(assortedResults(), low);
    tf.dispose([exhaust(256 * MB), ballast]);
  },

  growth() {
    const sizes = new Set();
    tf.tidy(() => {
      for (let step = 1; step <= 16; step++) {
        const twice = tf.mul(filled(step * MB, step), 2);
        deepEqual(extremes(twice), [2 * step, 2 * step]);
        sizes.add(tf.memory().heapBytes);
      }
    });
    ok(sizes.size >= 8, `the heap grew only ${sizes.size} times`);
  },

  async cycles() {
    const factory = tf.findBackendFactory('lanes');
    for (let cycle = 0; cycle < 500; cycle++) {
      const value = cycle % 100;
      const weights = tf.fill([256, 256], value);
      // A second use packs the weights; the last product is left pending.
      const products = [0, 1, 2].map(() => tf.matMul(weights, weights));
      equal(products[1].dataSync()[0], 256 * value * value);
      const left = [weights, ...products, tf.exp(weights)];
      tf.removeBackend('lanes');
      tf.registerBackend('lanes', factory, 2);
      ok(await tf.setBackend('lanes'));
      tf.dispose(left);
    }
    ok(tf.memory().heapBytes < 16 * MB, `the heap is ${tf.memory().heapBytes} bytes`);
  },

  changingShapes() {
    // Ten ops a round.
    for (let round = 0; round < 10_000; round++) {
      tf.tidy(() => {
        const [rows, columns] = [1 + (round % 61), 1 + ((round * 7) % 499)];
        const x = tf.fill([rows, columns], 2);
        const spectrum = tf.abs(tf.spectral.fft(tf.complex(x, x)));
        const total = tf.sum(tf.relu(tf.matMul(tf.transpose(x), x)), 1);
        const image = tf.conv2d(
          tf.reshape(x, [rows, columns, 1]),
          tf.ones([2, 2, 1, 3]),
          1,
          'same',
        );
        if (round % 10 > 0) return;
        equal(total.dataSync()[0], 4 * rows * columns);
        equal(image.dataSync().at(-1), 2);
        ok(Math.abs(spectrum.dataSync()[0] / columns - Math.hypot(2, 2)) < 1e-4);
      });
    }
    ok(tf.memory().heapBytes < 64 * MB, `the heap is ${tf.memory().heapBytes} bytes`);
  },
};

// These two run out sooner on an engine that grants only 256 MB.
if (['manyTensors', 'hugeResult'].includes(trial)) {
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [limits]) {
      if (limits.maximum > 4096) throw new RangeError('Out of memory');
      return new Memory(limits);
    },
  });
}
let workers = 0;
process.on('worker', () => workers++);
tf.env().set('LANES_DEFER', mode !== 'eager');
await report(tf, lanes);
const before = usage();
await TRIALS[trial]();
console.log(JSON.stringify({ before, after: usage(), ...(await report(tf, lanes)), workers }));
