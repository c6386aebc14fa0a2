// The demo's workers: one for each backend, started on first use.
import type { Remote } from 'comlink';
import type { BackendName, BackendStatus } from '../shared/backends.ts';
import { RemoteWorker } from '../shared/remote.ts';
import { siteRoot } from '../shared/site.ts';
import type { DemoApi } from './worker.ts';

interface Running {
  worker: RemoteWorker<DemoApi>;
  status: Promise<BackendStatus>;
}

const running = new Map<BackendName, Running>();

export function workerFor(backend: BackendName): Running {
  if (running.get(backend)?.worker.closed !== false) {
    const worker = new RemoteWorker<DemoApi>(
      new Worker(new URL('./worker.ts', import.meta.url), { type: 'module', name: siteRoot }),
    );
    const status = worker.call((api) => api.start(backend));
    status.catch(() => worker.close());
    running.set(backend, { worker, status });
  }
  return running.get(backend)!;
}

/** Throws if the signal aborts meanwhile, so that a late answer is never shown. */
export async function runOn<Result>(
  backend: BackendName,
  signal: AbortSignal,
  request: (api: Remote<DemoApi>) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const { worker, status } = workerFor(backend);
  // The cpu backend would hold a core for seconds more, and spoil the others' times.
  const abandon = () => backend === 'cpu' && worker.close();
  signal.addEventListener('abort', abandon);
  try {
    await status;
    const result = await worker.call(request);
    signal.throwIfAborted();
    return result;
  } finally {
    signal.removeEventListener('abort', abandon);
  }
}
