/** Carries a run to its end while the thread stays free: on a worker, or else in slices. */
import type { Native } from '../loader/instance';
import { clock, nodeModule } from '../loader/platform';
import type { Workers } from '../loader/realm';
import type { Run } from './run';

/** A quarter of a frame at 60 Hz. Yielding takes about 0.05 ms of each. */
const SLICE_MS = 4;
/** About 3 ms. Handing work to a sleeping worker and hearing back takes up to 0.3 ms. */
const BRIEF_CYCLES = 10e6;
/** Between two looks at a worker. A longer gap means that the process stood still, and counts as this. */
const WATCH_MS = 500;

/** Not by `setTimeout`, which is clamped, and throttled in a hidden tab. */
export function nextTask(): Promise<unknown> {
  return new Promise((resolve) => {
    // Node runs no timer between the messages of a port. Jest hides or fakes the global function.
    const timers = nodeModule('timers');
    if (timers) return void timers.setImmediate(resolve);
    // A worklet has no way to yield.
    if (typeof MessageChannel === 'undefined') return resolve(null);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** Tells when the workers are dead: see cc/runtime/progress.h. */
class Watch {
  hasGivenUp = false;
  private progress = NaN;
  private lookedAt = -Infinity;
  private stillMs = 0;

  constructor(private readonly native: Native) {}

  /** Gives `hasGivenUp`. */
  look(): boolean {
    const now = clock.now();
    if (now - this.lookedAt < WATCH_MS / 2) return this.hasGivenUp;
    const progress = this.native.progressFrom(0);
    const gap = Math.min(now - this.lookedAt, 2 * WATCH_MS);
    this.stillMs = progress === this.progress ? this.stillMs + gap : 0;
    this.progress = progress;
    this.lookedAt = now;
    return (this.hasGivenUp ||= this.stillMs >= this.native.patienceMs());
  }
}

export class Background {
  /** Resolves once the run is done, by whichever way. */
  readonly done: Promise<void>;
  /** Set while a worker has the run, or is offered it. */
  private watch: Watch | null = null;

  constructor(
    readonly run: Run,
    private readonly native: Native,
    private readonly workers: Workers | undefined,
  ) {
    this.done = this.drive();
  }

  /** Takes the run back, and finishes it on this thread. */
  join(): void {
    const { run, native, watch } = this;
    if (watch) {
      native.reclaimRun(run.address);
      while (native.stateOf(run.address) === 'running' && !watch.look());
      this.takeBack();
    }
    while (!run.isDone) run.advance(Infinity);
  }

  private async drive(): Promise<void> {
    const { run, workers } = this;
    // The estimate can be low, so even work that looks brief gets only one slice.
    if (run.cycles < BRIEF_CYCLES) run.advance(SLICE_MS);
    while (!run.isDone) {
      if (workers?.hasStandIn()) {
        await this.offer(workers);
      } else {
        await nextTask();
        if (!run.isDone) run.advance(SLICE_MS);
      }
    }
  }

  private async offer(workers: Workers): Promise<void> {
    const { run, native } = this;
    native.offerRun(run.address);
    const watch = (this.watch = new Watch(native));
    const answer = workers.runOffered();
    let timer;
    // The timer also keeps Node alive.
    const trap = await new Promise((resolve) => {
      timer = setInterval(() => (!this.watch || watch.look()) && resolve(null), WATCH_MS);
      answer.then(resolve, (death) => resolve(workers.endStandIn(death)));
    });
    clearInterval(timer);
    if (!this.watch) return;
    native.reclaimRun(run.address);
    this.takeBack(trap);
  }

  /** For a run that has been asked for. If it is still running, its worker is taken for dead. */
  private takeBack(trap?: unknown): void {
    const { run, native, workers } = this;
    if (this.watch?.hasGivenUp) workers?.endStandIn('it fell silent');
    this.watch = null;
    if (native.stateOf(run.address) === 'running') native.abandonRun(run.address);
    run.settle(native.stateOf(run.address), trap);
  }
}
