import { element } from './dom.ts';
import { handOnFocus } from './focus.ts';

/** A view's banner for what went wrong. */
export class Problem {
  private readonly banner: HTMLElement;
  /** Whose failure is shown. */
  owner?: object;

  constructor(private readonly section: HTMLElement) {
    this.banner = section.querySelector('.problem')!;
  }

  /** If a text field has the focus, the message is taken to be about it, and stands by its form. */
  show(owner: object, message: string, retry?: () => void): void {
    const { banner, section } = this;
    this.clear();
    this.owner = owner;
    const field = section.querySelector<HTMLInputElement>('[type=text]:focus, textarea:focus');
    if (field?.form) field.form.before(banner);
    else section.prepend(banner);
    banner.append(message);
    if (retry) banner.append(' ', element('button', { onclick: retry }, 'Try again'));
    const close = { className: 'close', ariaLabel: 'Close', onclick: () => this.clear() };
    banner.append(element('button', close));
    for (const each of [banner, field]) each?.scrollIntoView({ block: 'nearest' });
  }

  clear(): void {
    handOnFocus(this.banner, this.banner.parentElement!);
    this.banner.replaceChildren();
    this.owner = undefined;
  }
}
