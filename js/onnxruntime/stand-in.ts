/**
 * In Node, transformers.js 4 asks whether each feed's private `cpuData` is a Float16Array, where that
 * class exists. That would copy a decoder's cache out of the heap, and back, at every token. So the
 * tensors that it feeds back answer such a bare look with a proxy, which reads the data only when it is used.
 */
import type { Tensor } from 'onnxruntime-common';

export type Data = Exclude<Tensor.DataType, string[]>;

/** transformers.js knows the outputs that it feeds back by this prefix. */
export const needsStandIn = (name: string): boolean =>
  name.startsWith('present') && 'Float16Array' in globalThis && 'process' in globalThis;

/** Its `valueOf` gives the array itself. It has the class of `empty`. */
function proxyOf(empty: Data, read: () => Data): Data {
  return new Proxy(empty, {
    get(_, key) {
      const data = read();
      const member: unknown = Reflect.get(data, key);
      return typeof member === 'function' && key !== 'constructor'
        ? (member.bind(data) as unknown)
        : member;
    },
    set: (_, key, value) => Reflect.set(read(), key, value),
    has: (_, key) => key in read(),
    ownKeys: () => Reflect.ownKeys(read()),
    getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(read(), key),
  });
}

/**
 * Gives the getter for the `cpuData` of a new tensor, which must be defined after this call. The
 * tensor's methods and structured cloning all read `dataLocation` first, and then get the array itself.
 */
export function withStandIn(tensor: Tensor, empty: Data, read: () => Data): () => Data {
  let [location, isWanted] = [tensor.location, false];
  Reflect.deleteProperty(tensor, 'cpuData');
  Object.defineProperties(tensor, {
    location: { get: () => location },
    dataLocation: {
      get: () => ((isWanted = true), location),
      set(given: typeof location) {
        [location, isWanted] = [given, true];
      },
    },
  });
  // As bits, which is how onnxruntime-node gives them, so that nothing has to be converted.
  const isHalf = tensor.type === 'float16';
  const bits = (): Data => new Uint16Array(read().buffer);
  return () => {
    if (isWanted) return read();
    return isHalf ? proxyOf(new Uint16Array(), bits) : proxyOf(empty, read);
  };
}
