/** Matrix products and convolutions as jobs, and the rules that fold their neighbours into them. */
import type { Work } from '../job';
import { sameShape, sizeOf, type Value } from '../value';
import { epilogueInputs, epilogueRecord, extended, type Epilogue } from './epilogue';
import type { ZeroPadOperation } from './operation';
import type { Rule } from './rule';

export interface Product {
  /** The length of the output's last axis. */
  readonly channels: number;
  /** The data, then the weights. */
  readonly operands: readonly [Value, Value];
  /** Takes addresses, the last of the epilogue's record, and returns a status. */
  readonly launch: (out: number, data: number, weights: number, epilogue: number) => number;
  /** The same product on the data as it was before it got `paddings`; null if there is none. */
  readonly beforePadding?: (data: Value, paddings: ZeroPadOperation['paddings']) => Product | null;
}

export function productWork(product: Product, epilogue: Epilogue): Work {
  return {
    inputs: [...product.operands, ...epilogueInputs(epilogue)],
    run: (out, addresses) =>
      product.launch(out, addresses[0], addresses[1], epilogueRecord(epilogue, addresses, 2)),
    operation: { kind: 'product', product, epilogue },
    overwritable: epilogue.residual ? [2] : undefined,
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

/** Zeros around an image become the padding of the convolution that reads it. */
export const foldPadding: Rule = ({ work: { operation, inputs } }, index, producer) => {
  const before = producer.work.operation;
  if (operation?.kind !== 'product' || before?.kind !== 'zeroPad' || index !== 0) return null;
  const isOnlyData = inputs.every((input, i) => i === 0 || input.storage !== inputs[0].storage);
  if (!isOnlyData || !sameShape(inputs[0].shape, producer.shape)) return null;
  const product = operation.product.beforePadding?.(producer.work.inputs[0], before.paddings);
  return product ? productWork(product, operation.epilogue) : null;
};
