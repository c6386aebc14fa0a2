import type { Group, Measure, Peer } from './cases.ts';
import type { Difference } from './reference.ts';

/** What one side of a contest came to. Either `failure` or `value` is set. */
export interface Figure {
  /** Why the engine could not run the case. */
  failure?: string;
  /** The median, in the result's unit. */
  value?: number;
  /** The value is from the warm-up: the turns are yet to come. */
  isRough?: boolean;
  /** Half the interquartile range, as a fraction of the value. */
  spread?: number;
  gflops?: number;
  /** The engine's build and threads. */
  engine?: string;
  /** Why compiled work ran as it is written. */
  notReplayed?: string;
  /** From the outputs of `reference`. */
  difference?: Difference;
  reference?: string;
  /** Whether its output was within the tolerance. Unset where there is no output to check. */
  matched?: boolean;
  /** Why its output, though like the reference's, proves nothing. */
  unproven?: string;
}

export interface Result {
  id: string;
  group: Group | 'download';
  /** What the figures are of. Only `time` is the speed of a run. */
  measure: Measure | 'longest block' | 'download';
  peer: Peer;
  threads: number;
  unit: 'ms' | 'MB' | 'KB';
  lanes: Figure;
  other: Figure;
  /** The peer's figure over ours, for the same work: above 1, lanes wins. */
  ratio?: number;
}

export const isMismatch = ({ lanes, other }: Result): boolean =>
  lanes.matched === false || other.matched === false;
