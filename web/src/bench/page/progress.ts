import type { Activity } from '../../ui/activity.ts';
import { byId } from '../../ui/dom.ts';
import { Bench } from '../measure.ts';

/** A little longer than the command line's, since a visitor's machine is seldom quiet. */
const CONTEST_MS = 600;

export interface Step {
  label: string;
  run(bench: Bench): Promise<void>;
}

/**
 * Makes the view's form run steps, with progress and Cancel.
 * @param prefix starts the ids of the form and of its controls.
 * @param plan gives the steps, or throws if what is in the form makes no sense.
 */
export function runOnSubmit(activity: Activity, prefix: string, plan: () => Step[]): void {
  const [run, cancel] = ['run', 'cancel'].map((name) =>
    byId<HTMLButtonElement>(`${prefix}-${name}`),
  );
  const progress = byId<HTMLProgressElement>(`${prefix}-progress`);
  const state = byId(`${prefix}-state`);

  /** Only one of the buttons is enabled at a time, and the keyboard's focus moves with it. */
  function enableOnly(enabled: HTMLButtonElement, disabled: HTMLButtonElement): void {
    enabled.disabled = false;
    if (document.activeElement === disabled) enabled.focus({ preventScroll: true });
    disabled.disabled = true;
  }

  async function runSteps(signal: AbortSignal): Promise<void> {
    const steps = plan();
    const bench = new Bench(CONTEST_MS, signal);
    enableOnly(cancel, run);
    // On a narrow screen the results are below the form.
    progress.parentElement!.scrollIntoView({ block: 'nearest' });
    let done = 0;
    try {
      for (const step of steps) {
        Object.assign(progress, { max: steps.length, value: done + 0.5 });
        state.textContent = `${done + 1} of ${steps.length}: ${step.label}`;
        await step.run(bench);
        done++;
      }
    } finally {
      bench.sessions.closeAll();
      progress.value = 0;
      state.textContent =
        done === steps.length ? 'Done.' : `Stopped after ${done} of ${steps.length}.`;
      enableOnly(run, cancel);
    }
  }

  cancel.onclick = () => activity.stop();
  byId(`${prefix}-form`).onsubmit = (event) => {
    event.preventDefault();
    activity.start(runSteps);
  };
}
