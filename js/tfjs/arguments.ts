/**
 * What a kernel gets as its inputs and its attributes. Each is looked up when the kernel reads it,
 * so one that the kernel needs and lacks is refused by name, with no list of what each kernel needs.
 */
import type { TensorInfo } from '@tensorflow/tfjs-core';
import { refuse } from '../graph/errors';
import type { Value } from '../graph/types';
import { shown } from '../ops/common/shown';
import { attributeReader } from './attributes';
import type { LanesBackend } from './backend';

type Given = Record<string, unknown>;

const OPTIONAL_INPUTS = ['bias', 'offset', 'preluActivationWeights', 'scale'];
const LIST_INPUTS = ['paramsNestedSplits', 'rowPartitionTensors'];

/** Their inputs have no names. */
export const LIST_KERNELS = ['AddN', 'Concat', 'Einsum', 'Pack'];

const isTensor = (given: unknown): given is TensorInfo =>
  (given as Partial<TensorInfo> | null | undefined)?.dataId !== undefined;

export function inputList(backend: LanesBackend, name: string, given: unknown): Value[] {
  const refuseList = (): never => refuse(`${name} must be a list of tensors`);
  const list: unknown[] = Array.isArray(given) ? given : refuseList();
  return list.map((input) => (isTensor(input) ? backend.valueFor(input) : refuseList()));
}

/**
 * A class whose every property is read from the `given` record by `readerFor(name)`. A name's first
 * use defines its getter, as a proxy for each call measured up to 15% of a tiny op's time.
 */
function lazyRecord<Context>(
  readerFor: (name: string) => (given: unknown, context: Context) => unknown,
): new (given: Given, context: Context) => object {
  class Lazy {
    constructor(
      readonly _given: Given,
      readonly _context: Context,
    ) {}
  }
  // Without these, the constructor's stores would go through the proxy.
  const prototype = Object.assign(Lazy.prototype, { _given: null, _context: null });
  const definer: ProxyHandler<object> = {
    get(_, name: string, record: Given) {
      const read = readerFor(name);
      Object.defineProperty(prototype, name, {
        get(this: Lazy) {
          return read(this._given[name], this._context);
        },
      });
      return record[name];
    },
  };
  Object.setPrototypeOf(prototype, new Proxy({}, definer));
  return Lazy;
}

export const NamedInputs = lazyRecord<LanesBackend>((name) => {
  const [isOptional, isList] = [OPTIONAL_INPUTS.includes(name), LIST_INPUTS.includes(name)];
  return (given, backend) => {
    if (given == null) return isOptional ? undefined : refuse(`the input ${name} is missing`);
    if (isList) return inputList(backend, name, given);
    if (!isTensor(given)) refuse(`the input ${name} must be a tensor, not ${shown(given)}`);
    return backend.valueFor(given);
  };
});

/** The context is the kernel's name. */
export const ConvertedAttributes = lazyRecord(attributeReader);
