// Takes a visitor's own model, and asks what its inputs should be.
import { isDownloadError, messageOf } from '../../shared/errors.ts';
import type { Activity, View } from '../../ui/activity.ts';
import { byId, element, tableElement } from '../../ui/dom.ts';
import { chosenModel, namesOf } from '../own/files.ts';
import type { OwnModel } from '../own/ports.ts';
import { fieldsOf } from '../own/workload.ts';
import { Sessions } from '../sessions.ts';
import { planFor } from './model-plan.ts';
import { clearResults } from './model-results.ts';
import { PATIENCE, Progress } from './progress.ts';

async function openModel(files: File[], signal: AbortSignal): Promise<OwnModel> {
  const chosen = await chosenModel(files);
  const worker = new Sessions(PATIENCE, signal).spawn();
  try {
    return await worker.call<OwnModel>((api) => api.openModel(chosen));
  } catch (error) {
    if (isDownloadError(error)) throw error;
    const why = messageOf(error).replace('Cannot load the model: ', '');
    throw new Error(`${chosen.name} could not be loaded: ${why}`, { cause: error });
  } finally {
    worker.close();
  }
}

const fields = (): HTMLInputElement[] => [...byId('model-inputs').querySelectorAll('input')];

function showForm(model: OwnModel): void {
  const labels = fieldsOf(model).map(({ name, note, text }) =>
    element(
      'label',
      {},
      element('code', {}, name),
      ` (${note})`,
      element('input', { type: 'text', value: text, spellcheck: false }),
    ),
  );
  const isOnnx = model.kind === 'own onnx';
  const legend = element('legend', {}, `${isOnnx ? 'Inputs' : 'Input sizes'} of ${model.name}`);
  byId('model-inputs').replaceChildren(legend, ...labels);
  // An ONNX file's fields are those of its axes, so the inputs are listed apart.
  byId('model-ports').hidden = !isOnnx;
  if (isOnnx) {
    const rows = model.inputs.map(({ name, type, dims }) => [
      name,
      type,
      dims ? `[${dims.map((dim) => (dim === '' ? '?' : dim)).join(', ')}]` : 'any',
    ]);
    const table = tableElement({ header: ['Input', 'Type', 'Shape'], rows });
    byId('model-port-table').replaceChildren(table);
  }
  byId('model-form').hidden = false;
}

export function mount(activity: Activity): View {
  const progress = new Progress(activity, 'model');
  /** The form, with its Run, is there only while this is. */
  let opened: OwnModel | undefined;

  async function open(files: File[], signal: AbortSignal): Promise<void> {
    opened = undefined;
    byId('model-form').hidden = true;
    clearResults();
    let isCancelled = true;
    progress.show(`Loading ${namesOf(files)}…`, signal, () => (isCancelled ? 'Stopped.' : ''));
    try {
      const model = await openModel(files, signal);
      signal.throwIfAborted();
      showForm((opened = model));
    } finally {
      isCancelled = false;
    }
    activity.stop();
    (fields().find(({ value }) => value.includes('?')) ?? byId<HTMLElement>('model-run')).focus();
  }

  activity.onFiles(byId('model-files'), (files) => activity.start((signal) => open(files, signal)));
  progress.runOnSubmit(() => {
    clearResults();
    return planFor(
      opened!,
      fields().map(({ value }) => value),
    );
  });
  return {};
}
