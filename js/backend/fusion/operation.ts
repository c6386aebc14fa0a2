/** What the fusion rules know about a job's work. */
import type { Epilogue } from './epilogue';
import type { Product } from './product';

/** One float32 elementwise op on the job's inputs, broadcast to the job's shape. */
export interface ElementwiseOperation {
  readonly kind: 'elementwise';
  /** The tfjs kernel that it computes, such as Add, Multiply, Relu6 or ClipByValue. */
  readonly name: string;
  /** LeakyRelu's alpha; ClipByValue's minimum and maximum. */
  readonly parameters: readonly number[];
}

/** The job's only input, surrounded by zeros. */
export interface ZeroPadOperation {
  readonly kind: 'zeroPad';
  readonly paddings: readonly (readonly [before: number, after: number])[];
}

/** Any other elementwise work: several ops in one, or one on other dtypes. */
export interface ChainOperation {
  readonly kind: 'chain';
}

/** A matrix product or a convolution. */
export interface ProductOperation {
  readonly kind: 'product';
  readonly product: Product;
  readonly epilogue: Epilogue;
}

export type Operation = ElementwiseOperation | ChainOperation | ZeroPadOperation | ProductOperation;
