import type { BackendName } from '../../shared/backends.ts';
import { isDownloadError, messageOf } from '../../shared/errors.ts';
import { percent } from '../../shared/words.ts';
import type { Activity, View } from '../../ui/activity.ts';
import { axis, Chart, colour } from '../../ui/charts.ts';
import { byId, element } from '../../ui/dom.ts';
import { handOnFocus } from '../../ui/focus.ts';
import { Race } from '../race.ts';
import { runOn } from '../workers.ts';
import { SHAPE_NAMES, SIDE, type Batch } from './shapes.ts';
import type { Progress } from './trainer.ts';

const STEPS = 300;
/** How long the worker trains between two redrawings of the page. */
const REFRESH_MS = 100;
const SHOWN_SAMPLES = 12;

function sample({ pixels, labels }: Batch, guess: number, index: number): HTMLElement {
  const image = new ImageData(SIDE, SIDE);
  const own = pixels.subarray(index * SIDE * SIDE, (index + 1) * SIDE * SIDE);
  own.forEach((value, i) => image.data.set([...Array(3).fill(255 * value), 255], 4 * i));
  const ariaLabel = `A ${SHAPE_NAMES[labels[index]]}, taken for a`;
  const canvas = element('canvas', { width: SIDE, height: SIDE, role: 'img', ariaLabel });
  canvas.getContext('2d')!.putImageData(image, 0, 0);
  return element(
    'li',
    { className: guess === labels[index] ? '' : 'wrong' },
    canvas,
    SHAPE_NAMES[guess],
  );
}

function showProgress(chart: Chart<'line'>, { losses = [], unseen }: Partial<Progress>): void {
  chart.data.datasets[0].data = losses.map((y, i) => ({ x: i + 1, y }));
  chart.update();
  byId('training-step').textContent = `${losses.length} of ${STEPS}`;
  byId('training-last-loss').textContent = losses.at(-1)?.toFixed(3) ?? '…';
  const guesses = unseen?.guesses ?? [];
  const right = guesses.filter((guess, i) => guess === unseen!.labels[i]);
  byId('training-accuracy').textContent = unseen ? percent(right.length / guesses.length) : '…';
  const samples = guesses.slice(0, SHOWN_SAMPLES).map((guess, i) => sample(unseen!, guess, i));
  byId('training-samples').replaceChildren(...samples);
}

const lossChart = () =>
  new Chart<'line'>(byId<HTMLCanvasElement>('training-loss'), {
    type: 'line',
    data: {
      datasets: [{ data: [], borderColor: () => colour('accent'), borderWidth: 2, pointRadius: 0 }],
    },
    options: {
      events: [],
      scales: {
        x: { ...axis('Step'), type: 'linear', min: 0, max: STEPS },
        y: { ...axis('Loss'), min: 0, suggestedMax: 1.5 },
      },
    },
  });

const STATES = {
  training: 'Training…',
  stopped: 'Stopped. Resume goes on from this step.',
  finished: 'Finished.',
  interrupted: 'Interrupted.',
  failed: 'It could not be trained.',
};

/** The network and its losses are in the backend's worker, under the run's number. */
interface Run {
  number: number;
  backend: BackendName;
  /** Leaving the view does not change it, so a run that is `training` goes on at the return. */
  state: keyof typeof STATES;
}

export function mount(activity: Activity): View {
  const chart = lossChart();
  const race = new Race(byId('training-backends'), startAnew);
  const startButton = byId('training-start');
  const stopButton = byId<HTMLButtonElement>('training-stop');
  let run: Run | undefined;

  function become(state: Run['state']): void {
    run!.state = state;
    byId('training-state').textContent = STATES[state];
    stopButton.textContent = state === 'stopped' ? 'Resume' : 'Stop';
    const isOver = state !== 'training' && state !== 'stopped';
    if (isOver) handOnFocus(stopButton, startButton);
    stopButton.disabled = isOver;
  }

  async function train(signal: AbortSignal): Promise<void> {
    const { number, backend } = run!;
    become('training');
    try {
      for (let steps = 0; steps < STEPS;) {
        const progress = await race.time(backend, signal, () =>
          runOn(backend, signal, (api) => api.train(number, REFRESH_MS, STEPS)),
        );
        showProgress(chart, progress);
        steps = progress.losses.length;
      }
      become('finished');
    } catch (error) {
      signal.throwIfAborted();
      become(isDownloadError(error) ? 'interrupted' : 'failed');
      if (isDownloadError(error)) throw error;
      const message = `The ${backend} backend cannot train this network: ${messageOf(error)}`;
      throw new Error(message, { cause: error });
    }
  }

  function startAnew(): void {
    run = { number: (run?.number ?? 0) + 1, backend: race.chosen, state: 'training' };
    showProgress(chart, {});
    activity.start(train);
  }

  startButton.onclick = startAnew;
  stopButton.onclick = () => {
    if (run!.state === 'stopped') return activity.start(train);
    activity.stop();
    become('stopped');
  };
  return {
    enter() {
      if (!run) startAnew();
      else if (run.state === 'training' || run.state === 'interrupted') activity.start(train);
    },
  };
}
