// Judges the outputs of an ONNX file by those that ONNX Runtime gives for the float file.
import { largestDifference, type Difference } from './reference.ts';
import type { Figure } from './result.ts';
import type { Sessions, Side } from './sessions.ts';
import { workloadOf, type Task } from './workloads/index.ts';
import { partsIn } from './workloads/vocoder.ts';
import type { DecoderWorkload, OnnxWorkload, Values } from './workloads/workload.ts';

/** A quantised answer may lie this many times as far from the float one as ONNX Runtime's does. */
const QUANTISED_LEEWAY = 1.5;
const FRAME = 256;

/** The mean magnitude at each frequency. A small change in pitch moves every sample of a waveform. */
function spectrum(sound: Values): Float32Array {
  const turn = (2 * Math.PI) / FRAME;
  const frames = Math.floor(sound.length / FRAME);
  return new Float32Array(FRAME / 2).map((_, bin) => {
    let total = 0;
    for (let start = 0; start < frames * FRAME; start += FRAME) {
      let [real, imaginary] = [0, 0];
      for (let i = 0; i < FRAME; i++) {
        const sample = sound[start + i] * (1 - Math.cos(turn * i));
        real += sample * Math.cos(turn * i * bin);
        imaginary += sample * Math.sin(turn * i * bin);
      }
      total += Math.hypot(real, imaginary);
    }
    return total / frames;
  });
}

/** The norm of the difference over that of `expected`. */
function distance(expected: Values[], actual: Values[]): number {
  if (expected.some(({ length }, i) => actual[i]?.length !== length)) return Infinity;
  let [apart, whole] = [0, 0];
  expected.forEach((values, i) =>
    values.forEach((value, j) => {
      apart += (value - actual[i][j]) ** 2;
      whole += value ** 2;
    }),
  );
  return Math.sqrt(apart / whole);
}

export class OnnxAnswers {
  private readonly known = new Map<string, Values[]>();

  constructor(private readonly sessions: Sessions) {}

  /**
   * @param ours are the outputs of `side`.
   * @param theirs are ONNX Runtime's outputs, if it has just run, which saves a slow run.
   */
  async judge(side: Side, ours: Values[], theirs?: Values[]): Promise<Figure> {
    const workload = workloadOf(side.task) as OnnxWorkload | DecoderWorkload;
    const { name, float, tolerance } = workload;
    const isSound = 'vocoder' in workload;
    if (theirs) this.known.set(name, theirs);
    if (!float) {
      const difference = isSound
        ? await this.differenceInParts(side, ours)
        : largestDifference(await this.ofOrt({ workload: name }), ours);
      return { reference: 'ort', difference, matched: difference.relative <= tolerance };
    }
    const comparable = (outputs: Values[]) => (isSound ? outputs.map(spectrum) : outputs);
    const expected = comparable(await this.ofOrt({ workload: float }));
    const relative = distance(expected, comparable(ours));
    const usual = distance(expected, comparable(await this.ofOrt({ workload: name })));
    return {
      reference: `ort on the float file, from which its own answer lies ${usual.toPrecision(2)}`,
      difference: { ...largestDifference(expected, comparable(ours)), relative },
      matched: relative <= QUANTISED_LEEWAY * usual,
    };
  }

  /** From the same tensors, each part must give what ONNX Runtime's does. Together they must give the whole. */
  private async differenceInParts(side: Side, [whole]: Values[]): Promise<Difference> {
    const from = (cut: Values[]) => this.outputsOf({ ...side, task: { ...side.task, cut } });
    const theirs = await this.ofOrt({ workload: side.task.workload, cut: [] });
    const [ours, [together]] = [await from(theirs.slice(2)), await from([])];
    return largestDifference([...partsIn(theirs), together], [...partsIn(ours), whole]);
  }

  private async ofOrt(task: Task): Promise<Values[]> {
    const key = `${task.workload}${task.cut ? ', cut' : ''}`;
    const outputs =
      this.known.get(key) ?? (await this.outputsOf({ engine: 'ort', threads: 1, task }));
    this.known.set(key, outputs);
    return outputs;
  }

  private outputsOf(side: Side): Promise<Values[]> {
    return this.sessions.using(side, async (loaded) => (await loaded.outputs())!);
  }
}
