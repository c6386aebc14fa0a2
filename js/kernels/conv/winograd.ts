/** When a convolution takes the path of cc/kernels/conv/winograd.h. */
import { native } from '../../backend/native';
import { Layout, type Packing } from '../../backend/packed';
import type { Window, WindowAxis } from '../window';

// Below either of these, the transforms measured as dear as the multiplications that they save.
const MIN_CHANNELS = 24;
const MIN_SIDE = 6;

export function suitsWinograd({ inChannels, outChannels, depth, height, width }: Window): boolean {
  const suits = ({ taps, stride, dilation, output }: WindowAxis): boolean =>
    taps === 3 && stride === 1 && dilation === 1 && output >= MIN_SIDE;
  const isFlat =
    depth.input === 1 && depth.output === 1 && depth.taps === 1 && depth.padBefore === 0;
  return (
    Math.min(inChannels, outChannels) >= MIN_CHANNELS && isFlat && suits(height) && suits(width)
  );
}

export function winogradPacking({ inChannels, outChannels }: Window): Packing {
  return {
    key: [Layout.winograd, inChannels, outChannels],
    floats: 16 * inChannels * native.packedWidth(outChannels),
    pack: (from, to) => native.packWinogradFilter(from, inChannels, outChannels, to),
  };
}
