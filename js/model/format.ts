/** What a format provides, and how its bytes become a model that can run. */
import type { Op } from './call';
import { refuseImpostor } from './errors';
import type { Evaluator } from './known';
import type { ModelFile, Operator, Subgraph, Tensor } from './types';

const MAX_FILE_BYTES = 2 ** 31 - 1;

export function checkFileSize(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new Error('it is above the limit of 2 GiB');
}

/** The limit on what subgraphs may run in one call of a model. It ends a loop that would not end by itself. */
export interface Nesting {
  readonly maxOps: number;
  /** A call of a subgraph counts as at least so many. */
  readonly leastPerCall: number;
}

/** The reader has met a tensor that lies in another file. */
export class NeedsParts extends Error {}

/** A format is a reader and a table of ops. */
export interface Format<Attributes> {
  /** With its dot, for messages. */
  readonly extension: string;
  /** Whether the bytes begin as this format does. If not, they may be an HTML page or the like. */
  recognizes(bytes: Uint8Array): boolean;
  /** Fetches the other files, after `read` has thrown `NeedsParts`. Gives the number of their bytes. */
  fetchParts?(bytes: Uint8Array): Promise<number>;
  /** Checks the file, and throws the errors of errors.ts. The result may keep views of `bytes`. */
  read(bytes: Uint8Array): ModelFile<Attributes>;
  /** The function that runs an operator. If there is none, words that name what is not supported. */
  opFor(operator: Operator<Attributes>): Op<Attributes> | string;
  /** What may work an operator out in JavaScript, before its op is asked. */
  evaluatorFor?(operator: Operator<Attributes>): Evaluator<Attributes> | undefined;
  /** The inputs whose values choose a branch. If they are small, each value gets a plan of its own. */
  switchesOf?(this: void, subgraph: Subgraph<Attributes>): ReadonlySet<Tensor>;
  /**
   * All that its op looks at but for its name, its operands' values and their tensors' types and shapes,
   * as data for JSON. With it, layers that are alike share plans. Tensors must not be quantised or state.
   */
  settingsOf?(this: void, operator: Operator<Attributes>): unknown;
  /** False if the lengths that the reader gives to dynamic axes are not the file's, and may not suit it. */
  readonly hasDefaultShapes?: boolean;
  readonly nesting?: Nesting;
  /** A model keeps more plans than the usual number, while they take no more memory than this. */
  readonly planBytes?: number;
  /**
   * Whether bytes that are given must stay as they are until the model has loaded, which spares a copy.
   * Its files must say `onlyConstantsViewFile`.
   */
  readonly borrowsBytes?: boolean;
  /** May change an address before it is fetched. */
  adjustUrl?(url: URL): void;
}

/** A file of which everything is supported. */
export interface Model extends ModelFile {
  /** The function for each of its operators. */
  readonly ops: ReadonlyMap<Operator, Op>;
  readonly evaluators: ReadonlyMap<Operator, Evaluator>;
  readonly format: Pick<
    Format<unknown>,
    'switchesOf' | 'settingsOf' | 'hasDefaultShapes' | 'nesting' | 'planBytes'
  >;
}

/** The tensors that the model can touch. A file may hold others, of any kind. */
export const tensorsOf = ({ subgraphs, state }: ModelFile): (Tensor | null)[] => [
  ...subgraphs
    .flatMap((subgraph) => [subgraph, ...subgraph.operators])
    .flatMap(({ inputs, outputs }) => [...inputs, ...outputs]),
  ...[...state].flat(),
];

/** Reads a file and finds its ops. One error names all that it needs and this package lacks. */
export function openModel<Attributes>(format: Format<Attributes>, bytes: Uint8Array): Model {
  if (bytes.length === 0) throw new Error('it is empty');
  checkFileSize(bytes.length);
  if (!format.recognizes(bytes)) refuseImpostor(bytes, format.extension);
  const file = format.read(bytes);
  const ops = new Map<Operator, Op>();
  const evaluators = new Map<Operator, Evaluator>();
  const missing = new Set<string>();
  for (const operator of file.subgraphs.flatMap(({ operators }) => operators)) {
    const op = format.opFor(operator);
    if (typeof op === 'string') missing.add(op);
    // An op is called only with its own operator, so the type of the attributes can be forgotten.
    else ops.set(operator, op as Op);
    const evaluator = format.evaluatorFor?.(operator);
    if (evaluator) evaluators.set(operator, evaluator as Evaluator);
  }
  for (const tensor of tensorsOf(file)) if (tensor?.obstacle) missing.add(tensor.obstacle);
  for (const obstacle of file.obstacles) missing.add(obstacle);
  if (missing.size > 0)
    throw new Error(`it needs what is not supported: ${[...missing].join(', ')}`);
  // The format's own object may hold on to what it has read.
  const { switchesOf, settingsOf, hasDefaultShapes, nesting, planBytes } =
    format as Format<unknown>;
  return {
    ...file,
    ops,
    evaluators,
    format: { switchesOf, settingsOf, hasDefaultShapes, nesting, planBytes },
  };
}
