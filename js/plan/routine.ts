/** A plan that is kept: its commands are written once, with all addresses but its operands'. */
import { totalCycles } from '../graph/cost';
import type { Routine } from '../graph/operations';
import type { Node, Storage } from '../graph/types';
import type { Keeper } from './command';
import { UNPLACED } from './encode';
import type { Planner } from './planner';

export interface KeptRoutine {
  readonly routine: Routine;
  /** What stands for each operand in `nodes`. */
  readonly inputs: readonly Storage[];
  readonly outputs: readonly Storage[];
  /** Its intermediate results lie in an arena, which it needs only while it runs. */
  readonly arenaBytes: number;
  /** The words that point into the arena, which they take to be at address 0. */
  readonly arenaWords: Int32Array;
  /** In the place of an arena, in the sanitized build. Allocated, with one reference each. */
  readonly blocks: readonly Storage[];
}

/**
 * The routine for an arena at `arenaAddress`.
 * @param addresses Of the inputs that stay where they are, by index. It no longer has those as operands.
 */
export function placedRoutine(
  { routine, inputs, arenaWords }: KeptRoutine,
  arenaAddress: number,
  addresses: readonly (number | undefined)[],
): Routine {
  const words = routine.words.slice();
  for (const word of arenaWords) words[word] += arenaAddress;
  if (addresses.length === 0) return { ...routine, words };
  let count = 0;
  const indices = inputs.map((_, index) => (addresses[index] === undefined ? count++ : -1));
  const relocations: number[] = [];
  for (let i = 0; i < routine.relocations.length; i += 2) {
    const [word, operand] = [routine.relocations[i], routine.relocations[i + 1]];
    const address = operand < 0 ? undefined : addresses[operand];
    if (address === undefined) relocations.push(word, operand < 0 ? operand : indices[operand]);
    else words[word] += address - UNPLACED;
  }
  const heirs = routine.heirs.map((heir) => {
    const input = indices[heir?.input ?? -1] ?? -1;
    return heir && (heir.grows || input >= 0) ? { input, grows: heir.grows } : undefined;
  });
  return { ...routine, words, relocations: new Int32Array(relocations), heirs };
}

/** Gives null if its intermediate results take more than `maxBytes`, or it does not fit. */
export function keepRoutine(
  planner: Planner,
  nodes: readonly Node[],
  keeper: Keeper,
  maxBytes: number,
): KeptRoutine | null {
  const plan = planner.plan(nodes, keeper, false);
  if (plan === null) return null;
  const { arenas, starts, firstWord, commands } = plan;
  const [arena, blocks] = planner.keepsApart ? [undefined, arenas] : [arenas[0], []];
  // They are there for the sanitizer, and would make the figures of memory unlike those that ship.
  for (const block of blocks) block.isHidden = true;
  try {
    if (arenas.some(({ bytes }) => bytes > maxBytes) || !planner.allocateAll(blocks)) return null;
    const outputs = plan.results.map(({ result }) => result as Storage);
    const indices = new Map(outputs.map((output, index) => [output, ~index]));
    const inputs: Storage[] = [];
    const relocations: number[] = [];
    const arenaWords: number[] = [];
    planner.link(plan, (home, word) => {
      if (home === arena) arenaWords.push(word);
      if (home === arena || home.address !== 0 || home.bytes === 0) return home.address;
      let index = indices.get(home);
      if (index === undefined) indices.set(home, (index = inputs.push(home) - 1));
      relocations.push(word, index);
      return UNPLACED;
    });
    const heirs = plan.results.map(({ base, grows }) => {
      const input = Math.max((base && indices.get(base)) ?? -1, -1);
      return grows || input >= 0 ? { input, grows } : undefined;
    });
    const routine = {
      words: planner.heap.words.slice(firstWord, firstWord + starts[commands.length]),
      starts,
      commands,
      relocations: new Int32Array(relocations),
      heirs,
      cycles: totalCycles(nodes),
    };
    return {
      routine,
      inputs,
      outputs,
      arenaBytes: arena?.bytes ?? 0,
      arenaWords: new Int32Array(arenaWords),
      blocks,
    };
  } finally {
    planner.close(plan);
  }
}
