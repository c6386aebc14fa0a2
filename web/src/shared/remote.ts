import { wrap, type Endpoint, type Remote } from 'comlink';
import { DownloadError, isMissingCode, MISSING_CODE } from './errors.ts';

export type WorkerLike = Endpoint & Pick<Worker, 'onerror' | 'terminate'>;

/**
 * A worker's exposed API. Calls reject, rather than hang, once it has died or been closed.
 * It closes itself when some of its code did not arrive.
 */
export class RemoteWorker<Api> {
  private readonly api: Remote<Api>;
  private readonly waiting = new Set<(reason: Error) => void>();
  private ended?: Error;

  constructor(private readonly worker: WorkerLike) {
    this.api = wrap<Api>(worker);
    worker.onerror = (event) => {
      event.preventDefault();
      // The event for a script that did not arrive has no message.
      this.close(event.message ? new Error(event.message) : new DownloadError(MISSING_CODE));
    };
  }

  call<Result>(request: (api: Remote<Api>) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended);
      this.waiting.add(reject);
      request(this.api)
        .then(resolve, (error: Error) => (isMissingCode(error) ? this.close(error) : reject(error)))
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

/** A start takes under a second on loopback. Each attempt waits a second longer. */
const PATIENCE_SECONDS = [3, 4, 5, 6, 7, 8, 9, 10];

/** While WebDriver BiDi drives Firefox, about one `new Worker` in 20 inside a worker never returns. */
const mayHang = (): boolean => navigator.webdriver && navigator.userAgent.includes('Firefox');

/** Starts an engine in a new worker, and where it may hang, in another if the start never ends. */
export async function startInWorker<Api, Started>(
  spawn: () => RemoteWorker<Api>,
  start: (api: Remote<Api>) => Promise<Started>,
): Promise<{ worker: RemoteWorker<Api>; started: Started }> {
  const hung = new Error('It did not finish starting.');
  for (const seconds of PATIENCE_SECONDS) {
    const worker = spawn();
    const timer = mayHang() ? setTimeout(() => worker.close(hung), 1000 * seconds) : undefined;
    try {
      return { worker, started: await worker.call(start) };
    } catch (error) {
      worker.close();
      if (error !== hung) throw error;
    } finally {
      clearTimeout(timer);
    }
  }
  throw hung;
}
