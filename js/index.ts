import { env, registerBackend } from '@tensorflow/tfjs-core';
import { LanesBackend } from './backend/backend';
import { attach, native } from './backend/native';
import { registerKernels } from './backend/register';
import { kernels } from './kernels';
import { load, state } from './loader/load';

env().registerFlag('LANES_MAX_BINARY', () => 'relaxed-threads');
env().registerFlag('LANES_DEFER', () => true);
env().registerFlag('LANES_PROFILE', () => false);

registerKernels('lanes', kernels);
registerBackend(
  'lanes',
  async () => {
    attach(await load(env().getString('LANES_MAX_BINARY')));
    return new LanesBackend();
  },
  2,
);

export function setThreadsCount(count: number): void {
  if (state.binary !== null) native.limitThreads(count);
  state.threads = state.binary === null ? count : Math.min(count, state.threads);
}
export const getThreadsCount = (): number => state.threads;
export const getDiagnostics = (): typeof state => ({ ...state });
