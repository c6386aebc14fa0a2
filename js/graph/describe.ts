/** A node in words and numbers that its user knows. */
import type { Window } from '#native';
import { is, PRODUCTS, type NodeOf, type ProductOp } from './operations';
import type { Node } from './types';

export type Description = Record<string, string | number | boolean | number[]>;

const isWindow = (attribute: unknown): attribute is Window =>
  typeof (attribute as Window | null)?.inChannels === 'number';

function windowIn({ attributes }: Node): Window | undefined {
  return Object.values(attributes as object).find(isWindow);
}

/** Its main attributes. */
export function attributesOf(node: Node): Description {
  const description: Description = {};
  const window = windowIn(node);
  if (window) {
    const { depth, height, width } = window;
    const axes = depth.input > 1 || depth.taps > 1 ? [depth, height, width] : [height, width];
    description.window = axes.map(({ taps }) => taps);
    description.strides = axes.map(({ stride }) => stride);
    description.dilations = axes.map(({ dilation }) => dilation);
  }
  if (is(node, 'matrixProduct')) {
    const { rows, depth, columns, transposeA, transposeB } = node.attributes.product;
    Object.assign(description, { rows, depth, columns, transposeA, transposeB });
  }
  if (is(node, 'blockProduct')) {
    const { depth, columns, bits } = node.attributes.form;
    Object.assign(description, { rows: node.attributes.rows, depth, columns, bits });
  }
  if (is(node, 'attention')) {
    const [{ batches, queries, keys, depth }] = node.attributes;
    Object.assign(description, { batches, queries, keys, depth });
  }
  if (PRODUCTS.includes(node.op as ProductOp))
    description.activation = (node as NodeOf<ProductOp>).attributes.epilogue.activation;
  if (is(node, 'elementwise'))
    description.ops = node.attributes.map(({ operator }) => operator.name).join();
  return description;
}

const OWN_KINDS: readonly string[] = [
  ...PRODUCTS,
  'quantizedDepthwise',
  'elementwise',
  'attention',
  'layerNorm',
  'rotatePairs',
];

/** What a profile sums by: the engine's op for work that fuses, else the kernel. */
export function kindOf(node: Node): string {
  const { window, strides } = attributesOf(node) as Partial<Record<string, number[]>>;
  const isOwn = OWN_KINDS.includes(node.op);
  const name = isOwn
    ? node.op.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)
    : node.name;
  const stride = strides?.some((each) => each !== 1)
    ? `, stride ${[...new Set(strides)].join('x')}`
    : '';
  return window ? `${name} ${window.join('x')}${stride}` : name;
}
