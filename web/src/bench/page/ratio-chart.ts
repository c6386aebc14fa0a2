// Each result as a bar from 1 to its ratio, on a log scale: a win goes right, a loss left.
import { rounded, threadsInWords } from '../../shared/words.ts';
import { element } from '../../ui/dom.ts';
import { isEngine } from '../cases.ts';
import { isMismatch, type Result } from '../result.ts';
import { subjectOf } from '../tables.ts';

/** A yardstick is neither won nor lost against, and a wrong answer never wins. */
export function outcomeClass(result: Result): string {
  if (isMismatch(result)) return 'loss';
  if (result.ratio === undefined || result.lanes.unproven || !isEngine(result.peer)) return '';
  return result.ratio < 1 ? 'loss' : 'win';
}

export function ratioBars(results: Result[]): HTMLElement[] {
  const rated = results.filter(({ ratio }) => ratio !== undefined);
  const logs = rated.map(({ ratio }) => Math.log2(ratio!));
  const [low, high] = [Math.min(0, ...logs), Math.max(1, ...logs)];
  const across = (length: number) => `${(100 * length) / (high - low)}%`;
  return rated.map((result, i) => {
    const { id, peer, threads, ratio } = result;
    const bar = element('span');
    bar.style.marginLeft = across(Math.min(0, logs[i]) - low);
    bar.style.width = across(Math.abs(logs[i]));
    const track = element('div', { className: 'track' }, bar);
    track.style.setProperty('--even', across(-low));
    const against = `${peer}, ${threadsInWords(threads)}${subjectOf(result)}${isMismatch(result) ? ', outputs differ' : ''}`;
    return element(
      'li',
      { className: outcomeClass(result) },
      element('span', { className: 'label' }, `${id} `, element('small', {}, against)),
      track,
      element('b', {}, `${rounded(ratio!)}×`),
    );
  });
}
