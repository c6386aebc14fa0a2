// Runs a form's steps on a bench, with progress and Cancel.
import { isDownloadError } from '../../shared/errors.ts';
import { byId } from '../../ui/dom.ts';
import { RunState } from '../../ui/run-state.ts';
import { inFront } from '../../ui/tab.ts';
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

export class Progress extends RunState {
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
      takeTurn: (turn) => inFront(signal, turn),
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
