import type { Activity } from './activity.ts';
import { byId } from './dom.ts';
import { handOnFocus, isOnScreen } from './focus.ts';

/** What a view is working on: a line of text, a progress bar, and its form's Run and Cancel. */
export class RunState {
  readonly run: HTMLButtonElement;
  private readonly cancel: HTMLButtonElement;
  readonly bar: HTMLProgressElement;
  readonly state: HTMLElement;

  /** @param prefix starts the ids of the view's form and of its controls. */
  constructor(
    protected readonly activity: Activity,
    protected readonly prefix: string,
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
    cancel.disabled = false;
    // On a narrow screen the results, with Cancel at their top, are below the form.
    cancel.closest('.card')!.scrollIntoView({ block: 'nearest' });
    const field = run.form!.querySelector<HTMLElement>(':focus');
    handOnFocus(field && !isOnScreen(field) ? field : run, cancel);
    run.disabled = true;
    // At the abort itself, and not when the work notices it: by then the page is the next task's.
    signal.addEventListener('abort', () => {
      bar.value = 0;
      state.textContent = ending();
      run.disabled = false;
      handOnFocus(cancel, run, state);
      cancel.disabled = true;
    });
  }
}
