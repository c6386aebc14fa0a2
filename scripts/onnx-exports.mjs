/**
 * Exports models of many architectures from PyTorch, and compares the built package's outputs with
 * those of the benchmark's onnxruntime-web. Decoders also go through transformers.js on both.
 *
 *     node scripts/onnx-exports.mjs FOLDER [FILTER] [--python PATH] [--jobs]
 *
 * The models go to FOLDER, where later runs find them. FILTER is a regular expression for the names
 * in onnx-exports.py. Without --python, it makes a virtual environment in FOLDER, of several GB.
 * --jobs also prints the kinds of jobs that ran, which shows what has fused.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { canGenerate, compareGenerations, transformersOn } from './lib/onnx-generations.mjs';
import { attempt, fail, root, run } from './lib/run.mjs';

/** @import { InferenceSession, Tensor } from 'onnxruntime-common' */
/** @typedef {typeof import('onnxruntime-common')} Runtime */
/** @typedef {Record<string, Pick<Tensor, 'type' | 'dims' | 'data'>>} Tensors */

const PACKAGES = [
  ...['torch==2.8.0', 'optimum-onnx==0.1.0', 'onnxruntime-genai==0.11.4'],
  ...['onnxruntime', 'onnxslim', 'onnx-ir'],
];
/** Of an output's range. */
const TOLERANCE = 1e-3;
/** A quantised model may lie so many times as far from the float one as ONNX Runtime's does. */
const QUANTIZED_SLACK = 1.5;
const GENERATED_TOKENS = 4;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { python: { type: 'string' }, jobs: { type: 'boolean' } },
});
if (!positionals[0]) fail('Usage: node scripts/onnx-exports.mjs FOLDER [FILTER] [--python PATH]');
const [folder, filter] = [resolve(positionals[0]), positionals[1] ?? ''];

const lanes = await import(new URL('../js/onnxruntime/dist/index.js', import.meta.url).href);
/** @type {Runtime} */
const ort = createRequire(join(root, 'web/'))('onnxruntime-web');
ort.env.wasm.numThreads = 1;

async function ownPython() {
  const venv = join(folder, 'venv');
  const python = join(venv, 'bin/python');
  if (!existsSync(python)) await run('python3', ['-m', 'venv', venv]);
  await run(python, ['-m', 'pip', 'install', '--quiet', ...PACKAGES]);
  return python;
}

/**
 * Seeded inputs for a batch of 2, whose second sequence is padded.
 * @param {InferenceSession} session
 * @param {Record<string, number>} lengths Of the dynamic axes, by name.
 * @param {Tensors} given The inputs that earlier calls decide.
 */
function feedsFor(session, lengths, given) {
  let state = 1;
  const random = () => ((state = (Math.imul(state, 1664525) + 1013904223) | 0) >>> 8) / 2 ** 24;
  /** @param {string | number} dim A name may be a sum, such as `past_sequence_length + 1`. */
  const lengthOf = (dim) =>
    String(dim)
      .split(' + ')
      .reduce((sum, term) => sum + (lengths[term] ?? (Number(term) || 2)), 0);
  /** @type {Tensors} */
  const feeds = {};
  for (const input of session.inputMetadata) {
    if (!input.isTensor) continue;
    const { name, type } = input;
    const dims = input.shape.map(lengthOf);
    const [size, row] = [dims.reduce((a, b) => a * b, 1), dims[dims.length - 1]];
    /** @param {unknown} _ @param {number} i */
    const integerAt = (_, i) => {
      if (name.endsWith('attention_mask')) return BigInt(i !== row + 11 && i !== row + 12);
      if (name === 'position_ids') return BigInt(lengths.past_sequence_length + (i % row));
      return BigInt(name.endsWith('input_ids') ? 3 + Math.floor(random() * 250) : 0);
    };
    const data =
      type === 'int64'
        ? BigInt64Array.from({ length: size }, integerAt)
        : type === 'bool'
          ? Uint8Array.of(Number(lengths.past_sequence_length > 0))
          : Float32Array.from({ length: size }, () => 2 * random() - 1);
    feeds[name] = given[name] ?? { type, dims, data };
  }
  return feeds;
}

/** The best class of each row of logits, or of its last position. @param {Tensors[string]} logits */
function bestOf({ dims, data }) {
  const [rows, classes] = [dims[0], dims[dims.length - 1]];
  return Array.from({ length: rows }, (_, row) => {
    const end = ((row + 1) * data.length) / rows;
    const scores = /** @type {Float32Array} */ (data).subarray(end - classes, end);
    return scores.reduce((best, score, i) => (score > scores[best] ? i : best), 0);
  });
}

/** @param {() => Promise<Tensors>} call @returns {Promise<Tensors>} */
async function withJobsShown(call) {
  // The first call also works on constants.
  await call();
  const { result, jobs } = await lanes.profile(call);
  const counts = new Map();
  for (const { kind } of jobs) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  console.log(`    ${[...counts].map(([kind, count]) => `${count} ${kind}`).join(', ')}`);
  return result;
}

/**
 * The outputs of one call; or if the model has a cache, of a prompt and of a few tokens after it.
 * @param {Runtime} runtime @param {string} file @param {Record<string, number>} known
 * @param {Tensors[]} [guide] The calls whose best tokens come next, in the place of its own.
 */
async function callsOf(runtime, file, known, guide) {
  const session = await runtime.InferenceSession.create(readFileSync(file), {
    logSeverityLevel: 4,
  });
  const steps = session.inputNames.some((name) => name.startsWith('past_')) ? GENERATED_TOKENS : 0;
  /** @type {Tensors[]} */
  const calls = [];
  /** @type {Tensors} */
  const given = {};
  for (let step = 0, past = 0; step <= steps; step++) {
    const added = step === 0 ? 13 : 1;
    const lengths = {
      ...{ sequence_length: added, decoder_sequence_length: added, encoder_sequence_length: 14 },
      ...{ past_sequence_length: past, past_decoder_sequence_length: past },
      encoder_sequence_length_out: 14,
      ...known,
    };
    const feeds = Object.entries(feedsFor(session, lengths, given)).map(([name, x]) => [
      name,
      new runtime.Tensor(
        /** @type {'float32'} */ (x.type),
        /** @type {Float32Array} */ (x.data),
        x.dims,
      ),
    ]);
    /** @type {Tensors} */
    const outputs = {};
    const call = () => session.run(Object.fromEntries(feeds));
    const results = await (options.jobs && runtime === lanes && step === 0
      ? withJobsShown(call)
      : call());
    for (const [name, { type, dims, data }] of Object.entries(results)) {
      // Only the first call gives the keys and values of the encoder.
      if (step > 0 && name.includes('.encoder.')) continue;
      outputs[name] = { type, dims, data };
      if (name.startsWith('present'))
        given[name.replace('present', 'past_key_values')] = outputs[name];
    }
    calls.push(outputs);
    if (step === steps) break;
    const tokens = bestOf((guide ?? calls)[step].logits);
    given.input_ids = {
      type: 'int64',
      dims: [tokens.length, 1],
      data: BigInt64Array.from(tokens, BigInt),
    };
    past += added;
  }
  await session.release();
  return calls;
}

/**
 * The largest difference, and the largest of the outputs' root mean squares, in units of their ranges.
 * @param {Tensors[]} got @param {Tensors[]} want
 */
function distance(got, want) {
  const worst = { largest: 0, typical: 0 };
  for (const [call, outputs] of want.entries()) {
    for (const [name, { dims, data }] of Object.entries(outputs)) {
      const other = got[call][name];
      if (other.dims.join() !== dims.join())
        throw new Error(`${name} has shape [${other.dims.join()}], not [${dims.join()}]`);
      let [lowest, highest, largest, squares] = [0, 0, 0, 0];
      for (let i = 0; i < data.length; i++) {
        const [value, error] = [Number(data[i]), Math.abs(Number(data[i]) - Number(other.data[i]))];
        [lowest, highest] = [Math.min(lowest, value), Math.max(highest, value)];
        [largest, squares] = [Math.max(largest, error), squares + error ** 2];
      }
      if (largest === 0) continue;
      worst.largest = Math.max(worst.largest, largest / (highest - lowest));
      worst.typical = Math.max(
        worst.typical,
        Math.sqrt(squares / data.length) / (highest - lowest),
      );
    }
  }
  return worst;
}

/** @param {Tensors[]} calls */
const choicesIn = (calls) => calls.map(({ logits }) => logits && bestOf(logits)).join();

/** Gives whether both forms agree, and the figures. @param {string} file */
async function compare(file) {
  const lengths = JSON.parse(readFileSync(join(file, '../lengths.json'), 'utf8'));
  const exact = await callsOf(ort, file, lengths);
  const floats = await callsOf(lanes, file, lengths, exact);
  const { largest } = distance(floats, exact);
  const choosesAlike = choicesIn(floats) === choicesIn(exact);
  const quantized = file.replace(/\.onnx$/, '_quantized.onnx');
  const ours = distance(await callsOf(lanes, quantized, lengths, exact), exact).typical;
  const theirs = distance(await callsOf(ort, quantized, lengths, exact), exact).typical;
  const [a, b, c] = [largest, ours, theirs].map((figure) => figure.toExponential(1));
  return {
    agrees: largest <= TOLERANCE && choosesAlike && ours <= QUANTIZED_SLACK * theirs + 1e-6,
    words: `float ${a}${choosesAlike ? '' : ' with other classes'}, q8 ${b} (ONNX Runtime ${c})`,
  };
}

mkdirSync(folder, { recursive: true });
const python = options.python ?? (await ownPython());
let failures = Number(!(await attempt(python, ['scripts/onnx-exports.py', folder, filter])));
/** @param {string} title @param {{ agrees: boolean, words: string }} verdict */
function report(title, { agrees, words }) {
  console.log(`${agrees ? 'ok    ' : 'FAILED'} ${title}: ${words}`);
  if (!agrees) failures++;
}

/** @param {unknown} error */
const failure = (error) => ({ agrees: false, words: String(error) });

const libraries = {
  lanes: await transformersOn(lanes, 'lanes'),
  ort: await transformersOn(ort, 'ort'),
};
for (const name of readdirSync(folder).filter((each) => new RegExp(filter).test(each))) {
  const model = join(folder, name);
  if (!existsSync(join(model, 'lengths.json'))) continue;
  const files = readdirSync(model);
  for (const file of files.filter((each) => /(model|merged)\.onnx$/.test(each)))
    report(`${name}/${file}`, await compare(join(model, file)).catch(failure));
  if (!canGenerate(model)) continue;
  try {
    for await (const verdict of compareGenerations(libraries, model, QUANTIZED_SLACK))
      report(`${name}/${verdict.file}, generate`, verdict);
  } catch (error) {
    report(`${name}, generate`, failure(error));
  }
}
if (failures > 0) fail(`${failures} failed.`);
