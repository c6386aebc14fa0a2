/**
 * Lays out a plan's buffers by their lifetimes. A result gets a block of its own, an output goes
 * over a dead input where its kernel allows, and all else shares one arena.
 */
import type { Command, Heir, Routine } from '../graph/operations';
import { Storage } from '../graph/types';
import { fillsStorage } from '../graph/value';
import { packIntoArena } from './arena';
import type { Place, Use, Uses } from './uses';

export interface Layout {
  /** The blocks that are needed while the plan runs: the arena. */
  readonly arenas: Storage[];
  /** The places of the storages that outlive it. */
  readonly results: Place[];
  /** Of each command that has any. */
  readonly scratch: (Place | undefined)[];
}

export interface LayoutRules {
  /** Whether an input that nobody needs after this plan may be overwritten. */
  readonly takesInputs: boolean;
  /** Gives every buffer a block of its own, whose ends the sanitizer watches. */
  readonly keepsApart: boolean;
}

const outlivesPlan = ({ storage, reads }: Use): boolean => storage.references > reads;

function createPlace(bytes: number, use: number, donor: Storage | null = null): Place {
  return {
    bytes,
    firstUse: use,
    lastUse: use,
    donor,
    grows: false,
    base: null,
    result: null,
    home: donor,
    offset: 0,
  };
}

/**
 * Of a kept plan's results that write all of their elements, those that go over an input. A smaller one
 * saves less than it costs each replay to find out whether the input is dead.
 */
const MIN_HEIR_BYTES = 256 * 1024;

const APPENDED: Heir = { input: 1, grows: true };
const UPDATED: Heir = { input: 0, grows: false };

function heirOf({ kernel, attributes }: Command, output: number): Heir | undefined {
  if (kernel === 'replay') return (attributes as Routine).heirs[output];
  return kernel === 'append' ? APPENDED : kernel === 'scatter' ? UPDATED : undefined;
}

/** Whether command `index` is the last to need an input, and reads it only whole and where it may overwrite it. */
function mayOverwrite(
  { inputs, overwritable }: Command,
  index: number,
  use: Use,
  heir: Heir | undefined,
): boolean {
  if (outlivesPlan(use) || use.last !== index) return false;
  for (let i = 0; i < inputs.length; i++) {
    if (inputs[i].storage !== use.storage) continue;
    const isAllowed = heir ? i === heir.input : i < 31 && ((overwritable >> i) & 1) === 1;
    if (!isAllowed || !fillsStorage(inputs[i])) return false;
  }
  return true;
}

/** The place of an input that `output` can go over, or else a new one. */
function placeFor(
  command: Command,
  index: number,
  output: Use,
  heir: Heir | undefined,
  uses: Uses,
  takesInputs: boolean,
): Place {
  const { bytes } = output.storage;
  const place = createPlace(bytes, index);
  if (heir?.grows) {
    place.grows = outlivesPlan(output);
    const base = command.inputs[heir.input];
    if (place.grows && base && fillsStorage(base)) place.base = base.storage;
  } else if (heir || command.overwritable !== 0) {
    for (const { storage } of heir ? [command.inputs[heir.input]] : command.inputs) {
      const use = uses.of(storage);
      if (storage.bytes !== bytes || !mayOverwrite(command, index, use, heir)) continue;
      if (use.place !== null) return use.place;
      if (takesInputs && storage.lender === null)
        return (use.place = createPlace(bytes, index, storage));
      if (heir || bytes >= MIN_HEIR_BYTES) place.base = storage;
    }
  }
  return place;
}

/**
 * Gives a place to each storage that the commands fill. It outlives the plan if it has references
 * besides the plan's own reads.
 */
export function layOut(
  commands: readonly Command[],
  uses: Uses,
  scratchBytesOf: ((command: number) => number) | null,
  { takesInputs, keepsApart }: LayoutRules,
): Layout {
  const places: Place[] = [];
  const results: Place[] = [];
  const scratch: Layout['scratch'] = [];
  for (let index = 0; index < commands.length; index++) {
    const command = commands[index];
    for (let output = 0; output < command.outputs.length; output++) {
      const { storage } = command.outputs[output];
      const use = uses.of(storage);
      // Several commands may each fill a part of it.
      if (use.place !== null) continue;
      const place = placeFor(command, index, use, heirOf(command, output), uses, takesInputs);
      if (place.firstUse === index && place.donor === null) places.push(place);
      place.lastUse = use.last;
      use.place = place;
      if (storage.bytes === 0) place.home = storage;
      if (!outlivesPlan(use)) continue;
      place.home = place.result = storage;
      results.push(place);
    }
    const bytes = scratchBytesOf?.(index) ?? 0;
    if (bytes > 0) places.push((scratch[index] = createPlace(bytes, index)));
  }
  const inArena = places.filter(({ home }) => home === null);
  if (keepsApart || inArena.length === 0) {
    return {
      arenas: inArena.map((place) => (place.home = new Storage(place.bytes))),
      results,
      scratch,
    };
  }
  const arena = new Storage(packIntoArena(inArena));
  for (const place of inArena) place.home = arena;
  return { arenas: [arena], results, scratch };
}
