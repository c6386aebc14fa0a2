import { chord, SAMPLE_RATE } from '../../shared/chord.ts';
import { milliseconds, rounded } from '../../shared/words.ts';
import { pressUntil, type Activity, type View } from '../../ui/activity.ts';
import { byId } from '../../ui/dom.ts';
import { runOn } from '../workers.ts';
import { showAnalysis } from './picture.ts';
import { bufferOf, listen, LONGEST_SECONDS, readSound, tune, type Samples } from './sources.ts';

interface Clip {
  name: string;
  samples: Samples;
}

async function clipOf(file: File): Promise<Clip> {
  const { samples, isCut } = await readSound(file);
  return { name: isCut ? `the first ${LONGEST_SECONDS} s of ${file.name}` : file.name, samples };
}

export function mount(activity: Activity): View {
  const [microphoneButton, playButton] = [byId('sound-microphone'), byId('sound-play')];
  const builtInChord = (): Clip => ({ name: 'a chord', samples: chord() });
  let shown = builtInChord();

  async function show(clip: Clip, signal: AbortSignal): Promise<void> {
    const analysis = await runOn('lanes', signal, (api) => api.analyse(clip.samples));
    shown = clip;
    showAnalysis(analysis);
    byId('sound-name').textContent = clip.name;
    byId('sound-length').textContent = `${rounded(clip.samples.length / SAMPLE_RATE, 2)} s`;
    byId('sound-fft').textContent = milliseconds(analysis.spectrogramMs);
    byId('sound-model').textContent = milliseconds(analysis.notesMs);
  }

  const open = (load: () => Clip | Promise<Clip>) =>
    activity.start(async (signal) => show(await load(), signal));

  async function follow(signal: AbortSignal): Promise<void> {
    pressUntil(microphoneButton, signal);
    const latest = await listen(signal);
    for (;;) {
      await show({ name: 'the microphone', samples: await latest() }, signal);
      await new Promise(requestAnimationFrame);
    }
  }

  async function play(signal: AbortSignal): Promise<void> {
    pressUntil(playButton, signal);
    const context = new AudioContext();
    signal.addEventListener('abort', () => void context.close());
    const source = new AudioBufferSourceNode(context, { buffer: bufferOf(shown.samples) });
    source.connect(context.destination);
    source.onended = () => signal.aborted || activity.stop();
    source.start();
  }

  const toggle = (button: HTMLElement, task: (signal: AbortSignal) => Promise<void>) =>
    (button.onclick = () =>
      button.ariaPressed === 'true' ? activity.stop() : activity.start(task));

  toggle(microphoneButton, follow);
  toggle(playButton, play);
  byId('sound-chord').onclick = () => open(builtInChord);
  byId('sound-tune').onclick = () => open(() => ({ name: 'a tune', samples: tune() }));
  activity.onFiles(byId('sound-file'), ([file]) => open(() => clipOf(file)));
  return { enter: () => open(() => shown) };
}
