import { throws } from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import * as lanes from 'tfjs-backend-lanes';
import { compute } from '../report.js';

throws(() => lanes.getThreadsCount(), /not initialized/);
for (const count of [0, -2, NaN, Infinity, '2', undefined]) {
  throws(() => lanes.setThreadsCount(count), /setThreadsCount: expected a positive number/);
}
for (const binary of ['', null, 7, {}])
  throws(() => lanes.setWasmPath(binary), /setWasmPath: expected/);
throws(() => lanes.setWasmPaths(null), /setWasmPaths: expected/);
throws(() => lanes.setWasmPaths({ 'lanes.wasm': '/a' }), /lanes\.wasm is not one of/);
throws(() => lanes.setWasmPaths({ 'lanes-simd.wasm': 1 }), /needs a URL/);

const before = lanes.getDiagnostics();
lanes.setThreadsCount(4.5);
await tf.setBackend('lanes');
const steps = [6, 2, 3, 1].map((count) => {
  lanes.setThreadsCount(count);
  return [lanes.getThreadsCount(), compute(tf)];
});
console.log(JSON.stringify({ before, steps }));
