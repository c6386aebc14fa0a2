// Measures the built package's vector math against float64, and prints a Markdown table.
//   node scripts/accuracy.mjs [--binary relaxed] [--stride 1021] [op ...]
// A stride of 1 tries every float32, which takes minutes for each op.
import { parseArgs } from 'node:util';
import * as tf from '@tensorflow/tfjs-core';
import { getDiagnostics } from '../dist/index.js';
import {
  BINARY_REFERENCES,
  floatsByBits,
  partnersFor,
  UNARY_REFERENCES,
  worstError,
} from './lib/accuracy.mjs';

const MAX_ULPS = 4;
const BATCH = 2 ** 18;
const REFERENCES = { ...UNARY_REFERENCES, ...BINARY_REFERENCES };

/** @param {string} name @param {number} stride */
function measure(name, stride) {
  const op = Reflect.get(tf, name);
  let worst = { ulps: 0, at: [0] };
  for (let first = 0; first < 2 ** 32; first += BATCH * stride) {
    const a = floatsByBits(first, stride, Math.min(BATCH, Math.ceil((2 ** 32 - first) / stride)));
    const operands = name in BINARY_REFERENCES ? [a, partnersFor(name, a)] : [a];
    const got = tf.tidy(() => op(...operands).dataSync());
    const error = worstError(got, REFERENCES[name], operands);
    if (error.ulps > worst.ulps) worst = error;
  }
  return worst;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { binary: { type: 'string' }, stride: { type: 'string', default: '1021' } },
});
const stride = Number(values.stride);
if (!Number.isInteger(stride) || stride < 1) throw new Error('--stride takes a positive integer');
const names = positionals.length > 0 ? positionals : Object.keys(REFERENCES).sort();
const unknown = names.find((name) => !Object.hasOwn(REFERENCES, name));
if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(REFERENCES).join(', ')}`);

if (values.binary) tf.env().set('LANES_MAX_BINARY', values.binary);
if (!(await tf.setBackend('lanes'))) throw new Error(`No backend: ${getDiagnostics().error}`);

console.log(`Binary: ${getDiagnostics().binary}\n\n| Op | Error (ulp) | At |\n| --- | --- | --- |`);
for (const name of names) {
  const { ulps, at } = measure(name, stride);
  console.log(`| ${name} | ${ulps.toFixed(2)} | ${at.map((x) => x.toPrecision(9)).join(', ')} |`);
  if (ulps > MAX_ULPS) process.exitCode = 1;
}
