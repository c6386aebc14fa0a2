import { DownloadError, isDownloadError, messageOf } from '../../shared/errors.ts';
import { pause } from '../../shared/pause.ts';
import { sum } from '../../shared/statistics.ts';
import { megabytes } from '../../shared/words.ts';
import type { Activity, View } from '../../ui/activity.ts';
import { byId } from '../../ui/dom.ts';
import { RunState } from '../../ui/run-state.ts';
import { inFront } from '../../ui/tab.ts';
import { Engine } from './engine.ts';
import { readForm, type Question } from './form.ts';
import { completeModel, isComplete, MODEL_BYTES, type ModelFiles } from './model.ts';
import { clearResults, showResults, type Entry } from './results.ts';

/** Enough for a median that the later steps of a warm-up do not move. */
const ROUNDS = 9;
/** Long texts get fewer rounds: none begins after this much work. */
const ENOUGH_MS = 5000;
/** Lets one engine's threads stop spinning before the other is timed. */
const REST_MS = 50;

export function mount(activity: Activity): View {
  const runState = new RunState(activity, 'meaning');
  const { run, bar, state } = runState;
  const engines = [new Engine('lanes'), new Engine('ONNX Runtime')];
  const files: ModelFiles = new Map();

  function labelRun(): void {
    const size = megabytes(MODEL_BYTES);
    run.textContent = isComplete(files) ? 'Rank' : `Download the model (${size}) and rank`;
  }

  function showDownload(bytes: number): void {
    // The style sheet hides a bar at 0.
    Object.assign(bar, { max: MODEL_BYTES, value: Math.max(bytes, 1) });
    state.textContent = `Downloading the model (${megabytes(MODEL_BYTES)})…`;
  }

  /** Files that one engine has read are sound. Others may be a portal's page, and are not kept. */
  async function start(engine: Engine, signal: AbortSignal): Promise<Entry['started']> {
    state.textContent = `Starting ${engine.name}…`;
    try {
      return await engine.start(files, signal);
    } catch (error) {
      if (signal.aborted || isDownloadError(error)) throw error;
      const message = `${engine.name} could not load the model: ${messageOf(error)}`;
      if (engine !== engines[0]) throw new Error(message, { cause: error });
      files.clear();
      throw new DownloadError(`${message.replace(/\.$/, '')}. Its download may be damaged.`);
    }
  }

  async function compare({ query, sentences }: Question, signal: AbortSignal): Promise<void> {
    const entries = engines.map(({ name }): Entry => ({ name, times: [] }));
    async function turn(engine: Engine) {
      await pause(REST_MS);
      return inFront(signal, () => engine.score(query, sentences, signal));
    }
    for (const [i, engine] of engines.entries()) {
      const started = await start(engine, signal);
      state.textContent = `Warming up ${engine.name}…`;
      const { scores, ms } = await turn(engine);
      Object.assign(entries[i], { started, scores, warmUpMs: ms });
      showResults(sentences, entries);
    }
    const spentMs = () => sum(entries.flatMap(({ times }) => times));
    for (let round = 1; round <= ROUNDS && spentMs() < ENOUGH_MS; round++) {
      state.textContent = `Timing both, round ${round}…`;
      for (const [i, engine] of engines.entries()) entries[i].times.push((await turn(engine)).ms);
      showResults(sentences, entries);
    }
  }

  async function rank(signal: AbortSignal): Promise<void> {
    state.textContent = '';
    clearResults();
    const question = readForm();
    let ending = 'Stopped.';
    runState.show('', signal, () => ending);
    signal.addEventListener('abort', labelRun);
    await completeModel(files, signal, showDownload);
    signal.throwIfAborted();
    bar.removeAttribute('value');
    labelRun();
    await compare(question, signal);
    ending = 'Done.';
    activity.stop();
  }

  labelRun();
  clearResults();
  byId('meaning-form').onsubmit = (event) => {
    event.preventDefault();
    activity.start(rank);
  };
  return {};
}
