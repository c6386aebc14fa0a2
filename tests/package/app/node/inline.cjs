const tf = require('@tensorflow/tfjs-core');
const lanes = require('tfjs-backend-lanes/inline');

if (process.argv[2]) lanes.setWasmPaths(process.argv[2]);
import('../report.js').then(async ({ report }) =>
  console.log(JSON.stringify(await report(tf, lanes))),
);
