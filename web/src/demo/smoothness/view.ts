import { loadPhoto } from '../../shared/download.ts';
import { milliseconds } from '../../shared/words.ts';
import type { Activity, View } from '../../ui/activity.ts';
import { byId, element } from '../../ui/dom.ts';
import { runOn } from '../workers.ts';
import { Panel } from './panel.ts';

/** Large enough for a freeze to be plain to see, and small enough for a phone. */
const SIDE = 160;
/** A compiled model is replayed from its third call; the others show it at its steady pace. */
const ROUNDS = 4;

async function smallPhoto(): Promise<ImageData> {
  const context = new OffscreenCanvas(SIDE, SIDE).getContext('2d')!;
  context.imageSmoothingQuality = 'high';
  context.drawImage(await loadPhoto(), 0, 0, SIDE, SIDE);
  return context.getImageData(0, 0, SIDE, SIDE);
}

function showHeadline(panels: Panel[]): void {
  const [ours, theirs] = panels.map(({ longestFreezeMs }) => longestFreezeMs);
  if (ours === undefined || theirs === undefined) return;
  byId('smoothness-headline').replaceChildren(
    element('b', { className: ours < theirs ? '' : 'loss' }, milliseconds(ours)),
    ` is the longest freeze on lanes, against ${milliseconds(theirs)} on wasm`,
  );
}

export function mount(activity: Activity): View {
  const panels = [new Panel('lanes', 'lanes'), new Panel('wasm', 'The old wasm')];
  byId('smoothness-panels').append(...panels.map((panel) => panel.element));
  const state = byId('smoothness-state');

  async function takeTurns(signal: AbortSignal): Promise<void> {
    const working = panels.find(({ turn }) => turn);
    if (working) {
      state.textContent = `Waiting for ${working.backend} to end its turn…`;
      await working.turn;
      signal.throwIfAborted();
    }
    state.textContent = 'Loading the model…';
    const small = await smallPhoto();
    signal.throwIfAborted();
    for (const panel of panels) panel.show(small);
    await Promise.all(
      panels.map(({ backend }) => runOn(backend, signal, (api) => api.loadUpscaler())),
    );
    for (let round = 1; round <= ROUNDS; round++) {
      state.textContent = `Round ${round} of ${ROUNDS}`;
      for (const panel of panels) {
        await panel.upscale(small, signal);
        showHeadline(panels);
        signal.throwIfAborted();
      }
    }
    state.textContent = 'Finished.';
  }

  async function run(signal: AbortSignal): Promise<void> {
    try {
      await Promise.all([...panels.map((panel) => panel.animate(signal)), takeTurns(signal)]);
    } finally {
      if (!signal.aborted) state.textContent = '';
    }
  }

  byId('smoothness-start').onclick = () => activity.start(run);
  return { enter: () => activity.start(run) };
}
