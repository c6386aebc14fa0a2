/** Which convolutions take Winograd's way along one axis: see cc/kernels/conv/long_filter.h. */
import type { Window, WindowAxis } from '#native';
import { isFlat } from './winograd';

export const POINTS = 7;
const GROUP = 4;
const TILE_ROWS = 5;

/** The error grows with the depth of the sums at a point. Here it is half of the 1e-5 allowed. */
const MAX_DEPTH = 2048;
/** The filter is packed as a whole, which counts as scratch until it is kept. */
const MAX_WEIGHTS = 2 ** 20;
/** It rounds more, so it must save this share of the time. */
const MIN_SAVING = 0.15;

// In multiply-adds of vectors, fitted to timings: for each vector of sums in a tile, for each
// vector of outputs, for each pixel of transformed inputs and for each vector of its channels.
const SUM_COST = 6;
const OUTPUT_COST = 8;
const PIXEL_COST = 50;
const INPUT_COST = 30;
/** Transforming a filter, as training does at each step, takes as long as so many uses of it. */
const PLACES_PER_FILTER = 20;

export interface LongFilterForm {
  /** Whether the axis is the height. */
  readonly isDown: boolean;
  /** Of the packed matrix at each point, as `Form` in long_filter.cc has it. */
  readonly depth: number;
}

/** Null for a direct convolution. */
export function longFilterForm(window: Window): LongFilterForm | null {
  const { batch, inChannels, outChannels, height, width } = window;
  const suits = ({ dilation, stride, taps }: WindowAxis): boolean =>
    dilation === 1 && stride <= taps;
  if (!isFlat(window) || !suits(height) || !suits(width) || outChannels <= 2) return null;

  const vectors = Math.ceil(outChannels / 4);
  const direct = (height.taps * width.taps * inChannels + SUM_COST) * vectors;
  let least = (1 - MIN_SAVING) * direct * height.output * width.output;
  let best: LongFilterForm | null = null;
  for (const isDown of [false, true]) {
    const along = isDown ? height : width;
    const across = isDown ? width : height;
    const groups = Math.ceil(along.taps / (GROUP * along.stride));
    const depth = groups * along.stride * across.taps * inChannels;
    const lines = Math.ceil(along.output / GROUP);
    const places = TILE_ROWS * Math.ceil((lines * across.output) / TILE_ROWS);
    const inputLines = (across.output - 1) * across.stride + across.taps;
    const cost =
      (places + PLACES_PER_FILTER / batch) *
        (POINTS * (depth + SUM_COST) + GROUP * OUTPUT_COST) *
        vectors +
      (lines + groups - 1) *
        along.stride *
        inputLines *
        (PIXEL_COST + INPUT_COST * Math.ceil(inChannels / 4));
    if (!(cost < least) || depth > MAX_DEPTH || depth * outChannels > MAX_WEIGHTS) continue;
    least = cost;
    best = { isDown, depth };
  }
  return best;
}
