import { RemoteWorker, startInWorker } from '../../shared/remote.ts';
import { siteRoot } from '../../shared/site.ts';
import type { ModelFiles } from './model.ts';
import type { EngineName, MeaningApi, Scored, Started } from './worker.ts';

/** The most that ONNX Runtime takes of its own accord. A sentence is too little work for more. */
const MOST_THREADS = 4;

/** One engine's worker, which keeps the model from one ranking to the next. */
export class Engine {
  private worker?: RemoteWorker<MeaningApi>;
  private started?: Started;

  constructor(readonly name: EngineName) {}

  async start(files: ModelFiles, signal: AbortSignal): Promise<Started> {
    if (this.started && !this.worker!.closed) return this.started;
    this.started = undefined;
    const threads = crossOriginIsolated ? Math.min(navigator.hardwareConcurrency, MOST_THREADS) : 1;
    const spawn = () =>
      (this.worker = new RemoteWorker<MeaningApi>(
        new Worker(new URL('./worker.ts', import.meta.url), { type: 'module', name: siteRoot }),
      ));
    const { started } = await this.until(signal, () =>
      startInWorker(spawn, (api) => api.start(this.name, threads, files)),
    );
    return (this.started = started);
  }

  score(query: string, sentences: string[], signal: AbortSignal): Promise<Scored> {
    return this.until(signal, () => this.worker!.call((api) => api.score(query, sentences)));
  }

  /** Ends the worker with a request that is given up on, which would take cores from the next. */
  private async until<Result>(
    signal: AbortSignal,
    request: () => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    const abandon = () => this.worker?.close();
    signal.addEventListener('abort', abandon);
    return request().finally(() => signal.removeEventListener('abort', abandon));
  }
}
