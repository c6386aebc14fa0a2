// Where sound comes from. Each source gives mono samples at the model's rate.
import { frequencyOf, SAMPLE_RATE, WINDOW_SAMPLES } from '../../shared/chord.ts';
import { DownloadError, MISSING_CODE } from '../../shared/errors.ts';
import { openDevice, requireLive } from '../../ui/devices.ts';
import tapUrl from './tap.ts?worker&url';

export type Samples = Float32Array<ArrayBuffer>;

/** More of a file than this would be too fine to see. */
export const LONGEST_SECONDS = 30;
/** Less than this is a click, and resampling may leave nothing of it. */
const SHORTEST_MS = 5;

export function bufferOf(samples: Samples, sampleRate = SAMPLE_RATE): AudioBuffer {
  const buffer = new AudioBuffer({ length: samples.length, sampleRate });
  buffer.copyToChannel(samples, 0);
  return buffer;
}

/** Mixes the start of the buffer down to one channel, and resamples it. */
async function render(buffer: AudioBuffer, length: number): Promise<Samples> {
  const context = new OfflineAudioContext(1, length, SAMPLE_RATE);
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.start();
  return (await context.startRendering()).getChannelData(0);
}

/** The opening bars of Bach's Prelude in C, on a plucked tone. */
export function tune(): Samples {
  const bars = [
    [60, 64, 67, 72, 76],
    [60, 62, 69, 74, 77],
    [59, 62, 67, 74, 77],
    [60, 64, 67, 72, 76],
  ];
  const notes = bars.flatMap((bar) => [...bar, ...bar.slice(2)]);
  const [step, ring] = [0.22, 0.5].map((seconds) => Math.round(seconds * SAMPLE_RATE));
  const samples = new Float32Array(notes.length * step + ring);
  notes.forEach((note, n) => {
    for (let i = 0; i < ring; i++) {
      const phase = (2 * Math.PI * frequencyOf(note) * i) / SAMPLE_RATE;
      const tone = Math.sin(phase) + 0.3 * Math.sin(2 * phase) + 0.12 * Math.sin(3 * phase);
      samples[n * step + i] += 0.3 * tone * Math.min(1, i / 200) * (1 - i / ring) ** 2;
    }
  });
  return samples;
}

export async function readSound(file: File): Promise<{ samples: Samples; isCut: boolean }> {
  let buffer: AudioBuffer;
  try {
    buffer = await new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(
      await file.arrayBuffer(),
    );
  } catch {
    throw new Error(`${file.name} is not a sound that this browser can read. Try a WAV or an MP3.`);
  }
  if (1000 * buffer.duration < SHORTEST_MS) {
    throw new Error(`${file.name} is too short: a sound must last at least ${SHORTEST_MS} ms.`);
  }
  const length = Math.min(buffer.length, LONGEST_SECONDS * SAMPLE_RATE);
  return { samples: await render(buffer, length), isCut: length < buffer.length };
}

/** Listens until the signal aborts. The function that it gives fetches the last two seconds. */
export async function listen(signal: AbortSignal): Promise<() => Promise<Samples>> {
  const mediaStream = await openDevice('microphone', signal);
  // At the device's own rate: Firefox connects a microphone to no other.
  const context = new AudioContext();
  signal.addEventListener('abort', () => void context.close());
  await context.audioWorklet.addModule(tapUrl).catch(() => {
    throw new DownloadError(MISSING_CODE);
  });
  const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: 'explicit' } as const;
  const tap = new AudioWorkletNode(context, 'tap', options);
  const recent = new Float32Array(Math.ceil((WINDOW_SAMPLES * context.sampleRate) / SAMPLE_RATE));
  tap.port.onmessage = ({ data }: MessageEvent<Float32Array>) =>
    recent.copyWithin(0, data.length).set(data, recent.length - data.length);
  new MediaStreamAudioSourceNode(context, { mediaStream }).connect(tap);
  return () => {
    requireLive(mediaStream, 'microphone');
    return render(bufferOf(recent, context.sampleRate), WINDOW_SAMPLES);
  };
}
