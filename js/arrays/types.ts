/** What `tfjs-backend-lanes/arrays` takes and returns. */

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** Elements in row-major order. The length of `data` is the product of `shape`. */
export interface NdArray<Data extends TypedArray = TypedArray> {
  readonly data: Data;
  readonly shape: readonly number[];
}

/** Four-bit elements, two to a byte and the low nibble first, with no padding between rows. */
export interface Int4Array {
  readonly data: Uint8Array;
  readonly shape: readonly number[];
  readonly dtype: 'int4';
}
