import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-backend-cpu';
import { BackendWasm } from '@tensorflow/tfjs-backend-wasm/dist/index.js';
import { compute } from '../report.js';

await tf.ready();
const isOurs = tf.backend() instanceof BackendWasm && 'heapBytesInUse' in tf.memory();
console.log(JSON.stringify({ backend: tf.getBackend(), answer: compute(tf), isOurs }));
