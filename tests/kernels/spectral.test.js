import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectRefusal, expectValues, run, tf } from '../support/backend.js';
import { dft, expectSpectrum, realDft, rowsOf } from '../support/dft.js';
import { forAll, randomValues } from '../support/random.js';

const complexTensor = (values, shape) => tf.engine().makeTensor(values, shape, 'complex64');
const runKernel = (name, input) => tf.engine().runKernel(name, { input });

function transform(values, shape, inverse = false) {
  const [result] = run(() => runKernel(inverse ? 'IFFT' : 'FFT', complexTensor(values, shape)));
  expect([result.dtype, result.shape]).toEqual(['complex64', shape]);
  return result.values;
}

function expectDft(shape, inverse, seed = 1) {
  const values = randomValues(2 * tf.util.sizeFromShape(shape), seed);
  const want = rowsOf(values, 2 * shape.at(-1)).flatMap((row) => dft(row, { inverse }));
  expectSpectrum(transform(values, shape, inverse), want);
}

test('every length up to 260 matches the DFT, both ways', () => {
  for (let length = 1; length <= 260; length++) {
    for (const inverse of [false, true]) expectDft([length < 40 ? 5 : 1, length], inverse);
  }
});

test('the outer dimensions are a batch', () => {
  const outer = fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 7 });
  const length = fc.integer({ min: 1, max: 70 });
  forAll({ outer, length, inverse: fc.boolean(), seed: fc.nat(1000) }, (drawn) =>
    expectDft([...drawn.outer, drawn.length], drawn.inverse, drawn.seed),
  );
});

test.each([400, 441, 509, 512, 1000, 1024, 2 * 3 * 5 * 7 * 11, 59 * 61])(
  '%d points match the DFT',
  (length) => {
    expectDft([2, length], false);
  },
);

// Too long for the whole DFT: some bins are checked, and all of them by the way back.
test.each([4096, 44_100, 3 ** 10, 65_537, 3 ** 11, 4 * 7 ** 5, 2 ** 20])(
  '%d points match the DFT and come back',
  (length) => {
    const values = randomValues(2 * length, 1);
    const spectrum = transform(values, [length]);
    const bins = [
      0,
      1,
      length - 1,
      ...randomValues(5, 2).map((at) => Math.floor(Math.abs(at) * length)),
    ];
    const got = bins.flatMap((bin) => [spectrum[2 * bin], spectrum[2 * bin + 1]]);
    expectSpectrum(got, dft(values, { bins }));
    expectSpectrum(transform(spectrum, [length], true), values, 1e-6);
  },
);

test.each([
  [3001, 2],
  [1025, 15],
  [131, 256],
  [37, 509],
  [9, 1023],
])('each of %d rows of %d comes out as it does alone, beside a row of NaN', (rows, length) => {
  const values = randomValues(2 * rows * length, 1).fill(NaN, 2 * length, 4 * length);
  const [inputs, outputs] = [values, transform(values, [rows, length])].map((all) =>
    rowsOf(all, 2 * length),
  );
  for (const row of [0, 1, 2, rows >> 1, rows - 1]) {
    expectValues(outputs[row], transform(inputs[row], [length]));
  }
  expect(outputs.filter((row) => row.some(Number.isNaN))).toHaveLength(1);
});

// In a process of its own, whose heap has no free room that could hide them.
test('plans do not pile up', () => {
  const input = `
    import * as tf from '@tensorflow/tfjs-core';
    import './dist/index.js';
    await tf.setBackend('lanes');
    for (let length = 30_000; length < 30_080; length++) {
      tf.tidy(() => void tf.spectral.fft(tf.zeros([length], 'complex64')).dataSync());
    }
    process.stdout.write(String(tf.memory().heapBytes));`;
  const heapBytes = Number(execFileSync(process.execPath, ['--input-type=module'], { input }));
  // These plans come to about 90 MB.
  expect(heapBytes).toBeLessThan(48e6);
});

test('plans make way for a tensor that would not fit beside them', () => {
  const input = `
    import * as tf from '@tensorflow/tfjs-core';
    import './dist/index.js';
    await tf.setBackend('lanes');
    for (let length = 30_000; length < 30_016; length++) {
      tf.tidy(() => void tf.spectral.fft(tf.zeros([length], 'complex64')).dataSync());
    }
    process.stdout.write(String(tf.sum(tf.fill([45e5], 1, 'int32')).arraySync()));`;
  // A heap of 32 MiB, for about 18 MB of plans and as much for the tensor.
  const flags = ['--wasm-max-mem-pages=512', '--input-type=module'];
  expect(Number(execFileSync(process.execPath, flags, { input }))).toBe(45e5);
});

test('an empty input gives an empty result', () => {
  for (const shape of [[0], [0, 8], [3, 0]])
    expect(transform(new Float32Array(), shape)).toHaveLength(0);
});

test('a real input and a scalar are refused', () => {
  expectRefusal(
    () => runKernel('FFT', tf.tensor([1, 2])),
    'FFT: the input must be complex64, not float32',
  );
  expectRefusal(() => runKernel('IFFT', complexTensor(new Float32Array(2), [])), /IFFT: .*scalar/);
});

test.each([1, 2, 7, 64, 400, 509])('rfft of %d points matches the DFT', (length) => {
  const values = randomValues(3 * length, 1);
  const [spectrum] = run(() => tf.spectral.rfft(tf.tensor(values, [3, length])));
  expect(spectrum.shape).toEqual([3, Math.floor(length / 2) + 1]);
  expectSpectrum(spectrum.values, rowsOf(values, length).flatMap(realDft));
});

test.each([2, 6, 64, 400])('irfft undoes rfft at %d points', (length) => {
  const values = randomValues(3 * length, 1);
  const [signal] = run(() => tf.spectral.irfft(tf.spectral.rfft(tf.tensor(values, [3, length]))));
  expectSpectrum(signal.values, values);
});

test.each([
  [400, 160, 512],
  [400, 160, 400],
  [255, 100, 255],
])(
  'stft with frames of %d every %d, padded to %d, matches the DFT',
  (frameLength, step, fftLength) => {
    const signal = randomValues(2000, 1);
    // tfjs's Hann window is periodic at even lengths and symmetric at odd ones.
    const period = frameLength - (frameLength % 2);
    const want = [];
    for (let start = 0; start + frameLength <= signal.length; start += step) {
      const frame = Float64Array.from({ length: fftLength }, (_, i) =>
        i < frameLength ? signal[start + i] * Math.sin((Math.PI * i) / period) ** 2 : 0,
      );
      want.push(...realDft(frame));
    }
    const [got] = run(() => tf.signal.stft(tf.tensor1d(signal), frameLength, step, fftLength));
    expectSpectrum(got.values, want);
  },
);
