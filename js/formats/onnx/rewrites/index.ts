/** What is done to a model's graphs once, when it is read, since it does not depend on shapes. */
import type { Subgraph } from '../types';
import { withEarlyShapes } from './early-shapes';
import { withFormulas } from './formulas';
import { withKeptAxes } from './kept-axes';
import { withKnownLengths } from './known-lengths';
import { withPhasesAtZeros } from './phases';
import { withQuantizedWeights } from './quantized';
import { withSharedShapes } from './shared-shapes';
import { withTiedTables } from './tied-tables';
import { withoutUnread } from './unread';

/** In the order in which they run. Each keeps the meaning and the order of inputs and outputs. */
const REWRITES: readonly ((subgraph: Subgraph) => Subgraph)[] = [
  withQuantizedWeights,
  withTiedTables,
  withPhasesAtZeros,
  withFormulas,
  withSharedShapes,
  withKeptAxes,
  withoutUnread,
  withKnownLengths,
  withEarlyShapes,
];

export const rewritten = (subgraph: Subgraph): Subgraph =>
  REWRITES.reduce((latest, rewrite) => rewrite(latest), subgraph);
