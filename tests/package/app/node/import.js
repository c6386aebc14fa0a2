import * as tf from '@tensorflow/tfjs-core';
import { report } from '../report.js';

const countHandlers = () =>
  process.eventNames().map((name) => `${String(name)} ${process.listenerCount(name)}`);
const before = countHandlers();
const outcome = await report(tf, await import('tfjs-backend-lanes'));
const newHandlers = countHandlers().filter((entry) => !before.includes(entry));
console.log(JSON.stringify({ ...outcome, newHandlers }));
