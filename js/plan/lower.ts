/** Turns nodes into commands. Every choice here follows from shapes, never from data or threads. */
import { pushLoops } from '../graph/broadcast';
import { is, parameterBits, type Command, type NodeOf, type Operations } from '../graph/operations';
import { Storage, type Node, type Value } from '../graph/types';
import type { Native } from '../loader/instance';
import { sourcesOf, type Keeper, type Lowering, type Recipe } from './command';
import { Joins } from './joins';
import { lowerProduct, ROUTED_OPS, type RoutedOp } from './products';
import { lowerRecurrence } from './lower-recurrence';

/** cc/kernels/elementwise/program.h describes the code. */
function lowerElementwise(
  { attributes: instructions, inputs, outputs }: NodeOf<'elementwise'>,
  to: Lowering,
): void {
  const { size } = outputs[0];
  const code: number[] = [];
  let overwritable = 0;
  let next = 0;
  for (let index = 0; index < instructions.length; index++) {
    const { operator, operands, parameters, shape } = instructions[index];
    code.push(operator.address);
    for (const instructionsBack of operands) {
      if (instructionsBack > 0) {
        code.push(instructionsBack - index - 1);
        continue;
      }
      const x = inputs[next];
      if (x.size === size) overwritable |= 1 << next;
      next++;
      if (x.size === size || x.size === 1) {
        code.push(1, size, x.size === 1 ? 0 : 1);
      } else {
        code.push(shape.length);
        pushLoops(code, x.shape, x.size, shape);
      }
    }
    for (const value of parameters) code.push(0, parameterBits(operator, value));
  }
  to.call('runProgram', inputs, [code, size], overwritable);
}

function lowerFourier({ attributes, inputs: [x] }: NodeOf<'fourier'>, to: Lowering): void {
  const { transform, rows, length } = attributes;
  const inputs = [x];
  if (length > 1) {
    const bytes = to.native.fftPlanBytes(length);
    inputs.push(
      to.made({ kernel: 'makeFftPlan', source: null, attributes: [length], key: [length], bytes }),
    );
  }
  if (transform === 'real') to.call('realFft', inputs, [rows, length]);
  else if (transform === 'inverseReal') to.call('inverseRealFft', inputs, [rows, length]);
  else to.call('fft', inputs, [rows, length, transform === 'inverse']);
}

type Lowerings = {
  [Name in Exclude<keyof Operations, 'replay' | RoutedOp>]: (
    node: NodeOf<Name>,
    to: Lowering,
  ) => void;
};

const LOWERINGS = new Map(
  Object.entries({
    elementwise: lowerElementwise,
    fourier: lowerFourier,
    recur: lowerRecurrence,
    layerNorm: ({ inputs, attributes }: NodeOf<'layerNorm'>, to: Lowering) =>
      to.call('layerNorm', inputs, attributes, 1),
    widenWeights: ({ inputs, attributes }: NodeOf<'widenWeights'>, to: Lowering) =>
      to.call('widenNibbles', inputs, attributes),
    scatter: ({ inputs, attributes }: NodeOf<'scatter'>, to: Lowering) =>
      to.call('scatter', inputs, attributes, 1),
  } satisfies Lowerings & Record<string, unknown>) as [
    string,
    (node: Node, to: Lowering) => void,
  ][],
);
for (const op of ROUTED_OPS) LOWERINGS.set(op, lowerProduct);

/** A recipe's result. It may be too large for any heap, which is found later. */
export function resultOf({ bytes }: Pick<Recipe, 'bytes'>, references: number): Value {
  return {
    shape: [bytes],
    size: bytes,
    dtype: 'uint8',
    storage: new Storage(bytes, references),
    offset: 0,
    dataId: null,
  };
}

class CommandList implements Lowering {
  readonly commands: Command[] = [];
  route: string | null = null;
  private node!: Node;
  private outputs!: readonly Value[];

  constructor(
    readonly native: Native,
    private readonly keeper: Keeper,
    private readonly joins: Joins | null,
  ) {}

  add(node: Node): void {
    this.node = node;
    this.outputs = node.outputs;
    this.route = null;
    const lowering = LOWERINGS.get(node.op);
    if (lowering) return lowering(node, this);
    if (this.joins === null || !is(node, 'concat'))
      return this.call(node.op as Command['kernel'], node.inputs, node.attributes);
    const [, rows, rowBytes] = node.attributes;
    for (const { parts, edges } of this.joins.copiesOf(node))
      this.call('concat', parts, [edges, rows, rowBytes]);
  }

  strideOfRows(length: number): number {
    const destination = this.joins?.take(this.outputs[0], length);
    if (destination) this.outputs = [destination.start];
    return destination?.stride ?? length;
  }

  call(
    kernel: Command['kernel'],
    inputs: readonly Value[],
    attributes: unknown,
    overwritable = 0,
    outputs = this.outputs,
  ): void {
    const { node, route } = this;
    this.commands.push({
      kernel,
      attributes: attributes as Command['attributes'],
      inputs,
      outputs,
      overwritable,
      node,
      route,
    });
  }

  temporary(bytes: number): Value {
    return resultOf({ bytes }, 0);
  }

  kept(recipe: Recipe): Value | null {
    const found = this.keeper(recipe, this.node);
    if (found?.isNew) this.make(recipe, found.value);
    return found?.value ?? null;
  }

  made(recipe: Recipe): Value {
    const kept = this.kept(recipe);
    if (kept) return kept;
    const value = this.temporary(recipe.bytes);
    this.make(recipe, value);
    return value;
  }

  private make(recipe: Recipe, result: Value): void {
    this.call(recipe.kernel, sourcesOf(recipe), recipe.attributes, 0, [result]);
  }
}

export function lower(nodes: readonly Node[], native: Native, keeper: Keeper): Command[] {
  const list = new CommandList(native, keeper, Joins.of(nodes));
  for (const node of nodes) list.add(node);
  return list.commands;
}
