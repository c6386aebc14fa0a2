/** Matrix products and convolutions as jobs, and the rules that fold their neighbours into them. */
import type { Work } from '../job';
import { sameShape, sizeOf, type Value } from '../value';
import type { Depthwise } from './block';
import { epilogueInputs, epilogueRecord, extended, type Epilogue } from './epilogue';
import type { ZeroPadOperation } from './operation';
import type { Rule } from './rule';

export interface Product {
  /** The length of the output's last axis. */
  readonly channels: number;
  /** The data, then the weights. */
  readonly operands: readonly Value[];
  /** Takes the addresses of the output, the operands and the epilogue's record; returns a status. */
  readonly launch: (out: number, operands: readonly number[], epilogue: number) => number;
  /** Set if it multiplies rows by one row-major matrix. */
  readonly matrix?: { readonly depth: number; readonly columns: number };
  /** Set if it ends in a depthwise convolution. */
  readonly depthwise?: Depthwise;
  /** The same product on the data as it was before it got `paddings`; null if there is none. */
  readonly beforePadding?: (data: Value, paddings: ZeroPadOperation['paddings']) => Product | null;
}

export function productWork(product: Product, epilogue: Epilogue): Work {
  return {
    inputs: [...product.operands, ...epilogueInputs(epilogue)],
    run: (out, addresses) =>
      product.launch(out, addresses, epilogueRecord(epilogue, addresses, product.operands.length)),
    operation: { kind: 'product', product, epilogue },
    overwritable: epilogue.residual ? [product.operands.length] : undefined,
  };
}

/** Bias, batch norm, a residual or an activation goes into the epilogue of the product before it. */
export const foldIntoEpilogue: Rule = ({ work: { operation, inputs }, shape }, index, producer) => {
  const before = producer.work.operation;
  if (operation?.kind !== 'elementwise' || before?.kind !== 'product') return null;
  const { size, storage } = inputs[index];
  const other: Value | undefined = inputs[1 - index];
  if (inputs.length > 2 || other?.storage === storage || sizeOf(shape) !== size) return null;
  const follower = { name: operation.name, parameters: operation.parameters, index, other };
  const epilogue = extended(before.epilogue, follower, shape, size, before.product.channels);
  return epilogue && productWork(before.product, epilogue);
};

/** Whether a product's data is not also its weights or a part of its epilogue. */
export function readsOnlyAsData(inputs: readonly Value[]): boolean {
  return inputs.every((input, i) => i === 0 || input.storage !== inputs[0].storage);
}

/** Zeros around an image become the padding of the convolution that reads it. */
export const foldPadding: Rule = ({ work: { operation, inputs } }, index, producer) => {
  const before = producer.work.operation;
  if (operation?.kind !== 'product' || before?.kind !== 'zeroPad' || index !== 0) return null;
  if (!readsOnlyAsData(inputs) || !sameShape(inputs[0].shape, producer.shape)) return null;
  const product = operation.product.beforePadding?.(producer.work.inputs[0], before.paddings);
  return product ? productWork(product, operation.epilogue) : null;
};
