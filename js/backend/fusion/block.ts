/** Joins a depthwise convolution to the pointwise ones around it: see cc/kernels/conv/block.h. */
import { windowFields, type Window } from '../../kernels/window';
import { ints, native } from '../native';
import { matrixPacking, withPacked } from '../packed';
import type { Value } from '../value';
import { epilogueInputs, epilogueRecord, type Epilogue } from './epilogue';
import { productWork, readsOnlyAsData, type Product } from './product';
import type { Rule } from './rule';

/**
 * A smaller tensor stays in the caches anyway. On one thread, bands measured 1.3x as fast at 1.8 MB
 * and no faster at 0.75 MB.
 */
const MIN_BYTES_PER_THREAD = 768 * 1024;
/** Deeper products are summed in parts, which a band does not do. */
const MAX_DEPTH = 4096;

interface Pointwise {
  readonly weights: Value;
  readonly depth: number;
  readonly columns: number;
  /** That of the stage whose output the block keeps to itself: this one, or the depthwise before. */
  readonly innerEpilogue: Epilogue;
}

/** A depthwise convolution of `data`, or of `data` times `before`. */
export interface Depthwise {
  readonly data: Value;
  readonly filter: Value;
  readonly window: Window;
  readonly before?: Pointwise;
}

const inputsOf = (stage?: Pointwise): Value[] =>
  stage ? [stage.weights, ...epilogueInputs(stage.innerEpilogue)] : [];

/** Calls `use` with a stage's packed weights and its inner epilogue's record; with 0 for no stage. */
function withStage(
  stage: Pointwise | undefined,
  addresses: readonly number[],
  first: number,
  use: (packed: number, epilogue: number) => number,
): number {
  if (!stage) return use(0, 0);
  const { weights, depth, columns, innerEpilogue } = stage;
  return withPacked(weights, addresses[first], matrixPacking(1, depth, columns, false), (packed) =>
    use(packed, epilogueRecord(innerEpilogue, addresses, first + 1)),
  );
}

function blockProduct(depthwise: Depthwise, after?: Pointwise): Product {
  const { data, filter, window, before } = depthwise;
  const leading = [data, filter, ...inputsOf(before)];
  return {
    channels: after?.columns ?? window.outChannels,
    operands: [...leading, ...inputsOf(after)],
    depthwise: after ? undefined : depthwise,
    launch: (out, addresses, outer) =>
      withStage(before, addresses, 2, (beforeWeights, beforeEpilogue) =>
        withStage(after, addresses, leading.length, (afterWeights, depthwiseEpilogue) =>
          native.convolveBlock(
            addresses[0],
            ints([beforeWeights, before?.depth ?? 0, beforeEpilogue]),
            addresses[1],
            ints(windowFields(window)),
            after ? depthwiseEpilogue : outer,
            ints([afterWeights, after?.columns ?? 0, outer]),
            out,
          ),
        ),
      ),
  };
}

function pointwiseOf({ matrix, operands }: Product, innerEpilogue: Epilogue): Pointwise | null {
  if (!matrix || matrix.depth > MAX_DEPTH || matrix.depth === 0) return null;
  return { weights: operands[1], depth: matrix.depth, columns: matrix.columns, innerEpilogue };
}

export const joinBlock: Rule = ({ work: { operation, inputs } }, index, producer) => {
  const earlier = producer.work.operation;
  if (operation?.kind !== 'product' || earlier?.kind !== 'product' || index !== 0) return null;
  if (earlier.epilogue.residual || !readsOnlyAsData(inputs)) return null;
  const isLarge = producer.output.bytes >= MIN_BYTES_PER_THREAD * native.activeThreads();

  const { depthwise } = operation.product;
  if (depthwise && !depthwise.before && isLarge) {
    const before = pointwiseOf(earlier.product, earlier.epilogue);
    if (before?.columns !== depthwise.window.inChannels) return null;
    const data = earlier.product.operands[0];
    return productWork(blockProduct({ ...depthwise, data, before }), operation.epilogue);
  }
  const source = earlier.product.depthwise;
  if (!source || !(isLarge || source.before)) return null;
  const after = pointwiseOf(operation.product, earlier.epilogue);
  if (after?.depth !== source.window.outChannels) return null;
  return productWork(blockProduct(source, after), operation.epilogue);
};
