/** What convolutions and fully connected layers share: the bias, the activation, and quantised weights. */
import type { Follower } from '../../../graph/epilogue';
import { refuse } from '../../../graph/errors';
import type { Shape, Value } from '../../../graph/types';
import { reshaped } from '../../../graph/value';
import { roundedToBytes } from '../../../model/dynamic-quantization';
import { gridOf } from '../../../model/quantization';
import { realWeights } from '../../../model/weights';
import { cast } from '../../../ops/common/elementwise';
import { applyFollowers } from '../../../ops/common/product';
import type { Geometry } from '../../../ops/common/window';
import { isWhole } from '../../../ops/elementwise/compound';
import type { Activation } from '../schema/options';
import { clampOf, follower, followersOf } from './activations';
import { optionalInput, type Call } from './call';
import { isDense, timesNibbles } from './matrices';
import { hybridProduct, integerLayer } from './quantized';

/** The product of data and weights, and then `followers`. */
export type Product = (x: Value, weights: Value, followers: Follower[]) => Value;

export function shapeOf(call: Call, index: number, name: string, rank: number): Shape {
  const shape = call.shape(index);
  if (shape.length !== rank) refuse(`${name} must have rank ${rank}, not shape [${shape.join()}]`);
  return shape;
}

export function mismatch(input: Shape, filter: Shape): never {
  refuse(`a filter of [${filter.join()}] does not suit an input of [${input.join()}]`);
}

interface Layer {
  /** The index of the data among the inputs. The weights are input 1, and the bias follows both. */
  readonly data?: 0 | 2;
  readonly channels: number;
  readonly activation: Activation;
  /** How many elements of float data share a grid if the weights are quantised. The default is an image. */
  readonly span?: number;
  /** The layer as a 2-D convolution by a row of weights for each channel, if it is one. */
  readonly plain?: Geometry;
}

/** An integer bias has the scale of the products. */
function biasOf(call: Call, data: number, channels: number): Follower[] {
  const { graph } = call;
  const given = optionalInput(call, data === 0 ? 2 : 3);
  if (!given) return [];
  const bias = cast(graph, reshaped(given, [channels]), 'float32');
  const [ofData, ofWeights] = [data, 1].map((index) => gridOf(call.tensor(index)));
  if (!isWhole(given) || !ofData || !ofWeights) return [follower('Add', bias)];
  const scales = Array.from(ofWeights.scales, (each) => each * ofData.scales[0]);
  const scale = graph.fromElements([scales.length], 'float32', scales);
  return [follower('Add', call.apply('Multiply', bias, scale))];
}

/** `product` with its bias and activation, in the arithmetic that the types of its tensors call for. */
export function layer(
  call: Call,
  { data = 0, channels, activation, span, plain }: Layer,
  product: Product,
): Value {
  const { graph } = call;
  const bytes = plain && integerLayer(call, plain, clampOf(activation));
  if (bytes) return bytes;
  const isHybrid = gridOf(call.tensor(1)) && !gridOf(call.tensor(data));
  const takesTanh = isHybrid && call.operator.name === 'FULLY_CONNECTED';
  const activating = (takesTanh ? followersOf : clampOf)(activation);
  const followers = [...biasOf(call, data, channels), ...activating];
  let x = call.input(data);
  // LiteRT rounds float data to 8 bits before it meets quantised weights. That moves the results by
  // more than float rounding does, so it is done here too.
  if (isHybrid && x.size > 0) {
    const length = span ?? x.size / x.shape[0];
    const { hasMislabelledWeights } = call.operator.attributes;
    const result = plain && hybridProduct(call, plain, followers, length, hasMislabelledWeights);
    if (result) return result;
    x = reshaped(
      roundedToBytes(graph, reshaped(x, [x.size / length, length]), [1], false),
      x.shape,
    );
  }
  const sums =
    plain &&
    isDense(call, plain.window) &&
    timesNibbles(call, reshaped(x, [x.size / plain.window.inChannels, plain.window.inChannels]));
  if (sums) return reshaped(applyFollowers(graph, sums, followers), plain.outShape);
  return product(x, realWeights(call, 1), followers);
}
