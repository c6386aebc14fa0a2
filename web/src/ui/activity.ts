import { messageOf } from '../shared/errors.ts';

export interface View {
  /** Called each time that the view is shown. */
  enter?: () => void;
}

/** What a view is doing: one task at a time, whose failure becomes a message in the view. */
export class Activity {
  private controller?: AbortController;

  constructor(readonly section: HTMLElement) {}

  /** Stops the task before it. A task ends itself when its signal aborts, and may throw to do so. */
  start(task: (signal: AbortSignal) => Promise<void>): void {
    this.stop();
    this.report('');
    const controller = (this.controller = new AbortController());
    task(controller.signal).catch((error) => {
      if (!controller.signal.aborted) this.report(messageOf(error));
      controller.abort();
    });
  }

  stop(): void {
    this.controller?.abort();
  }

  report(message: string): void {
    this.section.querySelector('.problem')!.textContent = message;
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
      else this.report('That was not a file. Save it first, then drop the file here.');
    };
  }
}

/** Shows `button` as pressed until the signal aborts. */
export function pressUntil(button: HTMLElement, signal: AbortSignal): void {
  button.ariaPressed = 'true';
  signal.addEventListener('abort', () => (button.ariaPressed = 'false'));
}
