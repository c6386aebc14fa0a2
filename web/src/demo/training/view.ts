import { messageOf } from '../../shared/errors.ts';
import { percent } from '../../shared/words.ts';
import type { Activity, View } from '../../ui/activity.ts';
import { axis, Chart, colour } from '../../ui/charts.ts';
import { byId, element } from '../../ui/dom.ts';
import { Race } from '../race.ts';
import { runOn } from '../workers.ts';
import { SHAPE_NAMES, SIDE, type Batch } from './shapes.ts';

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

function showGuesses({ guesses, ...batch }: Batch & { guesses: number[] }): void {
  const right = guesses.filter((guess, i) => guess === batch.labels[i]);
  byId('training-accuracy').textContent = percent(right.length / guesses.length);
  const samples = guesses.slice(0, SHOWN_SAMPLES).map((guess, i) => sample(batch, guess, i));
  byId('training-samples').replaceChildren(...samples);
}

const lossChart = (data: { x: number; y: number }[]) =>
  new Chart(byId<HTMLCanvasElement>('training-loss'), {
    type: 'line',
    data: {
      datasets: [{ data, borderColor: () => colour('accent'), borderWidth: 2, pointRadius: 0 }],
    },
    options: {
      events: [],
      scales: {
        x: { ...axis('Step'), type: 'linear', min: 0, max: STEPS },
        y: { ...axis('Loss'), min: 0, suggestedMax: 1.5 },
      },
    },
  });

export function mount(activity: Activity): View {
  const curve: { x: number; y: number }[] = [];
  const chart = lossChart(curve);
  const race = new Race(byId('training-backends'), () => activity.start(train));

  async function train(signal: AbortSignal): Promise<void> {
    const backend = race.chosen;
    curve.splice(0);
    await runOn(backend, signal, (api) => api.resetTraining());
    for (;;) {
      byId('training-step').textContent = `${curve.length} of ${STEPS}`;
      byId('training-last-loss').textContent = curve.at(-1)?.y.toFixed(3) ?? '…';
      chart.update();
      showGuesses(await runOn(backend, signal, (api) => api.examine()));
      if (curve.length === STEPS) return;
      const steps = await runOn(backend, signal, (api) =>
        api.train(REFRESH_MS, STEPS - curve.length),
      ).catch((error) => {
        signal.throwIfAborted();
        race.note(backend, 'cannot train');
        throw new Error(`The ${backend} backend cannot train this network: ${messageOf(error)}`);
      });
      for (const { loss, ms } of steps) {
        curve.push({ x: curve.length + 1, y: loss });
        race.record(backend, ms);
      }
    }
  }

  byId('training-start').onclick = () => activity.start(train);
  byId('training-stop').onclick = () => activity.stop();
  return { enter: () => curve.length === STEPS || activity.start(train) };
}
