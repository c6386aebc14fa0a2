/** The attributes that are not graphs, and the `Constant` op, which is only an attribute. */
import { corrupt } from '../../../model/errors';
import * as schema from '../schema/messages';
import type { Attribute, ReadSettings, Tensor } from '../types';
import { bytesIn, constantTensor, readConstant, variableTensor } from './tensors';

export type AttributeFields = ReturnType<typeof schema.AttributeProto>;

/** A view would keep the whole file alive, or that of its external data, and a caller may change those. */
const withOwnData = (tensor: Tensor): Tensor => ({ ...tensor, data: tensor.data?.slice() ?? null });

/** Gives null for a kind that no supported op has. */
export function readAttribute(fields: AttributeFields, settings: ReadSettings): Attribute | null {
  const type = schema.ATTRIBUTE_TYPES[fields.type];
  switch (type) {
    case 'float':
      return { type, value: fields.f };
    case 'int':
      return { type, value: Number(fields.i) };
    case 'string':
      return { type, value: fields.s };
    case 'tensor':
      return fields.t && { type, value: withOwnData(readConstant(fields.t, settings)) };
    case 'floats':
      return { type, value: fields.floats };
    case 'ints':
      return { type, value: fields.ints.map(Number) };
    case 'strings':
      return { type, value: fields.strings };
    case 'undefined':
    case undefined:
      return corrupt(`the attribute ${fields.name} has no type`);
    default:
      return null;
  }
}

/** The value of a `Constant` op, which becomes a tensor and no operator. */
export function constantOf(
  name: string,
  fields: AttributeFields | undefined,
  settings: ReadSettings,
): Tensor {
  if (!fields) corrupt(`the constant ${name} has no value`);
  if (fields.t) return { ...readConstant(fields.t, settings), name };
  const type = schema.ATTRIBUTE_TYPES[fields.type];
  if (type === 'float' || type === 'floats') {
    const [shape, floats] =
      type === 'float' ? [[], [fields.f]] : [[fields.floats.length], fields.floats];
    return constantTensor(name, 'float32', shape, bytesIn(Float32Array.from(floats)));
  }
  if (type === 'int' || type === 'ints') {
    const [shape, ints] = type === 'int' ? [[], [fields.i]] : [[fields.ints.length], fields.ints];
    return constantTensor(name, 'int64', shape, bytesIn(BigInt64Array.from(ints)));
  }
  const text = variableTensor({ name, elementType: 'string', dims: null });
  if (type === 'string' || type === 'strings') return text;
  if (type === 'sparse tensor') return { ...text, obstacle: 'sparse constants' };
  return corrupt(`the constant ${name} has no value`);
}
