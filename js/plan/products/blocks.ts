/**
 * The routes of a product with block weights, which all read them as the file has them. Prices are
 * in vector ops for every four weights, fitted to timings on x86-64.
 */
import type { IntegerRows } from '#native';
import type { Attributes } from '../../graph/operations';
import { tileOps } from './matrix';
import { residualOf, roundUp, UNSUITED, VECTOR_OP, type Route } from './route';

/** Of the streams: unpacking to floats, subtracting zero points, and multiplying one row of floats. */
const [UNPACKING, ZERO_POINTS, FLOAT_ROW] = [0.8, 1, 1.5];
/** Unpacking and multiplying for one row of integers. */
const INTEGER_STREAM = 1.15;
/** Making float panels. */
const WIDENING = 5;
/** Of the integer tile: putting columns into lanes, and one row of its four. */
const [INTERLEAVING, INTEGER_ROW] = [1, 0.6];

const priceOf = ({ form }: Attributes<'blockProduct'>, ops: number): number =>
  ((form.depth * form.columns) / 4) * ops * VECTOR_OP;

const floatStreams: Route<'blockProduct'> = {
  name: 'float streams',
  price(product, native) {
    const { integers, rows, form } = product;
    if (integers || rows > native.maxStreamedRows()) return UNSUITED;
    const passes = form.bits === 4 ? Math.ceil(rows / 2) : rows;
    const unpacking = UNPACKING + (form.zeroPoints === null ? 0 : ZERO_POINTS);
    return priceOf(product, passes * unpacking + rows * FLOAT_ROW);
  },
  lower({ attributes: { form, rows, epilogue }, inputs }, to) {
    to.call('streamFloats', inputs, [form, rows, epilogue], residualOf(epilogue));
  },
};

const widenedTiles: Route<'blockProduct'> = {
  name: 'GEMM on widened blocks',
  price(product, native) {
    const { integers, rows, form } = product;
    const multiplying = tileOps(native, rows, 1, form.depth, form.columns) * VECTOR_OP;
    return integers ? UNSUITED : priceOf(product, WIDENING) + multiplying;
  },
  lower({ attributes: { form, rows, epilogue }, inputs }, to) {
    to.call('multiplyWidened', inputs, [form, rows, epilogue], residualOf(epilogue));
  },
};

const integerRoute = (streams: boolean): Route<'blockProduct'> => ({
  name: streams ? 'integer streams' : 'integer tiles',
  price(product, native) {
    const { integers, rows } = product;
    if (!integers || (streams && rows > native.maxStreamedRows())) return UNSUITED;
    const ops = streams ? rows * INTEGER_STREAM : INTERLEAVING + roundUp(rows, 4) * INTEGER_ROW;
    return priceOf(product, ops);
  },
  lower({ attributes: { form, rows, integers, epilogue }, inputs }, to) {
    const attributes = [form, rows, integers as IntegerRows, streams, epilogue] as const;
    to.call('multiplyIntegers', inputs, attributes, residualOf(epilogue));
  },
});

export const blockRoutes = [floatStreams, widenedTiles, integerRoute(true), integerRoute(false)];
