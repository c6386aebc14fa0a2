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

const builtInChord = async (): Promise<Clip> => ({ name: 'a chord', samples: chord() });

async function show(clip: Clip, signal: AbortSignal): Promise<void> {
  const analysis = await runOn('lanes', signal, (api) => api.analyse(clip.samples));
  showAnalysis(analysis);
  byId('sound-name').textContent = clip.name;
  byId('sound-length').textContent = `${rounded(clip.samples.length / SAMPLE_RATE, 2)} s`;
  byId('sound-fft').textContent = milliseconds(analysis.spectrogramMs);
  byId('sound-model').textContent = milliseconds(analysis.notesMs);
}

export function mount(activity: Activity): View {
  const [microphoneButton, playButton] = [byId('sound-microphone'), byId('sound-play')];
  const [microphone, player] = [activity.beside(), activity.beside()];
  /** The visitor's last choice that could be read. It is this that is analysed, and played. */
  let chosen = builtInChord();

  /** Shows the chosen sound, and then reports the failure of `reading`, if it has one. */
  function analyse(reading?: Promise<Clip>): void {
    activity.start(async (signal) => {
      const busy = byId('sound-busy');
      signal.addEventListener('abort', () => (busy.hidden = true));
      busy.hidden = false;
      // The choice before an unreadable file may not have been shown yet.
      await show(await chosen, signal);
      busy.hidden = true;
      await reading;
    });
  }

  function open(clip: Promise<Clip>): void {
    const before = chosen;
    chosen = clip.catch(() => before);
    player.stop();
    microphone.stop();
    analyse(clip);
  }

  /** The chosen sound keeps the view until the microphone is open, which may be never. */
  async function follow(signal: AbortSignal): Promise<void> {
    player.stop();
    pressUntil(microphoneButton, signal);
    const latest = await listen(signal);
    signal.throwIfAborted();
    let isHeard = false;
    signal.addEventListener('abort', () => isHeard || analyse());
    // Takes the place of an analysis, and of its failure.
    activity.start(async () => {});
    for (;;) {
      const clip = { name: 'the microphone', samples: await latest() };
      await show(clip, signal);
      [chosen, isHeard] = [Promise.resolve(clip), true];
      await new Promise(requestAnimationFrame);
    }
  }

  async function play(signal: AbortSignal): Promise<void> {
    microphone.stop();
    pressUntil(playButton, signal);
    // Made within the press, or the browser may keep it silent.
    const context = new AudioContext();
    signal.addEventListener('abort', () => void context.close());
    const { samples } = await chosen;
    signal.throwIfAborted();
    const source = new AudioBufferSourceNode(context, { buffer: bufferOf(samples) });
    source.connect(context.destination);
    source.onended = () => signal.aborted || player.stop();
    source.start();
  }

  microphone.toggleBy(microphoneButton, follow);
  player.toggleBy(playButton, play);
  byId('sound-chord').onclick = () => open(builtInChord());
  byId('sound-tune').onclick = () => open(Promise.resolve({ name: 'a tune', samples: tune() }));
  activity.onFiles(byId('sound-file'), ([file]) => open(clipOf(file)));
  return { enter: () => open(chosen) };
}
