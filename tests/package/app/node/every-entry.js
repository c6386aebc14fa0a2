// Loads the package four times over, and counts what that starts.
import { createRequire } from 'node:module';
import * as tf from '@tensorflow/tfjs-core';
import * as imported from 'tfjs-backend-lanes';
import * as arrays from 'tfjs-backend-lanes/arrays';
import { compute, report } from '../report.js';

const require = createRequire(import.meta.url);
let workers = 0;
process.on('worker', () => workers++);

imported.setThreadsCount(2);
const requiredArrays = require('tfjs-backend-lanes/arrays');
await Promise.all([arrays.init(), requiredArrays.init(), tf.setBackend('wasm')]);
const onWasm = compute(tf);
const outcome = await report(tf, require('tfjs-backend-lanes'));
const ranges = [arrays, requiredArrays].map(({ range }) => [...range(3, 0).data]);
console.log(JSON.stringify({ ...outcome, onWasm, ranges, workers }));
