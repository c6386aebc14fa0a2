/** Which convolutions take Winograd's way, and with what patches: see cc/kernels/conv/winograd.h. */
import type { Window, WindowAxis } from '#native';

// Below these, the transforms measured as dear as the multiplications that they save.
const MIN_OUTPUTS = 6;
const MIN_CHANNELS = { 4: 24, 6: 16 };
/** The error of the larger patch grows with the channels. Here it is half of the 1e-5 allowed. */
const MAX_CHANNELS = { 4: Infinity, 6: 1024 };
/** The filter is packed as a whole, which counts as scratch until it is kept. */
const MAX_FILTER_BYTES = 40 * 2 ** 20;
/** Fetching a filter from memory takes as long as multiplying so many patches by it. */
const PATCHES_PER_FETCH = 10;
/** The larger patch rounds more and has a larger filter, so it must save this share of the work. */
const MIN_SAVING = 0.15;

/** Whether it is two-dimensional. */
export const isFlat = ({ depth }: Window): boolean =>
  depth.input === 1 && depth.output === 1 && depth.taps === 1 && depth.padBefore === 0;

/** The side of a patch of inputs, or null for a direct convolution. */
export function winogradSide(window: Window): 4 | 6 | null {
  const { batch, inChannels, outChannels, height, width } = window;
  const { taps } = width;
  const suits = (axis: WindowAxis): boolean =>
    axis.taps === taps && axis.stride === 1 && axis.dilation === 1 && axis.output >= MIN_OUTPUTS;
  if ((taps !== 3 && taps !== 5) || !isFlat(window) || !suits(height) || !suits(width)) return null;

  const allows = (side: 4 | 6): boolean =>
    side > taps &&
    Math.min(inChannels, outChannels) >= MIN_CHANNELS[side] &&
    inChannels <= MAX_CHANNELS[side] &&
    4 * side * side * inChannels * outChannels <= MAX_FILTER_BYTES;
  const workWith = (side: number): number => {
    const outputs = side - taps + 1;
    const patches = batch * Math.ceil(height.output / outputs) * Math.ceil(width.output / outputs);
    return side * side * (patches + PATCHES_PER_FETCH);
  };
  const smaller = allows(4) ? 4 : null;
  // A direct convolution is the case of one output.
  return allows(6) && workWith(6) <= (1 - MIN_SAVING) * workWith(smaller ?? taps) ? 6 : smaller;
}
