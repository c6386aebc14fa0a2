export function isOnScreen(control: HTMLElement): boolean {
  const { left, top, width, height } = control.getBoundingClientRect();
  // Unlike a comparison with the screen's edges, this knows of a pinned picture that covers it.
  return control.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}

/**
 * Call it before `leaving` is disabled or removed. If the keyboard's focus is there, it goes to the
 * first of the heirs that is on screen, or else to the last. The page does not scroll.
 */
export function handOnFocus(leaving: HTMLElement, ...heirs: HTMLElement[]): void {
  if (!leaving.contains(document.activeElement)) return;
  const heir = heirs.find(isOnScreen) ?? heirs.at(-1)!;
  // Text takes the focus only with this, which does not make it a stop for Tab.
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}
