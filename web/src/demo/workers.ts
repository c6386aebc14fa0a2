// The demo's workers: one for each backend, started on first use.
import type { Remote } from 'comlink';
import type { BackendName, BackendStatus } from '../shared/backends.ts';
import { RemoteWorker, startInWorker } from '../shared/remote.ts';
import { siteRoot } from '../shared/site.ts';
import type { DemoApi } from './worker.ts';

interface Running {
  worker: RemoteWorker<DemoApi>;
  started: BackendStatus;
}

const running = new Map<BackendName, Promise<Running>>();

const spawn = () =>
  new RemoteWorker<DemoApi>(
    new Worker(new URL('./worker.ts', import.meta.url), { type: 'module', name: siteRoot }),
  );

/** A worker that has been closed, or that failed to start, is replaced on the next call. */
export async function workerFor(backend: BackendName): Promise<Running> {
  if (!running.has(backend)) {
    const starting = startInWorker(spawn, (api) => api.start(backend));
    running.set(backend, starting);
    starting.catch(() => running.delete(backend));
  }
  const known = running.get(backend)!;
  if (!(await known).worker.closed) return known;
  if (running.get(backend) === known) running.delete(backend);
  return workerFor(backend);
}

/** Throws if the signal aborts meanwhile, so that a late answer is never shown. */
export async function runOn<Result>(
  backend: BackendName,
  signal: AbortSignal,
  request: (api: Remote<DemoApi>) => Promise<Result>,
): Promise<Result> {
  const { worker } = await workerFor(backend);
  signal.throwIfAborted();
  // The cpu backend would hold a core for seconds more, and spoil the others' times.
  const abandon = () => backend === 'cpu' && worker.close();
  signal.addEventListener('abort', abandon);
  try {
    const result = await worker.call(request);
    signal.throwIfAborted();
    return result;
  } finally {
    signal.removeEventListener('abort', abandon);
  }
}
