import type { BackendName } from '../shared/backends.ts';
import { median } from '../shared/statistics.ts';
import { milliseconds } from '../shared/words.ts';
import { element } from '../ui/dom.ts';

const BACKENDS: BackendName[] = ['lanes', 'wasm', 'cpu'];
/** The median of this many times is steady to read, and soon forgets the slow first runs. */
const KEPT_TIMES = 15;
/** Bars are cut off at this multiple of the shortest, or `cpu` would flatten the other two. */
const LONGEST_BAR = 12;

/** A switch between the backends, which shows each one's time as a bar. */
export class Race {
  private readonly rows = new Map(
    BACKENDS.map((name) => [
      name,
      {
        bar: element('span', { className: 'bar' }),
        label: element('span', { className: 'time' }),
        times: [] as number[],
      },
    ]),
  );
  chosen: BackendName = 'lanes';

  constructor(fieldset: HTMLElement, onSwitch: () => void) {
    for (const [value, { bar, label }] of this.rows) {
      const checked = value === this.chosen;
      const radio = element('input', { type: 'radio', name: fieldset.id, value, checked });
      radio.onchange = () => ((this.chosen = value), onSwitch());
      fieldset.append(element('label', {}, radio, element('span', {}, value), bar, label));
    }
    this.clear();
  }

  /** Forgets the times, when the work changes. */
  clear(): void {
    for (const name of BACKENDS) this.note(name, 'not run yet');
  }

  /** Shows words in place of a backend's time. */
  note(name: BackendName, text: string): void {
    const row = this.rows.get(name)!;
    row.times = [];
    row.bar.style.width = '0';
    row.label.textContent = text;
  }

  record(name: BackendName, ms: number): void {
    const row = this.rows.get(name)!;
    row.times = [...row.times, ms].slice(-KEPT_TIMES);
    const timed = [...this.rows.values()].filter(({ times }) => times.length);
    const medians = timed.map(({ times }) => median(times));
    const full = Math.min(Math.max(...medians), LONGEST_BAR * Math.min(...medians));
    timed.forEach(({ bar, label }, i) => {
      bar.style.width = `${100 * Math.min(1, medians[i] / full)}%`;
      bar.classList.toggle('cut-off', medians[i] > full);
      label.textContent = milliseconds(medians[i]);
    });
  }

  /** The median time, once there have been enough runs. */
  timeOf(name: BackendName, leastRuns = 1): number | undefined {
    const { times } = this.rows.get(name)!;
    return times.length >= leastRuns ? median(times) : undefined;
  }
}
