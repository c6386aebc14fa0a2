/* global importScripts, tf */
importScripts('/node_modules/@tensorflow/tfjs/dist/tf.min.js', '/lanes/tf-backend-lanes.min.js');

tf.lanes.setWasmPaths('/lanes/');
import('./report.js').then(async ({ report }) => postMessage(await report(tf, tf.lanes)));
