import { wrap, type Remote } from 'comlink';

/** A worker's exposed API. Calls reject, rather than hang, once it has died or been closed. */
export class RemoteWorker<Api> {
  private readonly api: Remote<Api>;
  private readonly waiting = new Set<(reason: Error) => void>();
  private ended?: Error;

  constructor(private readonly worker: Worker) {
    this.api = wrap<Api>(worker);
    worker.onerror = (event) => {
      event.preventDefault();
      this.close(new Error(event.message ?? 'A worker could not be loaded.'));
    };
  }

  call<Result>(request: (api: Remote<Api>) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended);
      this.waiting.add(reject);
      request(this.api)
        .then(resolve, reject)
        .finally(() => this.waiting.delete(reject));
    });
  }

  get closed(): boolean {
    return this.ended !== undefined;
  }

  close(reason = new Error('Stopped.')): void {
    this.ended ??= reason;
    this.worker.terminate();
    for (const reject of this.waiting) reject(reason);
  }
}
