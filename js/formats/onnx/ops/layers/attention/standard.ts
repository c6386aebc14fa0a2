/** The Attention of ONNX's own domain. */
import { refuse } from '../../../../../graph/errors';
import type { Value } from '../../../../../graph/types';
import { expectRank, expectShape, reshaped } from '../../../../../graph/value';
import { cast } from '../../../../../ops/common/elementwise';
import { checkedIndices } from '../../../../../ops/common/indices';
import { transpose } from '../../../../../ops/common/rearrange';
import { reduce } from '../../../../../ops/common/reduce';
import { select } from '../../../../../ops/elementwise/compound';
import { pad } from '../../../../../ops/movement/pad';
import { attribute, flag, type Call, type Definition } from '../../call';
import { floatOf } from '../../operands';
import { afterPast, pastLength } from '../past';
import {
  allOf,
  attend,
  lengthMask,
  positionsFrom,
  splitHeads,
  windowMask,
  withRank4,
  type Heads,
} from './heads';

/** Input 3, which hides the keys that it does not reach. */
function givenMask(call: Call, keys: number): Value | null {
  const given = call.optional(3);
  if (!given) return null;
  const mask = withRank4(given.dtype === 'bool' ? given : cast(call.graph, given, 'float32'));
  expectRank(mask, 'attn_mask', 4);
  const missing = keys - mask.shape[3];
  if (missing <= 0) return mask;
  const paddings = [0, 0, 0, missing].map((after) => [0, after]);
  return pad(call.graph, mask, paddings, mask.dtype === 'bool' ? 0 : -Infinity);
}

function reach(call: Call, side: string): number {
  const size = attribute(call, `${side}_window_size`, 'int', -1);
  return size >= 0
    ? size
    : size === -1
      ? Infinity
      : refuse(`a window cannot have a size of ${size}`);
}

function run(call: Call): Value[] {
  const { graph } = call;
  const isJoined = call.input(0).shape.length === 3;
  const [queries, newKeys, newValues] = ['q', 'kv', 'kv'].map((kind, index) => {
    const x = call.input(index);
    if (isJoined) return splitHeads(call, x, attribute(call, `${kind}_num_heads`, 'int'));
    expectRank(x, `input ${index}`, 4);
    return x;
  });
  const [keys, values] = [afterPast(call, 4, newKeys), afterPast(call, 5, newValues)];
  const heads: Heads = [queries, keys.all, values.all];
  const total = keys.all.shape[2];

  const filled = call.optional(6);
  if (filled) expectShape(filled, 'nonpad_kv_seqlen', [queries.shape[0]]);
  const lengths =
    filled && checkedIndices(graph, filled, total, `the length {0} is not in [0, ${total}]`);
  const first =
    lengths && !call.operator.inputs[4]
      ? call.apply('Sub', lengths, queries.shape[2])
      : pastLength(call, 4);
  const [before, after] = [reach(call, 'left'), flag(call, 'is_causal') ? 0 : reach(call, 'right')];
  const given = givenMask(call, total);
  const bias = given?.dtype === 'float32' ? given : null;
  const [batch, count, positions] = queries.shape;
  const seesAll =
    typeof first === 'number' && first + positions - 1 <= before && first + after >= total - 1;
  const mask = allOf(call, [
    bias ? null : given,
    seesAll ? null : windowMask(call, positionsFrom(call, first, positions), total, before, after),
    lengths && lengthMask(call, lengths, total),
  ]);
  const { output, scaled, capped, masked, weights } = attend(call, heads, { biases: [bias], mask });

  // A query that sees no key gives zeros, where a softmax gives NaN.
  const isSeen =
    given || lengths || before < Infinity
      ? allOf(call, [mask, bias && call.apply('NotEqual', bias, -Infinity)])
      : null;
  const seesAny = isSeen && reduce(graph, 'Any', withRank4(isSeen), [3], true);
  const guarded = (x: Value, order: number[]): Value => {
    const [moved, zero] = [transpose(graph, x, order), floatOf(call, 0)];
    return seesAny ? select(graph, transpose(graph, seesAny, order), moved, zero) : moved;
  };
  const mode = attribute(call, 'qk_matmul_output_mode', 'int', 0);
  const stages = [scaled, capped, masked, guarded(weights, [0, 1, 2, 3])];
  // The fused kernel joins the heads, so that comes before the guard.
  const result = guarded(output, isJoined ? [0, 2, 1, 3] : [0, 1, 2, 3]);
  return [
    isJoined ? reshaped(result, [batch, positions, count * output.shape[3]]) : result,
    keys.present,
    values.present,
    stages[mode] ?? refuse(`${mode} is not a qk_matmul_output_mode`),
  ];
}

export const attention: Definition = {
  run,
  resultType: ({ inputs }, index) => inputs[index === 2 ? 2 : 0]?.elementType ?? 'undefined',
};
