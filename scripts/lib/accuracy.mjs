// Float64 references for the vector math, and errors against them in units in the last place.

/** A series with no cancellation; erf(6) rounds to 1 in float64. @param {number} x */
function erf(x) {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  let sum = x;
  for (let n = 1, term = x; Math.abs(term) > 1e-17 * Math.abs(sum); n++) {
    term *= (2 * x * x) / (2 * n + 1);
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

// prettier-ignore
const IN_MATH = /** @type {const} */ ([
  'acos', 'acosh', 'asin', 'asinh', 'atan', 'atanh', 'cos', 'cosh', 'exp', 'expm1', 'log', 'log1p',
  'sin', 'sinh', 'sqrt', 'tan', 'tanh',
]);

/** By the name of the tfjs op. @type {Record<string, (x: number) => number>} */
export const UNARY_REFERENCES = {
  ...Object.fromEntries(IN_MATH.map((name) => [name, Math[name]])),
  elu: (x) => (x < 0 ? Math.expm1(x) : x),
  erf,
  rsqrt: (x) => 1 / Math.sqrt(x),
  selu: (x) => (x < 0 ? 1.7580993408473768 * Math.expm1(x) : 1.0507009873554805 * x),
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  softplus: (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
};

/** @type {Record<string, (a: number, b: number) => number>} */
export const BINARY_REFERENCES = {
  atan2: Math.atan2,
  // IEEE 754 gives 1 in these two cases, where JavaScript gives NaN.
  pow: (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b),
  mod(a, b) {
    const rest = a % b;
    return rest !== 0 && rest < 0 !== b < 0 ? rest + b : rest;
  },
};

const word = new Float32Array(1);
const wordBits = new Uint32Array(word.buffer);
const SPACINGS = Float64Array.from({ length: 256 }, (_, field) => 2 ** (Math.max(field, 1) - 150));

/** @param {number} got @param {number} want */
function ulpError(got, want) {
  word[0] = want;
  if (got === want || (got === word[0] && !Number.isFinite(got))) return 0;
  if (Number.isNaN(got) || Number.isNaN(want)) return Object.is(got, want) ? 0 : Infinity;
  if (Math.abs(word[0]) > Math.abs(want)) wordBits[0]--;
  // Infinity stands one step past the largest float32.
  const reached = Number.isFinite(got) ? got : Math.sign(got) * 2 ** 128;
  return Math.abs(reached - want) / SPACINGS[(wordBits[0] >>> 23) & 0xff];
}

/**
 * The largest error, and the arguments that gave it.
 * @param {ArrayLike<number>} got
 * @param {(a: number, b: number) => number} reference
 * @param {Float32Array[]} operands
 */
export function worstError(got, reference, operands) {
  const [a, b = a] = operands;
  let [ulps, index] = [0, 0];
  for (let i = 0; i < a.length; i++) {
    const error = ulpError(got[i], reference(a[i], b[i]));
    if (error > ulps) [ulps, index] = [error, i];
  }
  return { ulps, at: operands.map((values) => values[index]) };
}

/**
 * The float32 whose bit patterns are first + i * stride, modulo 2^32.
 * @param {number} first @param {number} stride @param {number} count
 */
export function floatsByBits(first, stride, count) {
  const bits = new Uint32Array(count);
  for (let i = 0; i < count; i++) bits[i] = first + Math.imul(i, stride);
  return new Float32Array(bits.buffer);
}

/**
 * A second operand for each of `a`. Every other one is any float32; the rest are where the op is
 * hard: powers that neither overflow nor vanish, and operands of like size.
 * @param {string} name @param {Float32Array} a
 */
export function partnersFor(name, a) {
  // Multiples of the golden ratio spread evenly, over bit patterns and over [-1, 1).
  const golden = 0x9e3779b9;
  const b = floatsByBits(0, golden, a.length);
  for (let i = 0; i < a.length; i += 2) {
    const spread = Math.imul(i, golden) / 2 ** 31;
    const power = (150 * spread) / Math.log2(Math.abs(a[i]));
    b[i] = name === 'pow' ? (a[i] < 0 ? Math.round(power) : power) : 3 * spread * a[i];
  }
  return b;
}
