// Feeds a decoder as transformers.js does.
import * as lanes from 'onnxruntime-lanes';
import { ort } from '../agreement.js';
import { fixedDraws } from '../draws.js';
import { onnxFile } from '../files.js';
import { withSession } from '../sessions.js';

/** Stands in a row of tokens for a position that the mask hides. */
export const PAD = -1;

/** Seeded tokens, all below 100. */
export const promptOf = (length, seed = length) => fixedDraws(seed).integers(length, 0, 99);

/** The state after a call. It never changes, so a decoding can go on from it many times. */
export class Step {
  /** @param runtime The module of `session`: ours or ONNX Runtime. */
  constructor(runtime, session, { rows = null, outputs = null } = {}) {
    Object.assign(this, { runtime, session, rows, outputs });
  }

  /** The feeds that add a list of tokens to each row of the batch. */
  feedsFor(added) {
    const { Tensor } = this.runtime;
    const longs = (lists) =>
      new Tensor('int64', BigInt64Array.from(lists.flat(), BigInt), [
        lists.length,
        lists[0].length,
      ]);
    const mask = this.#rowsWith(added).map((row) => row.map((token) => Number(token !== PAD)));
    const positionsIn = (row, count = 0) => row.map((isReal) => (isReal ? count++ : 1));
    const known = {
      input_ids: longs(added.map((row) => row.map((token) => Math.max(token, 0)))),
      attention_mask: longs(mask),
      position_ids: longs(mask.map((row) => positionsIn(row).slice(-added[0].length))),
    };
    const pastOf = ({ name, shape: [, heads, , size] }) =>
      this.outputs?.[name.replace('past_key_values', 'present')] ??
      new Tensor('float32', [], [added.length, heads, 0, size]);
    const inputs = this.session.inputMetadata;
    return Object.fromEntries(
      inputs.map((input) => [input.name, known[input.name] ?? pastOf(input)]),
    );
  }

  /** The step after these tokens: a list for each row of the batch. */
  async add(added) {
    const outputs = await this.session.run(this.feedsFor(added));
    return new Step(this.runtime, this.session, { rows: this.#rowsWith(added), outputs });
  }

  /** For each row, the logits of the last token that this call added and that is not padding. */
  get logits() {
    const { data, dims } = this.outputs.logits;
    const [, length, size] = dims;
    return this.rows.map((row, i) => {
      const start = size * (i * length + row.slice(-length).findLastIndex((x) => x !== PAD));
      return data.slice(start, start + size);
    });
  }

  /** What greedy decoding adds next. */
  get best() {
    return this.logits.map((row) => [row.indexOf(Math.max(...row))]);
  }

  /** This step and `count` more. @param guide Steps whose best tokens are taken in place of its own. */
  async decode(count, guide) {
    const steps = [this];
    for (let i = 0; i < count; i++) steps.push(await steps[i].add((guide ?? steps)[i].best));
    return steps;
  }

  #rowsWith(added) {
    return added.map((tokens, i) => [...(this.rows?.[i] ?? []), ...tokens]);
  }
}

/** What `program` makes of the step before the first token. Once all outputs are disposed of, nothing may be left. */
export const onLanes = (graph, program) =>
  withSession(graph, async (run, { inputMetadata }) => {
    const made = [];
    const noted = (outputs) => (made.push(...Object.values(outputs)), outputs);
    const session = { inputMetadata, run: (feeds) => run(feeds).then(noted) };
    const result = await program(new Step(lanes, session));
    for (const output of made) output.dispose();
    return result;
  });

/** The same on ONNX Runtime. */
export async function onOrt(graph, program) {
  const session = await ort.InferenceSession.create(onnxFile(graph), { logSeverityLevel: 4 });
  return program(new Step(ort, session)).finally(() => session.release());
}
