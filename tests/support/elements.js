// Tensors of every dtype whose elements tell where they came from, and a reference that moves them.
import fc from 'fast-check';
import { expectResults, run, tf } from './backend.js';

export const anyDtype = fc.constantFrom('float32', 'int32', 'bool', 'complex64', 'string');
export const sizeOf = (shape) => tf.util.sizeFromShape(shape);
export const integer = (min, max) => fc.integer({ min, max });

/** Shapes of rank `minRank` to 8 and at most `maxSize` elements, around the widths of vectors and tiles. */
export function shapes(minRank = 0, maxSize = 3000) {
  const length = fc.oneof(integer(1, 5), integer(1, 3), integer(0, 36), integer(60, 70));
  return fc.array(length, { minLength: minRank, maxLength: 8 }).map((lengths) => {
    let size = 1;
    return lengths.map((wanted) => {
      const fitting = Math.min(wanted, Math.floor(maxSize / size));
      size *= Math.max(fitting, 1);
      return fitting;
    });
  });
}

/** The stored elements for the numbers `ids`; 0 is what padding gives. */
function encode(ids, dtype) {
  if (dtype === 'string') return Array.from(ids, (id) => (id === 0 ? '' : `é${id}`));
  if (dtype === 'bool')
    return Uint8Array.from(ids, (id) => Math.imul(id, Math.imul(id, 0x9e3779b1)) >>> 31);
  if (dtype !== 'complex64')
    return dtype === 'int32' ? Int32Array.from(ids) : Float32Array.from(ids);
  return new Float32Array(2 * ids.length).map((_, i) => ids[i >> 1] * (i % 2 ? -2 : 1));
}

/** A tensor whose element i has the number `first + i`. */
export function numbered(shape, dtype, first = 1) {
  const ids = new Int32Array(sizeOf(shape)).map((_, i) => first + i);
  if (dtype !== 'complex64') return tf.tensor(encode(ids, dtype), shape, dtype);
  const real = tf.tensor(encode(ids, 'float32'), shape);
  return tf.complex(real, tf.mul(real, -2));
}

/** The number that `numbered(shape)` has at `index`. */
export const idAt = (shape, index) =>
  1 + shape.reduce((flat, length, axis) => flat * length + index[axis], 0);

/** A result of `shape` that has the element numbered `idOf(index)` at each index. */
export function expected(shape, dtype, idOf) {
  const index = shape.map(() => 0);
  const ids = new Int32Array(sizeOf(shape));
  for (let i = 0; i < ids.length; i++) {
    ids[i] = idOf(index);
    for (let axis = shape.length - 1; axis >= 0 && ++index[axis] === shape[axis]; axis--)
      index[axis] = 0;
  }
  return { dtype, shape, values: encode(ids, dtype) };
}

/** Runs a kernel with no op's checks in front of it. */
export const kernel = (name, inputs, attrs) => tf.engine().runKernel(name, inputs, attrs);

/** Expects the kernel to give `shape` from `numbered(from)`, each element taken from `sourceOf(index)`. */
export function expectMove(name, attrs, dtype, from, shape, sourceOf) {
  const idOf = (index) => {
    const source = sourceOf(index);
    return source === null ? 0 : idAt(from, source);
  };
  expectResults(
    run(() => kernel(name, { x: numbered(from, dtype) }, attrs)),
    [expected(shape, dtype, idOf)],
  );
}
