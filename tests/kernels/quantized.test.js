// The products of cc/kernels/quantized by every method that the engine has, against their definition.
import fc from 'fast-check';
import { getDiagnostics } from 'tfjs-backend-lanes';
import { afterEach, describe, expect, test } from 'vitest';
import { binary, tf } from '../support/backend.js';
import { runOps } from '../support/engine.js';
import { byDefinition, extremeLayers, KINDS, layers, programOf } from '../support/quantized.js';
import { forAll } from '../support/random.js';

/** In the order of `Method`. */
const METHODS = [
  '16-bit dot product',
  'widening multiplication',
  'unsigned 8-bit dot product',
  'signed 8-bit dot product',
];
const [SHORT_DOT, WIDENING, ...DOTS] = METHODS;

const fastest = getDiagnostics().quantized;
const native = () => tf.backend().engine.planner.instance.native;
const force = (method) => native().forceMethod(METHODS.indexOf(method));
afterEach(() => force(fastest));

/** Gives the route. */
function expectDefinition(layer) {
  const results = runOps((graph) => programOf(graph, layer));
  expect(results[0].values).toEqual(byDefinition(layer));
  return results.routes.at(-1);
}

const available = new Set([SHORT_DOT, binary === 'scalar' ? SHORT_DOT : WIDENING, fastest]);

describe.each([...available])('by %s', (method) => {
  function expectRoute(layer) {
    force(method);
    const isCentred = layer.weightZeroPoint === (layer.isSigned ? 0 : 128);
    const ofStrips = DOTS.includes(method) && isCentred ? method : SHORT_DOT;
    expect(expectDefinition(layer)).toBe(
      layer.kind === 'depthwise' ? `depthwise strips by ${ofStrips}` : `GEMM by ${method}`,
    );
    expect(getDiagnostics().quantized, 'after the probes').toBe(method);
  }

  test.each(KINDS)('any layer that gives %s', (kind) =>
    forAll({ layer: layers(kind) }, ({ layer }) => expectRoute(layer), 60),
  );

  test.each([
    [1, 37, 203],
    [3, 300, 65],
    [2, 9, 33],
    [4, 1001, 263],
  ])('%i x %i x %i, whose rows go one by one over streams', (rows, channels, filters) => {
    const given = [1, rows].map((input) => ({ input, taps: 1, stride: 1, dilation: 1 }));
    const sizes = { batch: 1, given, channels, filters, seed: 1 };
    const grids = { zeroPoint: 77, range: [120, 0, 255] };
    expectRoute({ ...sizes, ...grids, kind: 'floats', isSigned: true, weightZeroPoint: 0 });
    expectRoute({ ...sizes, ...grids, kind: 'bytes', isSigned: false, weightZeroPoint: 140 });
  });

  test('the extreme bytes, in every pairing', () =>
    [...extremeLayers(), ...extremeLayers([1, 4])].forEach(expectRoute));
});

test('the engine gets the method that suits its CPU', () => {
  const hasRelaxedSimd = binary.startsWith('relaxed');
  // Every ARM CPU that the tests run on has the dot product. On x86 that depends on AVX-VNNI.
  const onArm = [binary === 'scalar' ? SHORT_DOT : hasRelaxedSimd ? DOTS[1] : WIDENING];
  const onX86 = hasRelaxedSimd ? [SHORT_DOT, ...DOTS] : [SHORT_DOT];
  expect(process.arch === 'arm64' ? onArm : onX86).toContain(fastest);
});

test.runIf(binary.startsWith('relaxed')).each(KINDS)(
  'a dot product that turns out wrong is given up, and %s are still right',
  (kind) => {
    const wrong = DOTS.find((dot) => dot !== fastest);
    forAll(
      { layer: layers(kind), isSigned: fc.boolean() },
      ({ layer, isSigned }) => {
        force(wrong);
        const centred = { ...layer, isSigned, weightZeroPoint: isSigned ? 0 : 128 };
        expect(expectDefinition(centred)).toContain(`by ${wrong}`);
        expect([SHORT_DOT, WIDENING]).toContain(getDiagnostics().quantized);
      },
      10,
    );
  },
);

describe.each(['bytes', 'floats'])('activations of mostly seven bits, to %s', (kind) => {
  const between = (min, max) => fc.integer({ min, max });
  const signal = (input, taps) =>
    [1, input].map((length, axis) => ({
      input: length,
      taps: axis ? taps : 1,
      stride: 1,
      dilation: 1,
    }));

  const canClamp = binary.startsWith('relaxed');

  /** Gives whether its rows were clamped. */
  function expectExact(layer) {
    force(SHORT_DOT);
    const before = native().clampedBlocks();
    expectDefinition({ ...layer, kind, isSigned: true, range: [128, 0, 255] });
    return native().clampedBlocks() !== before;
  }

  test('with no outliers, with a few and with too many', () => {
    const drawn = {
      rows: fc.oneof(between(1, 4), between(5, 13)),
      taps: fc.constantFrom(1, 3),
      depth: between(256, 290),
      filters: between(96, 110),
      outliers: fc.constantFrom(0, 0.02, 0.06, 0.3),
      zeroPoint: fc.oneof(fc.constantFrom(0, 255), between(0, 255)),
      weightZeroPoint: fc.constantFrom(0, 0, -128, 9),
      seed: fc.nat(1e6),
    };
    const check = ({ rows, taps, depth, ...rest }) => {
      const sizes = { batch: 1, given: signal(rows, taps), channels: Math.ceil(depth / taps) };
      const isClamped = expectExact({ ...rest, ...sizes });
      // Near the limit, either way is right.
      if (rest.outliers !== 0.06) expect(isClamped).toBe(canClamp && rest.outliers < 0.06);
    };
    forAll(drawn, check, 20);
  });

  test('at the top of their window, by the extreme weights', () => {
    const sizes = { batch: 1, given: signal(5, 1), channels: 256, filters: 96, seed: 1 };
    const layer = { ...sizes, weightZeroPoint: 0, zeroPoint: 0, outliers: 0 };
    for (const weight of [127, 128])
      expect(expectExact({ ...layer, bytes: { input: 255, weight } })).toBe(canClamp);
  });
});
