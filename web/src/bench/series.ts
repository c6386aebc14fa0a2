// The samples of one side of a contest, and the figures that they come to.
import { messageOf } from '../shared/errors.ts';
import { adjacentRatio, median, spread } from '../shared/statistics.ts';
import type { Contest } from './cases.ts';
import type { Figure, Result } from './result.ts';
import type { Contestant, Side } from './sessions.ts';
import { workloadOf } from './workloads/index.ts';
import type { Values } from './workloads/workload.ts';

/** One side's samples so far. After a failure it takes no more. */
export class Series {
  samples: number[] = [];
  /** The time of a run, as far as the warm-up tells it. */
  roughMs?: number;
  readonly figure: Figure = {};
  contestant?: Contestant;
  outputs?: Values[];

  /** @param onKnown is called when it first has something to show, and with the error if it fails. */
  constructor(
    readonly side: Side,
    private readonly onKnown: (error?: unknown) => void,
  ) {}

  async attempt(step: () => Promise<number | void>): Promise<void> {
    if (this.figure.failure !== undefined) return;
    const wasKnown = this.hasValue();
    try {
      const sample = await step();
      if (sample !== undefined) this.samples.push(sample);
    } catch (error) {
      this.figure.failure = messageOf(error);
      return this.onKnown(error);
    }
    if (this.hasValue() !== wasKnown) this.onKnown();
  }

  private hasValue(): boolean {
    return this.roughMs !== undefined || this.samples.length > 0;
  }

  summary(measure: Result['measure']): Figure {
    if (this.figure.failure !== undefined) return { failure: this.figure.failure };
    if (!this.samples.length) return { value: this.roughMs, isRough: true };
    const value = median(this.samples);
    const flops =
      measure === 'time' && this.side.engine !== 'copy' && workloadOf(this.side.task).flops;
    return {
      ...this.figure,
      value,
      spread: this.samples.length > 1 ? spread(this.samples) : undefined,
      gflops: flops ? flops / value / 1e6 : undefined,
    };
  }
}

export interface Timing {
  figure: Figure;
  outputs?: Values[];
}

export const timingOf = (series: Series): Timing => ({
  figure: series.summary('time'),
  outputs: series.outputs,
});

export function resultOf(contest: Contest, both: Series[]): Result {
  const { id, group, task } = contest.case;
  const measure = task.watched ? 'longest block' : contest.case.measure;
  const [lanes, other] = both.map((series) => series.summary(measure));
  const bothRan = [lanes, other].every(({ value, isRough }) => value !== undefined && !isRough);
  return {
    id,
    group,
    measure,
    peer: contest.peer,
    threads: contest.ours.threads,
    unit: measure.startsWith('heap') ? 'MB' : 'ms',
    lanes,
    other,
    ratio: bothRan ? contest.work * adjacentRatio(both[0].samples, both[1].samples) : undefined,
  };
}
