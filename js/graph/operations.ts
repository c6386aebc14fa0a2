/** The nodes that are more than a kernel's call: passes know them, and plans lower them. */
import type {
  BlockWeights,
  EpilogueSpec,
  IntegerRows,
  MatrixProduct,
  Quantization,
  Window,
} from '#native';
import type { AttributesOf, KernelName } from '../loader/instance';
import type { Operator } from './operators';
import type { Node, Shape, Value } from './types';
import { floatBits } from './value';

export interface Instruction {
  readonly operator: Operator;
  /** For each operand, 0 for the node's next input, or n for the result n instructions back. */
  readonly operands: readonly number[];
  /** Constants that follow the operands. */
  readonly parameters: readonly number[];
  /** What the operands broadcast to. A node's instructions differ in shape, but not in size. */
  readonly shape: Shape;
}

/** A parameter of an instruction, as the operator takes it. */
export const parameterBits = ({ type }: Operator, value: number): number =>
  type === 'float32' ? floatBits(value) : value | 0;

/** The `order` of a frame whose channels are as they came: see cc/kernels/image/frame.h. */
export const IN_ORDER = 0b11_10_01_00;

/** Its inputs are the data, the weights, and then those that its epilogues name by their index. */
export interface Product {
  /** The length of the output's last axis. */
  readonly channels: number;
  readonly epilogue: EpilogueSpec;
}

export interface WindowProduct extends Product {
  readonly window: Window;
}

/** The one form in which weights are to be kept. Without it, each shape's route takes the one that it likes. */
export type WeightForm = 'packed' | 'plain';

interface Quantized {
  readonly quantization: Quantization;
}

/** A depthwise convolution with the pointwise ones around it: see cc/kernels/conv/bottleneck.h. */
export interface Bottleneck extends WindowProduct {
  readonly before: { weights: number; depth: number; epilogue: EpilogueSpec } | null;
  /** With this stage, the node's own epilogue is this one's. */
  readonly after: { weights: number; depthwiseEpilogue: EpilogueSpec } | null;
}

/** One call of a kernel, or the replay of a routine. */
export interface Command {
  readonly kernel: KernelName | 'replay';
  readonly attributes: readonly unknown[] | Routine;
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  /**
   * A bit for each input whose memory can be the output's too: the kernel reads each of its
   * elements before it writes that element.
   */
  readonly overwritable: number;
  /** What it was lowered from, and by which route if that is a product. */
  readonly node: Node;
  readonly route: string | null;
}

/** Kernels' calls, as the words that cc/runtime/commands.h runs. */
export interface Code {
  readonly words: Int32Array;
  /** Where each command starts, and then the end. */
  readonly starts: readonly number[];
  readonly commands: readonly Command[];
}

/** An output that can take over an input's memory. What they have in common is then not copied. */
export interface Heir {
  /** The input's index. There may be none there. */
  readonly input: number;
  /** Whether it is the input with more behind it. If not, it overwrites the input. */
  readonly grows: boolean;
}

/** A kept plan. */
export interface Routine extends Code {
  /** Pairs: a word, and the operand whose address is added to it: the node's input i, or output ~i. */
  readonly relocations: Int32Array;
  /** For each output. */
  readonly heirs: readonly (Heir | undefined)[];
  readonly cycles: number;
}

/** The attributes of each. */
export interface Operations {
  elementwise: readonly Instruction[];
  /** `matrices` counts those of the right operand. */
  matrixProduct: Product & {
    readonly product: MatrixProduct;
    readonly matrices: number;
    readonly form?: WeightForm;
  };
  convolution: WindowProduct;
  /** The window is the forward convolution's. */
  transposedConvolution: WindowProduct;
  depthwiseConvolution: WindowProduct;
  bottleneck: Bottleneck;
  /** This resize of the data, and then a pointwise convolution. */
  resizedProduct: Product & { readonly resize: AttributesOf<'resize'> };
  /** It has an epilogue only if it gives floats. */
  quantizedConvolution: WindowProduct & Quantized;
  /** Without `integers`, the data stays float. */
  blockProduct: Product & {
    readonly rows: number;
    readonly form: BlockWeights;
    readonly integers: IntegerRows | null;
  };
  quantizedDepthwise: Quantized & { readonly window: Window };
  /** `widenNibbles` on a constant that is to stay packed: see `isFoldable`. */
  widenWeights: AttributesOf<'widenNibbles'>;
  fourier: {
    readonly transform: 'forward' | 'inverse' | 'real' | 'inverseReal';
    readonly rows: number;
    readonly length: number;
  };
  replay: Routine;
}

export type Op = keyof Operations | KernelName;

export type Attributes<Name extends Op> = Name extends keyof Operations
  ? Operations[Name]
  : AttributesOf<Name & KernelName>;

export type NodeOf<Name extends Op> = Node<Attributes<Name>>;

export const PRODUCTS = [
  'matrixProduct',
  'convolution',
  'transposedConvolution',
  'depthwiseConvolution',
  'bottleneck',
  'resizedProduct',
  'quantizedConvolution',
  'blockProduct',
] as const;

export type ProductOp = (typeof PRODUCTS)[number];

export const is = <Name extends Op>(node: Node, op: Name): node is NodeOf<Name> => node.op === op;

/** Whether a plan may keep the node's result in the place of its inputs, if those are constants. */
export const isFoldable = ({ op }: Node): boolean => op !== 'widenWeights';

export const tapsOf = ({ depth, height, width }: Window): number =>
  depth.taps * height.taps * width.taps;

/** Whether it is two-dimensional. */
export const isFlat = ({ depth }: Window): boolean =>
  depth.input === 1 && depth.output === 1 && depth.taps === 1 && depth.padBefore === 0;

export function createNode(
  op: string,
  attributes: unknown,
  inputs: Node['inputs'],
  outputs: Node['outputs'],
  name: string,
  order = 0,
  complaint: string | null = null,
): Node {
  return { op, attributes, inputs, outputs, name, complaint, order, state: 'pending' };
}
