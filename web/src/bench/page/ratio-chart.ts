// Each result as a bar from 1 to its ratio, on a log scale: a win goes right, a loss left.
import type { Plugin } from 'chart.js';
import { rounded, threadsInWords } from '../../shared/words.ts';
import { axis, Chart, colour } from '../../ui/charts.ts';
import { isEngine } from '../cases.ts';
import type { Result } from '../result.ts';
import { caseName } from './form.ts';

const ROW_PIXELS = 40;
const AXIS_PIXELS = 64;
/** Room for the figure at the end of the longest bar. */
const FIGURE_PIXELS = 48;
/** Chart.js gives labels half of the width at most, and clips them; so they are shortened to fit. */
const LETTER_PIXELS = 8;

type Rated = Result & { ratio: number };

const colourOf = (result?: Rated): string =>
  colour(!result || !isEngine(result.peer) ? 'peer' : result.ratio < 1 ? 'loss' : 'accent');

function labelOf({ id, group, peer, threads }: Result, width: number): string[] {
  const letters = Math.floor((width - FIGURE_PIXELS) / 2 / LETTER_PIXELS);
  const against = `${peer}, ${threadsInWords(threads)}`;
  const inFull = `${against} (${group})`;
  const lines = [caseName(id), inFull.length > letters ? against : inFull];
  return lines.map((line) => (line.length > letters ? `${line.slice(0, letters - 1)}…` : line));
}

/** Gives a function that shows results on the canvas, whose parent it makes tall enough. */
export function ratioChart(canvas: HTMLCanvasElement): (results: Result[]) => void {
  let shown: Rated[] = [];
  const figures: Plugin<'bar'> = {
    id: 'figures',
    afterDatasetsDraw(chart) {
      const { ctx, scales } = chart;
      Object.assign(ctx, { fillStyle: colour('text'), textAlign: 'left', textBaseline: 'middle' });
      ctx.font = `600 13px ${Chart.defaults.font.family}`;
      chart.getDatasetMeta(0).data.forEach(({ x, y }, i) => {
        ctx.fillText(
          `${rounded(shown[i].ratio)}×`,
          Math.max(x, scales.x.getPixelForValue(1)) + 6,
          y,
        );
      });
    },
  };
  const x = axis('Peer over lanes');
  const y = axis();
  const chart = new Chart(canvas, {
    type: 'bar',
    data: {
      datasets: [
        {
          data: [] as number[],
          base: 1,
          borderRadius: 4,
          barThickness: 18,
          backgroundColor: ({ dataIndex }) => colourOf(shown[dataIndex]),
        },
      ],
    },
    plugins: [figures],
    options: {
      indexAxis: 'y',
      events: [],
      layout: { padding: { right: FIGURE_PIXELS } },
      scales: {
        x: {
          ...x,
          type: 'logarithmic',
          ticks: {
            ...x.ticks,
            maxRotation: 0,
            callback: (value) => (Number(value) < 1 ? `1/${1 / Number(value)}` : `${value}×`),
          },
          afterBuildTicks(scale) {
            const [low, high] = [scale.min, scale.max].map(Math.log2);
            scale.ticks = Array.from({ length: high - low + 1 }, (_, i) => ({
              value: 2 ** (low + i),
            }));
          },
        },
        y: {
          ...y,
          grid: { display: false },
          ticks: {
            ...y.ticks,
            autoSkip: false,
            callback: (_, i) => labelOf(shown[i], canvas.parentElement!.clientWidth),
          },
        },
      },
    },
  });

  return (results) => {
    shown = results.filter((result): result is Rated => result.ratio !== undefined);
    const ratios = shown.map(({ ratio }) => ratio);
    const box = canvas.parentElement!;
    box.hidden = !shown.length;
    box.style.height = `${shown.length * ROW_PIXELS + AXIS_PIXELS}px`;
    chart.options.scales!.x!.min = 2 ** Math.floor(Math.log2(Math.min(1, ...ratios)));
    chart.options.scales!.x!.max = 2 ** Math.ceil(Math.log2(Math.max(2, ...ratios)));
    chart.data.labels = shown.map((_, i) => i);
    chart.data.datasets[0].data = ratios;
    chart.update();
  };
}
