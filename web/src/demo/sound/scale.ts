// The pitches that the spectrogram shows, as MIDI notes.
export const LOWEST_NOTE = 33;
export const HIGHEST_NOTE = 101;
export const ROWS_PER_NOTE = 6;

const NAMES = ['C', 'C♯', 'D', 'D♯', 'E', 'F', 'F♯', 'G', 'G♯', 'A', 'A♯', 'B'];

export const noteName = (note: number): string => `${NAMES[note % 12]}${Math.floor(note / 12) - 1}`;
