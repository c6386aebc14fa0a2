// Turns Basic Pitch's activations into notes.

export interface Note {
  /** A MIDI note. */
  pitch: number;
  /** In frames; `end` is past the last. */
  start: number;
  end: number;
  /** Its mean activation, from 0 to 1. */
  strength: number;
}

/** The model has one activation for each key of a piano. */
export const KEYS = 88;
const FIRST_KEY = 21;
/** Basic Pitch's own defaults: the least activation of a held note, and about 130 ms of frames. */
const THRESHOLD = 0.3;
const LEAST_FRAMES = 11;
/** A note must reach this at some time, which overtones seldom do. */
const LEAST_PEAK = 0.5;

/** Each long enough run of frames in which a key is active, from the lowest pitch up. */
export function notesIn(activations: Float32Array): Note[] {
  const frames = activations.length / KEYS;
  const notes: Note[] = [];
  for (let key = 0; key < KEYS; key++) {
    let [start, total, peak] = [0, 0, 0];
    for (let end = 0; end <= frames; end++) {
      const activation = end < frames ? activations[end * KEYS + key] : 0;
      if (activation >= THRESHOLD) {
        total += activation;
        peak = Math.max(peak, activation);
        continue;
      }
      if (end - start >= LEAST_FRAMES && peak >= LEAST_PEAK) {
        notes.push({ pitch: FIRST_KEY + key, start, end, strength: total / (end - start) });
      }
      [start, total, peak] = [end + 1, 0, 0];
    }
  }
  return notes;
}
