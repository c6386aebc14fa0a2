// The benchmark's choices: engines, threads and cases.
import { byId, element } from '../../ui/dom.ts';
import { cases, GROUPS, YARDSTICKS, type Peer, type Selection } from '../cases.ts';
import { allThreads } from '../report.ts';

/** A spread of cases that takes about a quarter of a minute. */
const QUICK =
  /^model\/(blazeface|movenet|selfie)|^dense\/(matMul 1024|conv 3x3,|depthwise 3)|^memory\/(exp|softmax|transpose)|^training\/dense/;

/** `released` is not offered: only the command line can build it. */
export const ENGINE_NAMES = {
  wasm: 'tfjs wasm',
  cpu: 'tfjs cpu (slow)',
  ort: 'ONNX Runtime',
  litert: 'LiteRT',
  pffft: 'PFFFT',
};

const caseName = (id: string): string => id.slice(id.indexOf('/') + 1);

function choice(type: string, name: string, value: string, text: string, checked: boolean) {
  return element(
    'label',
    { className: 'choice' },
    element('input', { type, name, value, checked }),
    text,
  );
}

function groupOfCases(group: string, title: string): HTMLElement {
  const choices = cases
    .filter((benchCase) => benchCase.group === group)
    .map(({ id }) => choice('checkbox', 'case', id, caseName(id), QUICK.test(id)));
  const boxes = choices.map((label) => label.querySelector('input')!);
  const all = element('input', { type: 'checkbox', ariaLabel: `All of: ${title}` });
  const count = element('small');
  const details = element(
    'details',
    {},
    element('summary', {}, title, count),
    element('label', { className: 'choice' }, all, element('i', {}, 'All')),
    ...choices,
  );
  function recount(): void {
    const chosen = boxes.filter((box) => box.checked).length;
    count.textContent = chosen ? ` ${chosen}/${boxes.length}` : '';
    all.checked = chosen === boxes.length;
    all.indeterminate = chosen > 0 && !all.checked;
  }
  all.onchange = () => boxes.forEach((box) => (box.checked = all.checked));
  details.onchange = recount;
  recount();
  return details;
}

export function fillForm(): void {
  byId('bench-engines').append(
    ...Object.entries(ENGINE_NAMES).map(([name, text]) =>
      choice('checkbox', 'peer', name, text, name === 'wasm'),
    ),
    choice(
      'checkbox',
      'peer',
      Object.keys(YARDSTICKS).join(),
      'Yardsticks, such as the peak',
      false,
    ),
  );
  const most = allThreads();
  const counts =
    most > 1 ? { 1: 'One', [most]: `All ${most}`, [`1,${most}`]: 'Both' } : { 1: 'One' };
  byId('bench-threads').append(
    ...Object.entries(counts).map(([value, text]) =>
      choice('radio', 'threads', value, text, value === String(most)),
    ),
  );
  byId('bench-cases').append(
    // The site has neither the quantised and ONNX models, nor the apps' libraries and their camera.
    ...Object.entries(GROUPS)
      .filter(([group]) => !['quantised', 'onnx', 'decoder', 'app'].includes(group))
      .map(([group, title]) => groupOfCases(group, title)),
  );
}

export function readForm(form: HTMLFormElement): Selection {
  const data = new FormData(form);
  const listed = (name: string) => data.getAll(name).flatMap((value) => String(value).split(','));
  return {
    cases: cases.filter(({ id }) => data.getAll('case').includes(id)),
    peers: listed('peer') as Peer[],
    threads: listed('threads').map(Number),
  };
}
