function quantile(values: number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * fraction;
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below + (above - below) * (position % 1);
}

export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

export const median = (values: number[]): number => quantile(values, 0.5);

/** Half the range of the middle half, as a fraction of the median. */
export const spread = (values: number[]): number =>
  (quantile(values, 0.75) - quantile(values, 0.25)) / 2 / median(values);

export const geometricMean = (values: number[]): number =>
  Math.exp(sum(values.map(Math.log)) / values.length);

/**
 * The median of theirs / ours over turns that were next to each other in time, the turns having
 * gone ours[0], theirs[0], ours[1]... A machine's speed drifts, but little from turn to turn.
 */
export const adjacentRatio = (ours: number[], theirs: number[]): number =>
  median(theirs.flatMap((value, i) => ours.slice(i, i + 2).map((own) => value / own)));
