import { isDownloadError, messageOf } from '../shared/errors.ts';
import { Problem } from './problem.ts';

/** Ends itself when its signal aborts, and may throw to do so. */
type Task = (signal: AbortSignal) => Promise<void>;

export interface View {
  /** Called each time that the view is shown. */
  enter?: () => void;
}

/** What a view is doing: one task at a time, whose failure becomes a message in the view. */
export class Activity {
  private controller?: AbortController;
  private readonly others: Activity[] = [];

  constructor(
    readonly section: HTMLElement,
    private readonly problem = new Problem(section),
    private readonly isBeside = false,
  ) {}

  /** Stops the task before it. */
  start(task: Task): void {
    this.stop();
    // What is beside the view's main work does not cure that work's failure.
    if (!this.isBeside || this.problem.owner === this) this.problem.clear();
    const controller = (this.controller = new AbortController());
    task(controller.signal).catch((error) => {
      if (controller.signal.aborted) return;
      controller.abort();
      if (!isDownloadError(error)) return this.problem.show(this, messageOf(error));
      this.problem.show(this, `${messageOf(error)} Check the connection.`, () => this.start(task));
    });
  }

  stop(): void {
    this.controller?.abort();
  }

  /** A second line of work in the same view, which neither stops this one nor is stopped by it. */
  beside(): Activity {
    const other = new Activity(this.section, this.problem, true);
    this.others.push(other);
    return other;
  }

  /** Stops all that the view does. */
  leave(): void {
    for (const activity of [...this.others, this]) activity.stop();
  }

  /** Makes a button start the task, or stop it while the task shows it as pressed. */
  toggleBy(button: HTMLElement, task: Task): void {
    button.onclick = () => (button.ariaPressed === 'true' ? this.stop() : this.start(task));
  }

  /** Hands over the files that are chosen in `input`, or dropped anywhere on the view. */
  onFiles(input: HTMLInputElement, receive: (files: File[]) => void): void {
    const { section } = this;
    input.onchange = () => {
      if (input.files?.length) receive([...input.files]);
      input.value = '';
    };
    section.ondragover = () => section.classList.add('dropping');
    section.ondragleave = () => section.classList.remove('dropping');
    section.ondrop = ({ dataTransfer }) => {
      section.classList.remove('dropping');
      if (dataTransfer?.files.length) receive([...dataTransfer.files]);
      else this.problem.show(this, 'That was not a file. Save it first, then drop the file here.');
    };
  }
}

/** Shows `button` as pressed until the signal aborts. */
export function pressUntil(button: HTMLElement, signal: AbortSignal): void {
  button.ariaPressed = 'true';
  signal.addEventListener('abort', () => (button.ariaPressed = 'false'));
}
