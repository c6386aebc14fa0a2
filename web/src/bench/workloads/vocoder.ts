// A vocoder has two tensors at which rounding decides the samples. One is the angles of its sines,
// which reach 80,000, so that a last bit is 0.008. The other is the phases of STFT bins that hold only
// noise. No two runtimes give the same waveform, so the graph is cut at both, and its parts are compared.
import { ModelProto } from '../../../../js/formats/onnx/schema/messages.ts';
import { join, sized, utf8, varint } from '../engines/bytes.ts';
import { floatPort } from '../engines/onnx.ts';
import type { OnnxWorkload, Values } from './workload.ts';

/** The place of `name` in `bytes`, from `start` on. */
function placeOf(bytes: Uint8Array, name: Uint8Array, start: number): number {
  for (let at = bytes.indexOf(name[0], start); at >= 0; at = bytes.indexOf(name[0], at + 1))
    if (name.every((byte, i) => bytes[at + i] === byte)) return at;
  throw new Error('its graph lacks a tensor at which it is to be cut');
}

/** The input that is read in the place of a tensor. It is as long, so that no message changes its size. */
const inputFor = (name: string): string => name.toUpperCase();

/**
 * The workload with the outputs waveform, magnitudes, angles and phases.
 * @param given are the angles and the phases that it goes on from. Without them it takes its own.
 */
export function cutVocoder(workload: OnnxWorkload, given: Values[]): OnnxWorkload {
  const { magnitudes, angles, phases } = workload.vocoder!;
  const cuts = given.map((data, i) => ({ ...[angles, phases][i], data: data as Float32Array }));

  function edited(file: Uint8Array): Uint8Array {
    const graph = ModelProto(file).graph!;
    for (const { name } of cuts) {
      // A name comes first where its tensor is made, and next where that is read.
      const made = placeOf(graph, utf8(name), 0);
      graph.set(utf8(inputFor(name)), placeOf(graph, utf8(name), made + 1));
    }
    const ports = [
      [magnitudes, angles.name, phases.name].map((name) => floatPort('output', name)),
      cuts.map(({ name }) => floatPort('input', inputFor(name))),
    ];
    const start = graph.byteOffset - file.byteOffset;
    const before = file.subarray(0, start - varint(graph.length).length);
    return join(before, sized(graph, ports), file.subarray(start + graph.length));
  }

  const feeds = cuts.map(({ name, channels, data }) => [
    inputFor(name),
    { data, shape: [1, channels, data.length / channels] },
  ]);
  const calls = async () =>
    (await workload.calls()).map((own) => ({ ...own, ...Object.fromEntries(feeds) }));
  return { ...workload, edited, calls };
}

/** What each part gives. The spectrum is taken as complex numbers, so a phase counts as much as its bin. */
export function partsIn([waveform, magnitudes, angles, phases]: Values[]): Values[] {
  const part = (f: (angle: number) => number) =>
    Float32Array.from(magnitudes, (magnitude, i) => magnitude * f(phases[i]));
  return [angles, part(Math.cos), part(Math.sin), waveform];
}
