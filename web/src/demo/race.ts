import type { BackendName } from '../shared/backends.ts';
import { median } from '../shared/statistics.ts';
import { milliseconds } from '../shared/words.ts';
import { element } from '../ui/dom.ts';
import { inFront } from '../ui/tab.ts';

const BACKENDS: BackendName[] = ['lanes', 'wasm', 'cpu'];
/** The median of this many times is steady to read, and soon forgets the slow first runs. */
const KEPT_TIMES = 15;
/** Bars are cut off at this multiple of the shortest, or `cpu` would flatten the other two. */
const LONGEST_BAR = 12;

class Row {
  readonly bar = element('span', { className: 'bar' });
  readonly label = element('span', { className: 'time' });
  times: number[] = [];
  /** Shown while there are no times. */
  note: 'not run yet' | 'running…' | 'failed' = 'not run yet';
}

/** A switch between the backends, which shows each one's time as a bar. */
export class Race {
  private readonly rows = new Map(BACKENDS.map((name) => [name, new Row()]));
  private work?: unknown;
  chosen: BackendName = 'lanes';

  /** @param onChange is called whenever the rows may have changed. */
  constructor(
    fieldset: HTMLElement,
    onSwitch: () => void,
    private readonly onChange = () => {},
  ) {
    for (const [value, { bar, label, note }] of this.rows) {
      const checked = value === this.chosen;
      const radio = element('input', { type: 'radio', name: fieldset.id, value, checked });
      radio.onchange = () => ((this.chosen = value), onSwitch());
      label.textContent = note;
      fieldset.append(element('label', {}, radio, element('span', {}, value), bar, label));
    }
  }

  /** Forgets failures, and the times too if they are of other work. */
  begin(work: unknown): void {
    for (const row of this.rows.values()) {
      if (work !== this.work) row.times = [];
      row.note = 'not run yet';
    }
    this.work = work;
    this.show();
  }

  /** Keeps the backend's row true through a run, which reports its own time. */
  async time<Result extends { ms: number }>(
    name: BackendName,
    signal: AbortSignal,
    run: () => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    const row = this.rows.get(name)!;
    const change = (news: Partial<Row>) => (Object.assign(row, news), this.show());
    const abandon = () => change({ note: 'not run yet' });
    signal.addEventListener('abort', abandon);
    change({ note: 'running…' });
    try {
      const result = await inFront(signal, run);
      change({ times: [...row.times, result.ms].slice(-KEPT_TIMES) });
      return result;
    } catch (error) {
      if (!signal.aborted) change({ times: [], note: 'failed' });
      throw error;
    } finally {
      signal.removeEventListener('abort', abandon);
    }
  }

  /** The median time, once there have been enough runs. */
  timeOf(name: BackendName, leastRuns = 1): number | undefined {
    const { times } = this.rows.get(name)!;
    return times.length >= leastRuns ? median(times) : undefined;
  }

  private show(): void {
    const medians = BACKENDS.flatMap((name) => this.timeOf(name) ?? []);
    const full = Math.min(Math.max(...medians), LONGEST_BAR * Math.min(...medians));
    for (const [name, { bar, label, note }] of this.rows) {
      const ms = this.timeOf(name);
      bar.style.width = ms ? `${100 * Math.min(1, ms / full)}%` : '0';
      bar.classList.toggle('cut-off', ms !== undefined && ms > full);
      label.textContent = ms === undefined ? note : milliseconds(ms);
    }
    this.onChange();
  }
}
