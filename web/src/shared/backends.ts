// Starts one TensorFlow.js backend in this worker. A backend's code is fetched only when it is asked for.
import * as tf from '@tensorflow/tfjs-core';
import type * as Wasm from '@tensorflow/tfjs-backend-wasm';
import type * as Lanes from 'tfjs-backend-lanes';
import { DownloadError } from './errors.ts';
import { importFromSite, siteUrl } from './site.ts';

/** `released` is lanes as it was last released. */
export type BackendName = 'lanes' | 'released' | 'wasm' | 'cpu';

export interface BackendOptions {
  /** The default is every core, up to 8. */
  threads?: number;
  /** Caps the binary that lanes chooses. */
  binary?: string;
}

export interface BackendStatus {
  binary: string;
  threads: number;
  /** Why nothing faster was available. */
  reasons: string[];
}

/** The package, once this worker has started its backend. No other backend's worker loads it. */
export let lanesInUse: typeof Lanes | undefined;

/** The function or model, compiled where the backend can do that. */
export const compiled = <Target extends object>(target: Target): Target =>
  (lanesInUse?.compile(target as never) as Target | undefined) ?? target;

async function startLanes(
  lanes: typeof Lanes,
  { threads, binary }: BackendOptions,
): Promise<BackendStatus> {
  lanesInUse = lanes;
  if (binary) tf.env().set('LANES_MAX_BINARY', binary);
  if (threads) lanes.setThreadsCount(threads);
  const started = await tf.setBackend('lanes');
  const diagnostics = lanes.getDiagnostics();
  if (!started || !diagnostics.binary) throw new Error(`lanes did not start: ${diagnostics.error}`);
  return { binary: diagnostics.binary, threads: diagnostics.threads, reasons: diagnostics.reasons };
}

/** The global that wasm's script reads and adds to. Made here, so that its start is not charged. */
const globalTf = { ...tf } as typeof tf & { wasm: typeof Wasm };

async function startWasm(options: BackendOptions): Promise<BackendStatus> {
  const threads = options.threads ?? Math.min(navigator.hardwareConcurrency, 8);
  // It takes at most half of the cores that it sees; show it enough to be given them all.
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 * threads });
  // Its published script is used as it is, since a bundler's renaming breaks its workers.
  Object.assign(globalThis, { tf: globalTf });
  await importFromSite('vendor/tfjs-backend-wasm/tf-backend-wasm.es2017.min.js');
  const { wasm } = globalTf;
  wasm.setWasmPaths(siteUrl('vendor/tfjs-backend-wasm/'));
  wasm.setThreadsCount(threads);
  if (threads === 1 || !crossOriginIsolated) tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  // It tells only the console why not. Having a binary for every browser, it fails for want of the file.
  if (!(await tf.setBackend('wasm'))) throw new DownloadError('wasm could not load its binary.');
  const binary = tf.env().getBool('WASM_HAS_SIMD_SUPPORT') ? 'simd' : 'scalar';
  return { binary, threads: wasm.getThreadsCount(), reasons: [] };
}

async function startCpu(): Promise<BackendStatus> {
  await import('@tensorflow/tfjs-backend-cpu');
  await tf.setBackend('cpu');
  return { binary: 'JavaScript', threads: 1, reasons: [] };
}

const STARTERS: Record<BackendName, (options: BackendOptions) => Promise<BackendStatus>> = {
  lanes: async (options) => startLanes(await import('tfjs-backend-lanes'), options),
  released: async (options) => startLanes(await import('released-lanes'), options),
  wasm: startWasm,
  cpu: startCpu,
};

export const startBackend = (
  name: BackendName,
  options: BackendOptions = {},
): Promise<BackendStatus> => STARTERS[name](options);
