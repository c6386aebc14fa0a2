// Compares what the `generate` of transformers.js, unmodified, makes of an exported decoder on two runtimes.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './run.mjs';

/** @typedef {typeof import('onnxruntime-common')} Runtime */
/** @typedef {any} Untyped The library is installed only in web/. */
/** @typedef {{ dtype: string, subfolder: string, file: string }} Form */
/** @typedef {{ logits: Float32Array[], tokens: number[][] }} Generation For each step, of all rows. */

const NEW_TOKENS = 8;
/** Of the norm of the logits. */
const TOLERANCE = 1e-4;

/** Each float file, and the quantised ones that it judges. @type {Form[][]} */
const FORMS = [
  [
    { dtype: 'fp32', subfolder: '', file: 'model.onnx' },
    { dtype: 'q8', subfolder: '', file: 'model_quantized.onnx' },
    { dtype: 'q4', subfolder: '', file: 'model_q4.onnx' },
  ],
  [
    { dtype: 'fp32', subfolder: 'fused', file: 'fused/model.onnx' },
    { dtype: 'fp32', subfolder: 'fused_q4', file: 'fused_q4/model.onnx' },
  ],
];

/** A copy of the library, which takes its runtime from a global. @param {Runtime} runtime @param {string} name */
export async function transformersOn(runtime, name) {
  const packages = pathToFileURL(join(root, 'web/node_modules/'));
  // Or the library would send ONNX Runtime to a CDN for its binary. lanes ignores a prefix.
  runtime.env.wasm.wasmPaths = `${packages}onnxruntime-web/dist/`;
  Object.assign(globalThis, { [Symbol.for('onnxruntime')]: runtime });
  const library = await import(
    `${packages}@huggingface/transformers/dist/transformers.node.mjs?${name}`
  );
  Object.assign(library.env, { allowRemoteModels: false, logLevel: library.LogLevel.ERROR });
  return library;
}

/** @param {string} folder */
const isEncoderDecoder = (folder) => existsSync(join(folder, 'decoder_model_merged.onnx'));

/** @param {string} folder */
export function canGenerate(folder) {
  // The library expects these to have their keys and values in one tensor, as older exports do.
  if (JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8')).multi_query) return false;
  return isEncoderDecoder(folder) || existsSync(join(folder, 'model_q4.onnx'));
}

/** @param {Untyped} library @param {string} folder @param {Form} form */
function load(library, folder, { dtype, subfolder }) {
  const path = 'model.onnx.data';
  const externalData = subfolder && [{ path, data: readFileSync(join(folder, subfolder, path)) }];
  const auto = isEncoderDecoder(folder) ? 'AutoModelForSeq2SeqLM' : 'AutoModelForCausalLM';
  const session_options = { executionProviders: ['cpu'], ...(externalData && { externalData }) };
  return library[auto].from_pretrained(folder, {
    dtype,
    subfolder,
    device: 'auto',
    session_options,
  });
}

/** @param {Float32Array} scores */
const bestOf = (scores) => scores.reduce((best, x, i) => (x > scores[best] ? i : best), 0);

/** Arbitrary tokens, none of them 0. @param {number} length */
const promptOf = (length) => Array.from({ length }, (_, i) => 20 + ((length + 97 * i) % 250));

/**
 * Greedy generations by name: from a prompt, twice more from its cache, and from a padded batch.
 * @param {Untyped} library @param {string} folder @param {Form} form
 * @param {Record<string, Generation>} [guide] Its tokens are chosen, in the place of the best.
 */
async function generationsOf(library, folder, form, guide) {
  const model = await load(library, folder, form);
  /** @type {Record<string, Generation>} */
  const generations = {};
  /** @param {number[][]} rows */
  const longs = (rows) =>
    new library.Tensor('int64', BigInt64Array.from(rows.flat(), BigInt), [
      rows.length,
      rows[0].length,
    ]);

  /** @param {string} name @param {number[][]} rows With 0 for padding. @param {object} [cache] */
  async function generate(name, rows, cache) {
    const { logits, tokens } = (generations[name] = /** @type {Generation} */ ({
      logits: [],
      tokens: [],
    }));
    /** @param {unknown} _ @param {Untyped} scores */
    function note(_, scores) {
      const { data, dims } = scores;
      logits.push(data.slice());
      const chosen =
        guide?.[name].tokens[tokens.length] ?? rows.map((_, i) => bestOf(scores[i].data));
      tokens.push(chosen);
      data.fill(-Infinity);
      chosen.forEach((token, i) => (data[i * dims[1] + token] = 0));
      return scores;
    }
    const logits_processor = new library.LogitsProcessorList();
    logits_processor.push(note);
    const { past_key_values } = await model.generate({
      input_ids: longs(rows),
      attention_mask: longs(rows.map((row) => row.map((token) => Number(!!cache || token > 0)))),
      // The library changes the object that it is given, though not its tensors.
      ...(cache && { past_key_values: new library.DynamicCache({ ...cache }) }),
      ...{ max_new_tokens: NEW_TOKENS, do_sample: false, return_dict_in_generate: true },
      ...{ eos_token_id: null, forced_eos_token_id: null, decoder_start_token_id: 2 },
      logits_processor,
    });
    return past_key_values;
  }

  const prompt = promptOf(21);
  const cache = await generate('a prompt', [prompt]);
  if (!isEncoderDecoder(folder)) {
    const text = [...prompt, ...generations['a prompt'].tokens.flat()];
    await generate('going on', [text], cache);
    await generate('going on again', [[...text, ...promptOf(3)]], cache);
  }
  const batch = [13, 4, 9].map((length) => {
    const parts = [Array(13 - length).fill(0), promptOf(length)];
    return (isEncoderDecoder(folder) ? parts.reverse() : parts).flat();
  });
  await generate('a padded batch', batch);
  await model.dispose();
  return generations;
}

/** The norm of the difference of the logits, over that of `wanted`. @param {Generation} got @param {Generation} wanted */
function distance(got, wanted) {
  let [apart, whole] = [0, 0];
  wanted.logits.forEach((values, step) =>
    values.forEach((value, i) => {
      if (value !== got.logits[step][i]) apart += (value - got.logits[step][i]) ** 2;
      if (value !== -Infinity) whole += value ** 2;
    }),
  );
  return Math.sqrt(apart / whole);
}

/**
 * Gives a verdict for each form of the decoder in `folder`. A float file must give ONNX Runtime's tokens
 * and logits. A quantised one may lie `slack` times as far from those logits as it does there.
 * @param {{ lanes: Untyped, ort: Untyped }} libraries @param {string} folder @param {number} slack
 */
export async function* compareGenerations({ lanes, ort }, folder, slack) {
  for (const [float, ...quantized] of FORMS) {
    if (!existsSync(join(folder, float.subfolder))) continue;
    const wanted = await generationsOf(ort, folder, float);
    for (const form of [float, ...quantized]) {
      const guide = form === float ? undefined : wanted;
      const ours = await generationsOf(lanes, folder, form, guide);
      const theirs = guide && (await generationsOf(ort, folder, form, guide));
      const verdicts = Object.entries(wanted).map(([name, exact]) => {
        const [apart, usual] = [
          distance(ours[name], exact),
          theirs && distance(theirs[name], exact),
        ];
        const isAlike = ours[name].tokens.join() === exact.tokens.join();
        const beside = usual === undefined ? '' : ` (${usual.toExponential(1)})`;
        return {
          agrees: isAlike && apart <= slack * (usual ?? 0) + TOLERANCE,
          words: `${name} ${apart.toExponential(1)}${beside}${isAlike ? '' : ' with other tokens'}`,
        };
      });
      yield {
        file: form.file,
        agrees: verdicts.every(({ agrees }) => agrees),
        words: verdicts.map(({ words }) => words).join(', '),
      };
    }
  }
}
