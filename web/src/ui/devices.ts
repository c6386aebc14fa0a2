import { messageOf } from '../shared/errors.ts';

const CONSTRAINTS = {
  camera: { video: { width: { ideal: 640 }, facingMode: 'user' } },
  // These filters are made for speech, and would take held notes for noise.
  microphone: {
    audio: { echoCancellation: false, noiseSuppression: false, autoGainControl: false },
  },
};

const CAUSES: Record<string, string> = {
  NotAllowedError: 'permission was refused. Allow it in the address bar, then try again.',
  NotFoundError: 'this device has none.',
  NotReadableError: 'another program may be using it.',
};

/** Opens the device until the signal aborts. Throws an Error that tells the visitor the cause. */
export async function openDevice(
  device: keyof typeof CONSTRAINTS,
  signal: AbortSignal,
): Promise<MediaStream> {
  const refusal = `The ${device} could not be opened`;
  if (!navigator.mediaDevices)
    throw new Error(`${refusal}: the page must be on HTTPS or localhost.`);
  const stream = await navigator.mediaDevices
    .getUserMedia(CONSTRAINTS[device])
    .catch((error: Error) => {
      throw new Error(`${refusal}: ${CAUSES[error.name] ?? messageOf(error)}`);
    });
  const close = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) close();
  signal.throwIfAborted();
  signal.addEventListener('abort', close);
  return stream;
}

/** Throws once the device has been unplugged, or its permission withdrawn. */
export function requireLive(stream: MediaStream, device: keyof typeof CONSTRAINTS): void {
  if (!stream.active) throw new Error(`The ${device} has stopped.`);
}
