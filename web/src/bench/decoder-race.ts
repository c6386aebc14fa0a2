// Measures a decoder. Its runs are counted and not repeated, since each must have a new length.
import { pause } from '../shared/pause.ts';
import type { Contest } from './cases.ts';
import type { OnnxAnswers } from './onnx-answers.ts';
import type { Series } from './series.ts';
import { SPIN_MS, type Sessions } from './sessions.ts';
import { workloadOf } from './workloads/index.ts';
import type { DecoderWorkload } from './workloads/workload.ts';

/** Long enough that the readers on all threads overlap for nearly all of it. */
const READING_TURN_MS = 100;

export class DecoderRace {
  /** A case runs once on lanes, whatever the number of its peers. */
  private latest?: { key: string; ours: Series };

  constructor(
    private readonly sessions: Sessions,
    private readonly answers: OnnxAnswers,
  ) {}

  async measure({ case: { id, task } }: Contest, [ours, theirs]: Series[]): Promise<void> {
    const workload = workloadOf(task) as DecoderWorkload;
    const key = [id, ours.side.threads].join();
    if (this.latest?.key === key) {
      ours.samples = this.latest.ours.samples;
      Object.assign(ours.figure, this.latest.ours.figure);
      return this.takeTurns(workload, [theirs]);
    }
    this.latest = { key, ours };
    await this.takeTurns(workload, [ours, theirs]);
    await ours.attempt(async () => {
      const known = theirs.side.engine === 'ort' ? theirs.outputs : undefined;
      Object.assign(ours.figure, await this.answers.judge(ours.side, ours.outputs!, known));
    });
  }

  private async takeTurns({ turns, runsInTurn }: DecoderWorkload, sides: Series[]): Promise<void> {
    for (const series of sides) {
      await series.attempt(async () => {
        series.contestant = await this.sessions.load(series.side);
        series.figure.engine = series.contestant.description;
      });
    }
    for (let turn = 0; turn < turns; turn++) {
      for (const series of sides) {
        await series.attempt(async () =>
          series.side.engine === 'reading'
            ? series.contestant!.turn(READING_TURN_MS)
            : (await series.contestant!.total(runsInTurn)) / runsInTurn,
        );
        if (series.side.threads > 1) await pause(SPIN_MS[series.side.engine] ?? 0);
      }
    }
    for (const series of sides) {
      await series.attempt(async () => void (series.outputs = await series.contestant!.outputs()));
      await series.contestant?.release();
    }
  }
}
