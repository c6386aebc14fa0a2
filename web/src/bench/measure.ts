// Measures one contest. An engine's failure becomes part of the result.
import { pause } from '../shared/pause.ts';
import type { Contest, Measure } from './cases.ts';
import { DecoderRace } from './decoder-race.ts';
import { OnnxAnswers } from './onnx-answers.ts';
import { largestDifference, referenceFor, whyUnproven, type Reference } from './reference.ts';
import type { Result } from './result.ts';
import { resultOf, Series, timingOf, type Timing } from './series.ts';
import { Sessions, type Side } from './sessions.ts';
import { spread, sum } from '../shared/statistics.ts';
import { workloadOf, type Task } from './workloads/index.ts';

/** Short enough that the machine's speed hardly drifts between two turns. */
const TURN_MS = 40;
/** A contest in which either side's spread is above this is run again, and the steadier one kept. */
const NOISY_SPREAD = 0.2;
/** The .tflite files hold the same networks, but with their weights rounded differently. */
const LITERT_TOLERANCE = 0.05;
const LEAST_ROUNDS = 3;
/** Single starts differ by 20%; the median of this many differs by about 5%. */
const START_ROUNDS = 31;
/** How many fresh engines a measure takes, if more than one. */
const FRESH_ROUNDS: Partial<Record<Measure, number>> = {
  start: START_ROUNDS,
  'first run': LEAST_ROUNDS,
  'first three': 7,
  'first result': 7,
};
/** A run this long is its own warm-up, and one more of it is enough. */
const SLOW_RUN_MS = 2000;
/** An ONNX model can take ten seconds to its first answer, so no round begins after this long. */
const ONNX_FRESH_MS = 3000;
/** Runs after which caches are filled and a heap has reached its size. */
const SETTLING_RUNS = 3;
const SOAK_RUNS = 1000;
/** Lets closed workers go, and with them the compiled code that a new one could borrow. */
const CLOSING_MS = 50;
/** Chromium ends a thread that waits inside WebAssembly only after two seconds, and its code lives as long. */
const CLOSING_THREADS_MS = 2300;
const MB = 2 ** 20;

export interface BenchOptions {
  /** How long the turns of one contest go on. */
  contestMs: number;
  /** The seconds that an engine has for one run. */
  patience: number;
  signal?: AbortSignal;
  /** Whether an error ends the whole run, rather than being an engine's result. */
  isFatal?: (error: unknown) => boolean;
  /** Takes a timed turn, and may wait with it or take it again. */
  takeTurn?: (turn: () => Promise<number>) => Promise<number>;
}

export class Bench {
  readonly sessions: Sessions;
  private readonly onnxAnswers: OnnxAnswers;
  private readonly decoders: DecoderRace;
  private reference?: { task: Task; found: Promise<Reference | undefined> };

  constructor(readonly options: BenchOptions) {
    this.sessions = new Sessions(options.patience, options.signal);
    this.onnxAnswers = new OnnxAnswers(this.sessions);
    this.decoders = new DecoderRace(this.sessions, this.onnxAnswers);
  }

  /** @param onKnown gets the result so far, each time that an engine has answered or failed. */
  async measure(contest: Contest, onKnown?: (soFar: Result) => void): Promise<Result> {
    const { group, measure } = contest.case;
    const both = this.seriesOf([contest.ours, contest.theirs], (all) =>
      onKnown?.(resultOf(contest, all)),
    );
    if (measure === 'time' && group === 'decoder') await this.decoders.measure(contest, both);
    else if (measure === 'time') {
      await this.takeTurns(both);
      if (group === 'onnx') await this.checkOnnx(both);
      else for (const series of both) await this.check(series);
    } else if (measure === 'heap growth') await this.soak(both);
    else await this.sampleFresh(both, measure);
    this.options.signal?.throwIfAborted();
    return resultOf(contest, both);
  }

  /**
   * Times the sides in turns. Their outputs are left for the caller to judge.
   * @param onKnown gets the timings so far, each time that an engine has answered or failed.
   */
  async race(sides: Side[], onKnown: (soFar: Timing[]) => void): Promise<Timing[]> {
    const all = this.seriesOf(sides, (each) => onKnown(each.map(timingOf)));
    await this.takeTurns(all);
    this.options.signal?.throwIfAborted();
    return all.map(timingOf);
  }

  private seriesOf(sides: Side[], onKnown: (all: Series[]) => void): Series[] {
    const { signal, isFatal } = this.options;
    function tell(error?: unknown): void {
      // After a Cancel every engine fails, which is no news.
      signal?.throwIfAborted();
      if (isFatal?.(error)) throw error;
      onKnown(all);
    }
    const all: Series[] = sides.map((side) => new Series(side, tell));
    return all;
  }

  private async takeTurns(sides: Series[]): Promise<void> {
    let leastRounds = LEAST_ROUNDS;
    for (const series of sides) {
      await series.attempt(async () => {
        series.contestant = await this.sessions.load(series.side);
        series.figure.engine = series.contestant.description;
        const begun = performance.now();
        series.outputs = await series.contestant.outputs();
        const firstMs = performance.now() - begun;
        if (firstMs > SLOW_RUN_MS) leastRounds = 1;
        if (firstMs <= SLOW_RUN_MS)
          series.roughMs = await series.contestant.turn(this.warmUpMs(series));
        // The time of several calls, or of a whole run, says nothing of a replay or a block.
        else if (!series.side.task.compiled && !series.side.task.watched) series.roughMs = firstMs;
      });
    }
    const first = await this.alternate(sides, leastRounds);
    if (
      first.noise > NOISY_SPREAD &&
      (await this.alternate(sides, leastRounds)).noise > first.noise
    ) {
      sides.forEach((series, i) => (series.samples = first.samples[i]));
    }
    for (const series of sides) {
      await series.attempt(async () => {
        series.figure.notReplayed = await series.contestant!.whyNotReplayed();
      });
      await series.contestant?.release();
    }
  }

  /**
   * The browser optimises hot code in the background, and meanwhile an engine whose threads wait
   * for each other can be ten times slower. That lasts longest for a whole network on a new engine.
   */
  private warmUpMs({ side, contestant }: Series): number {
    const share = workloadOf(side.task).kind === 'op' ? 1 / 4 : 1;
    const isThreaded = side.threads > 1 && side.engine !== 'cpu';
    const coldFactor = isThreaded ? 5 : 2;
    return this.options.contestMs * share * (contestant!.isCold ? coldFactor : 1);
  }

  /** Gives each side new samples. */
  private async alternate(sides: Series[], leastRounds: number) {
    for (const series of sides) series.samples = [];
    const { contestMs, takeTurn = (turn) => turn() } = this.options;
    const end = performance.now() + contestMs;
    const goesOn = () => sides.some(({ figure }) => !figure.failure) && performance.now() < end;
    for (let round = 0; round < leastRounds || goesOn(); round++) {
      for (const series of sides) {
        await series.attempt(() => takeTurn(() => series.contestant!.turn(TURN_MS)));
      }
    }
    const samples = sides.map((series) => series.samples);
    return {
      samples,
      noise: Math.max(...samples.map((times) => (times.length ? spread(times) : 0))),
    };
  }

  private async check({ side: { task, engine }, figure, outputs }: Series): Promise<void> {
    if (!outputs) return;
    const known = this.reference?.task;
    if (known?.workload !== task.workload || known.factor !== task.factor) {
      this.reference = { task, found: referenceFor(this.sessions, task) };
    }
    const expected = await this.reference!.found;
    if (!expected) return;
    figure.reference = expected.name;
    figure.difference = largestDifference(expected.outputs, outputs, engine === 'litert');
    const tolerance = engine === 'litert' ? LITERT_TOLERANCE : workloadOf(task).tolerance;
    const isAlike = figure.difference.relative <= tolerance;
    figure.unproven = isAlike ? whyUnproven(outputs) : undefined;
    if (!figure.unproven) figure.matched = isAlike;
  }

  private async checkOnnx([ours, { side, outputs }]: Series[]): Promise<void> {
    const theirs = side.engine === 'ort' ? outputs : undefined;
    await ours.attempt(async () => {
      Object.assign(ours.figure, await this.onnxAnswers.judge(ours.side, ours.outputs!, theirs));
    });
  }

  /** Gives each sample an engine that has never run, with no other engine alive. */
  private async sampleFresh(both: Series[], measure: Measure): Promise<void> {
    const rounds = FRESH_ROUNDS[measure] ?? 1;
    const isOnnx = workloadOf(both[0].side.task).kind === 'onnx';
    const hasTime = () => !isOnnx || sum(both.flatMap(({ samples }) => samples)) < ONNX_FRESH_MS;
    const timesCompiling = measure === 'first result' || measure === 'start';
    for (let round = 0; round < rounds && hasTime(); round++) {
      for (const series of both) {
        await series.attempt(async () => {
          this.sessions.closeAll();
          await pause(timesCompiling && series.side.threads > 1 ? CLOSING_THREADS_MS : CLOSING_MS);
          if (measure === 'first result') {
            const { engine, task, threads } = series.side;
            return this.sessions.spawn().call((api) => api.firstResult(engine, task, threads));
          }
          const { startMs, description } = await this.sessions.start({
            ...series.side,
            timesStart: measure === 'start',
          });
          series.figure.engine = description;
          if (measure === 'start') return startMs;
          const contestant = await this.sessions.load(series.side);
          if (measure === 'first run') return contestant.total(1);
          if (measure === 'first three') return contestant.total(3);
          // A decoder's run is a thousand calls.
          const isDecoder = workloadOf(series.side.task).kind === 'decoder';
          const heap = await contestant.heapAfter(isDecoder ? 1 : SETTLING_RUNS);
          return (measure === 'heap' ? heap.bytes : heap.peakBytesInUse!) / MB;
        });
      }
    }
  }

  /** The heap of lanes after a thousand runs, against its heap after the first few. */
  private async soak([late, early]: Series[]): Promise<void> {
    this.sessions.closeAll();
    await late.attempt(() =>
      this.sessions.using(late.side, async (contestant) => {
        const before = await contestant.heapAfter(SETTLING_RUNS);
        const after = await contestant.heapAfter(SOAK_RUNS);
        if (after.bytesInUse! > before.bytesInUse!) {
          throw new Error(`it leaked ${after.bytesInUse! - before.bytesInUse!} bytes`);
        }
        early.samples.push(before.bytes / MB);
        return after.bytes / MB;
      }),
    );
    early.figure.failure = late.figure.failure;
  }
}
