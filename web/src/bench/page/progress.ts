// What a view is working on: a line of text, a progress bar and Cancel.
import { isDownloadError } from '../../shared/errors.ts';
import type { Activity } from '../../ui/activity.ts';
import { byId } from '../../ui/dom.ts';
import { Bench } from '../measure.ts';

/** A little longer than the command line's, since a visitor's machine is seldom quiet. */
const CONTEST_MS = 600;
/** The seconds that an engine has for one run. One that has hung keeps the others' turns waiting. */
export const PATIENCE = 30;

export interface Step {
  label: string;
  /** @param relabel says what the step is at now. */
  run(bench: Bench, relabel: (label: string) => void): Promise<void>;
}

export interface Plan {
  steps: Step[];
  /** Whether the steps gave any ratio. */
  hasCompared(): boolean;
  /** Called when the steps are over, also if they were stopped. */
  onEnd?(): void;
}

/** Only one of the buttons is enabled at a time, and the keyboard's focus moves with it. */
function enableOnly(enabled: HTMLButtonElement, disabled: HTMLButtonElement): void {
  enabled.disabled = false;
  if (document.activeElement === disabled) enabled.focus({ preventScroll: true });
  disabled.disabled = true;
}

export class Progress {
  private readonly run: HTMLButtonElement;
  private readonly cancel: HTMLButtonElement;
  private readonly bar: HTMLProgressElement;
  private readonly state: HTMLElement;

  /** @param prefix starts the ids of the view's form and of its controls. */
  constructor(
    private readonly activity: Activity,
    private readonly prefix: string,
  ) {
    this.run = byId(`${prefix}-run`);
    this.cancel = byId(`${prefix}-cancel`);
    this.bar = byId(`${prefix}-progress`);
    this.state = byId(`${prefix}-state`);
    this.cancel.onclick = () => activity.stop();
  }

  /** Shows work of unknown length, until the signal aborts. @param ending gives the last words. */
  show(label: string, signal: AbortSignal, ending: () => string): void {
    const { run, cancel, bar, state } = this;
    state.textContent = label;
    bar.removeAttribute('value');
    enableOnly(cancel, run);
    // On a narrow screen the results, with Cancel at their top, are below the form.
    cancel.closest('.card')!.scrollIntoView({ block: 'nearest' });
    // At the abort itself, and not when the work notices it: by then the page is the next task's.
    signal.addEventListener('abort', () => {
      bar.value = 0;
      state.textContent = ending();
      enableOnly(run, cancel);
    });
  }

  /** Makes the view's form run steps. @param plan throws if what is in the form makes no sense. */
  runOnSubmit(plan: () => Plan): void {
    byId(`${this.prefix}-form`).onsubmit = (event) => {
      event.preventDefault();
      this.activity.start(async (signal) => {
        this.state.textContent = '';
        await this.runSteps(plan(), signal);
        this.activity.stop();
      });
    };
  }

  private async runSteps(plan: Plan, signal: AbortSignal): Promise<void> {
    const { steps } = plan;
    const bench = new Bench({
      contestMs: CONTEST_MS,
      patience: PATIENCE,
      signal,
      isFatal: isDownloadError,
    });
    let done = 0;
    signal.addEventListener('abort', () => plan.onEnd?.());
    this.show('', signal, () => {
      if (done < steps.length) return `Stopped after ${done} of ${steps.length}.`;
      return plan.hasCompared() ? 'Done.' : 'Nothing could be compared: the reasons are below.';
    });
    const relabel = (label: string) =>
      void (this.state.textContent = `${done + 1} of ${steps.length}: ${label}`);
    for (const step of steps) {
      Object.assign(this.bar, { max: steps.length, value: done + 0.5 });
      relabel(step.label);
      await step.run(bench, relabel);
      signal.throwIfAborted();
      done++;
    }
  }
}
