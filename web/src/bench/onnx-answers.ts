// Judges the outputs of an ONNX file by those that ONNX Runtime gives for the float file.
import { largestDifference } from './reference.ts';
import type { Figure } from './result.ts';
import type { Sessions } from './sessions.ts';
import type { OnnxWorkload, Values } from './workloads/workload.ts';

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

type Judged = Pick<OnnxWorkload, 'name' | 'float' | 'isSound' | 'tolerance'>;

export class OnnxAnswers {
  private readonly known = new Map<string, Values[]>();

  constructor(private readonly sessions: Sessions) {}

  /** @param theirs are ONNX Runtime's outputs, if it has just run, which saves a slow run. */
  async judge(workload: Judged, ours: Values[], theirs?: Values[]): Promise<Figure> {
    const { name, float, isSound, tolerance } = workload;
    if (theirs) this.known.set(name, theirs);
    const comparable = (outputs: Values[]) => (isSound ? outputs.map(spectrum) : outputs);
    const expected = comparable(await this.ofOrt(float ?? name));
    const difference = largestDifference(expected, comparable(ours));
    if (!float) return { reference: 'ort', difference, matched: difference.relative <= tolerance };
    const relative = distance(expected, comparable(ours));
    const usual = distance(expected, comparable(await this.ofOrt(name)));
    return {
      reference: `ort on the float file, from which its own answer lies ${usual.toPrecision(2)}`,
      difference: { ...difference, relative },
      matched: relative <= QUANTISED_LEEWAY * usual,
    };
  }

  private async ofOrt(workload: string): Promise<Values[]> {
    const side = { engine: 'ort', threads: 1, task: { workload } } as const;
    const outputs =
      this.known.get(workload) ?? (await this.sessions.using(side, (loaded) => loaded.outputs()))!;
    this.known.set(workload, outputs);
    return outputs;
  }
}
