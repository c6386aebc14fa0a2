// The command line of `npm run bench`.
import { parseArgs } from 'node:util';
import { BINARIES } from '../lib/native.mjs';

export const USAGE = `Usage: npm run bench -- [filter] [options]

  filter             a regular expression over the ids of the cases
  --list             print the ids, and run nothing
  --engines a,b      run against these only: wasm, released, cpu, ort, litert, pffft, copy, peak...
  --release COMMIT   what the peer released is built from (default: the last release)
  --threads N        1, all or both (default: both; for a profile, 1)
  --binary NAME      the best binary that lanes may use: ${BINARIES.join(', ')}
  --browser NAME     chromium (default) or firefox
  --wide             turn on Chromium's 256-bit vectors, for every engine
  --no-vnni          keep Chromium from using AVX-VNNI, for every engine
  --ms N             how long to measure each pair of engines (default: 400)
  --profile WHAT     time each job of a case, or of the model.json, .tflite or .onnx file at this path
  --shape 1,224,...  the shape of that model's input; repeat it for each input (ONNX: each axis)
  --models FOLDER    where the quantised .tflite files are; without it they are left out
  --onnx FOLDER      where the ONNX models are; without it they are left out
  --json FILE        write the results as JSON
  --markdown FILE    write the results as Markdown
  --no-build         use dist/ as it is`;

/**
 * @param {string} option
 * @param {string | undefined} value
 * @param {string[]} choices
 */
function requireChoice(option, value, choices) {
  if (value !== undefined && !choices.includes(value)) {
    throw new Error(`--${option} takes ${choices.join(', ')}; not "${value}".`);
  }
}

/** Throws if an option is unknown or has a value that makes no sense. */
export function parseOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      help: { type: 'boolean', short: 'h' },
      list: { type: 'boolean', default: false },
      engines: { type: 'string' },
      release: { type: 'string' },
      threads: { type: 'string' },
      binary: { type: 'string' },
      browser: { type: 'string', default: 'chromium' },
      wide: { type: 'boolean', default: false },
      'no-vnni': { type: 'boolean', default: false },
      ms: { type: 'string', default: '400' },
      profile: { type: 'string' },
      shape: { type: 'string', multiple: true, default: [] },
      models: { type: 'string' },
      onnx: { type: 'string' },
      json: { type: 'string' },
      markdown: { type: 'string' },
      'no-build': { type: 'boolean' },
    },
  });
  requireChoice('threads', values.threads, ['1', 'all', 'both']);
  requireChoice('binary', values.binary, BINARIES);
  requireChoice('browser', values.browser, ['chromium', 'firefox']);
  for (const flag of /** @type {const} */ (['wide', 'no-vnni'])) {
    if (values[flag] && values.browser !== 'chromium') throw new Error(`--${flag} needs Chromium.`);
  }
  const ms = Number(values.ms);
  if (!(ms >= 0 && ms < Infinity)) throw new Error(`--ms takes milliseconds; not "${values.ms}".`);
  return {
    ...values,
    ms,
    filter: positionals.join('|'),
    engines: values.engines?.split(',').map((name) => name.trim().toLowerCase()),
    threads: values.threads ?? (values.profile ? '1' : 'both'),
  };
}
