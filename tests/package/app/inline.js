import * as tf from '@tensorflow/tfjs-core';
import * as lanes from 'tfjs-backend-lanes/inline';
import { report } from './report.js';

globalThis.outcome = report(tf, lanes);
