// One backend's half of the view: its picture, and an animation that moves only when its thread answers.
import type { BackendName } from '../../shared/backends.ts';
import { pause } from '../../shared/pause.ts';
import { milliseconds } from '../../shared/words.ts';
import { element } from '../../ui/dom.ts';
import { inFront } from '../../ui/tab.ts';
import { runOn } from '../workers.ts';

/** A pause this long, three frames of a screen, is seen as a stutter. */
const FREEZE_MS = 50;
const TICKS_IN_A_FREEZE = 3;
const TURN_MS = 1200;

function showFreeze(figure: HTMLElement, ms: number): void {
  figure.textContent = milliseconds(ms);
  figure.classList.toggle('loss', ms > FREEZE_MS);
}

export class Panel {
  private readonly canvas = element('canvas', { role: 'img', ariaLabel: 'The picture' });
  private readonly spinner = element('span', { className: 'spinner' });
  private readonly badge = element('span', { className: 'badge' });
  private readonly time = element('dd', { className: 'time' }, '…');
  private readonly longestFreeze = element('dd', { className: 'longest-freeze' }, '…');
  private readonly lastFreeze = element('dd', { className: 'last-freeze' }, '…');
  readonly element: HTMLElement;
  /** Over all turns since the page was opened: a later run has no warm-up left to show. */
  longestFreezeMs?: number;
  /** Set while the backend is at work, and resolves when it no longer is. */
  turn?: Promise<void>;
  private hasAnswered = false;

  constructor(
    readonly backend: BackendName,
    title: string,
  ) {
    const figure = (name: string, value: HTMLElement) =>
      element('div', {}, element('dt', {}, name), value);
    this.element = element(
      'div',
      { className: 'card panel', id: `smoothness-${backend}` },
      element('h2', {}, title),
      element('div', { className: 'stage' }, this.canvas, this.spinner, this.badge),
      element(
        'dl',
        { className: 'figures' },
        figure('Longest freeze', this.longestFreeze),
        figure('In the last turn', this.lastFreeze),
        figure('Upscaling', this.time),
      ),
    );
  }

  show(pixels: ImageData): void {
    Object.assign(this.canvas, { width: pixels.width, height: pixels.height });
    this.canvas.getContext('2d')!.putImageData(pixels, 0, 0);
  }

  /** Asks the thread for an answer on each frame of the screen, until the signal aborts. */
  async animate(signal: AbortSignal): Promise<void> {
    void this.keepLabelled(signal);
    for (;;) {
      await runOn(this.backend, signal, (api) => api.answer());
      this.hasAnswered = true;
      this.spinner.style.rotate = `${performance.now() / TURN_MS}turn`;
      await new Promise(requestAnimationFrame);
    }
  }

  /** A turn that has begun cannot be called off, so it is shown and counted whatever the signal does. */
  async upscale(small: ImageData, signal: AbortSignal): Promise<void> {
    const { pixels, ms, freezeMs } = await inFront(signal, () => {
      this.element.ariaBusy = 'true';
      const turn = runOn(this.backend, new AbortController().signal, (api) => api.upscale(small));
      const end = () => void ((this.element.ariaBusy = 'false'), (this.turn = undefined));
      this.turn = turn.then(end, end);
      return turn;
    });
    this.longestFreezeMs = Math.max(this.longestFreezeMs ?? 0, freezeMs);
    this.show(pixels);
    this.time.textContent = milliseconds(ms);
    showFreeze(this.longestFreeze, this.longestFreezeMs);
    showFreeze(this.lastFreeze, freezeMs);
  }

  /** Counts the page's own ticks without an answer, and not the time: the page may stall too. */
  private async keepLabelled(signal: AbortSignal): Promise<void> {
    for (let silentTicks = 0; !signal.aborted; await pause(FREEZE_MS / TICKS_IN_A_FREEZE)) {
      silentTicks = this.hasAnswered || document.hidden ? 0 : silentTicks + 1;
      this.hasAnswered = false;
      const isFrozen = !!this.turn && silentTicks >= TICKS_IN_A_FREEZE;
      this.element.classList.toggle('frozen', isFrozen);
      this.badge.textContent = isFrozen ? 'Frozen' : this.turn ? 'Working' : '';
    }
  }
}
