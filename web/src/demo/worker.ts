// Runs the demos on one backend, so that the page never waits for a model.
import { expose } from 'comlink';
import { startBackend } from '../shared/backends.ts';
import { analyse } from './sound/analyse.ts';
import { detect } from './vision/detect.ts';

const trainer = () => import('./training/trainer.ts');

const api = {
  start: startBackend,
  detect,
  analyse,
  resetTraining: async () => (await trainer()).reset(),
  train: async (duration: number, most: number) => (await trainer()).train(duration, most),
  examine: async () => (await trainer()).examine(),
};

export type DemoApi = typeof api;

expose(api);
