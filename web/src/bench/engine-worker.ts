// The worker of an engine, which is ended if it takes too long to answer.
import type { Remote } from 'comlink';
import { RemoteWorker, type WorkerLike } from '../shared/remote.ts';
import type { WorkerApi } from './worker.ts';

type Request<Result> = (api: Remote<WorkerApi>) => Promise<Result>;

/** Starting and loading may have to download 10 MB, so they get as long as so many runs. */
const LOADING_RUNS = 4;

export class EngineWorker extends RemoteWorker<WorkerApi> {
  /** @param patience is the seconds that it has for one run. */
  constructor(
    worker: WorkerLike,
    private readonly patience: number,
  ) {
    super(worker);
  }

  override call<Result>(request: Request<Result>): Promise<Result> {
    return this.run(request, { runs: LOADING_RUNS });
  }

  /** A call that makes so many runs, or goes on running for `duration` milliseconds. */
  run<Result>(request: Request<Result>, { runs = 1, duration = 0 } = {}): Promise<Result> {
    const seconds = runs * this.patience;
    const late = () => this.close(new Error(`it gave no answer in ${seconds} s, and was stopped`));
    const timer = setTimeout(late, 1000 * seconds + duration);
    return super.call(request).finally(() => clearTimeout(timer));
  }
}
