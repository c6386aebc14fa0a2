const tf = require('@tensorflow/tfjs-core');
const lanes = require('tfjs-backend-lanes');

import('../report.js').then(async ({ report }) =>
  console.log(JSON.stringify(await report(tf, lanes))),
);
