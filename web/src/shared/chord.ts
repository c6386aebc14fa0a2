/** What basic-pitch takes: about two seconds of sound at this rate. */
export const SAMPLE_RATE = 22050;
export const WINDOW_SAMPLES = 43844;

export const frequencyOf = (midiNote: number): number => 440 * 2 ** ((midiNote - 69) / 12);

/** A major: sines at A4, C#5 and E5. */
export function chord(length = WINDOW_SAMPLES): Float32Array<ArrayBuffer> {
  const steps = [69, 73, 76].map((note) => (2 * Math.PI * frequencyOf(note)) / SAMPLE_RATE);
  return Float32Array.from({ length }, (_, i) =>
    steps.reduce((sum, step) => sum + 0.25 * Math.sin(step * i), 0),
  );
}
