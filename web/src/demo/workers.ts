// The demo's workers: one for each backend, started on first use.
import type { Remote } from 'comlink';
import type { BackendName, BackendStatus } from '../shared/backends.ts';
import { RemoteWorker, startInWorker } from '../shared/remote.ts';
import { siteRoot } from '../shared/site.ts';
import { showStatus } from './status.ts';
import type { DemoApi } from './worker.ts';

interface Running {
  worker: RemoteWorker<DemoApi>;
  started: BackendStatus;
}

interface Options {
  /** Uses a worker that holds nothing to lose, and ends it if the request is given up on. */
  isDisposable?: boolean;
}

const running = new Map<string, Promise<Running>>();

const spawn = () =>
  new RemoteWorker<DemoApi>(
    new Worker(new URL('./worker.ts', import.meta.url), { type: 'module', name: siteRoot }),
  );

/** A worker that has been closed, or that failed to start, is replaced on the next call. */
export async function workerFor(backend: BackendName, options: Options = {}): Promise<Running> {
  const key = options.isDisposable ? `disposable ${backend}` : backend;
  if (!running.has(key)) {
    const starting = startInWorker(spawn, (api) => api.start(backend));
    running.set(key, starting);
    starting.catch(() => running.delete(key));
    if (key === 'lanes') void showStatus(starting);
  }
  const known = running.get(key)!;
  if (!(await known).worker.closed) return known;
  if (running.get(key) === known) running.delete(key);
  return workerFor(backend, options);
}

/** Throws if the signal aborts meanwhile, so that a late answer is never shown. */
export async function runOn<Result>(
  backend: BackendName,
  signal: AbortSignal,
  request: (api: Remote<DemoApi>) => Promise<Result>,
  options: Options = {},
): Promise<Result> {
  const { worker } = await workerFor(backend, options);
  signal.throwIfAborted();
  const abandon = () => options.isDisposable && worker.close();
  signal.addEventListener('abort', abandon);
  try {
    const result = await worker.call(request);
    signal.throwIfAborted();
    return result;
  } finally {
    signal.removeEventListener('abort', abandon);
  }
}
