// The discrete Fourier transform by its definition, in float64, on interleaved complex numbers.
import { expect } from 'vitest';

/** The given bins of one row, or all of them. */
export function dft(row, { inverse = false, bins } = {}) {
  const length = row.length / 2;
  const angle = ((inverse ? 2 : -2) * Math.PI) / length;
  const cosines = new Float64Array(length);
  const sines = new Float64Array(length);
  for (let i = 0; i < length; i++) {
    cosines[i] = Math.cos(angle * i);
    sines[i] = Math.sin(angle * i);
  }
  return (bins ?? [...cosines.keys()]).flatMap((bin) => {
    let re = 0;
    let im = 0;
    for (let i = 0, turn = 0; i < length; i++, turn += turn + bin < length ? bin : bin - length) {
      re += row[2 * i] * cosines[turn] - row[2 * i + 1] * sines[turn];
      im += row[2 * i] * sines[turn] + row[2 * i + 1] * cosines[turn];
    }
    return inverse ? [re / length, im / length] : [re, im];
  });
}

const asComplex = (reals) => [...reals].flatMap((value) => [value, 0]);

/** The bins from 0 to half the length, of a real row. */
export function realDft(row) {
  return dft(asComplex(row)).slice(0, 2 * Math.floor(row.length / 2) + 2);
}

export function rowsOf(values, length) {
  return Array.from({ length: values.length / length }, (_, i) =>
    values.slice(i * length, (i + 1) * length),
  );
}

/** An FFT's error is spread over all bins, so it is measured against the norm of them all. */
export function expectSpectrum(got, want, limit = 5e-7) {
  expect(got.length).toBe(want.length);
  let error = 0;
  let norm = 0;
  for (let i = 0; i < want.length; i++) {
    error += (got[i] - want[i]) ** 2;
    norm += want[i] ** 2;
  }
  expect(Math.sqrt(error / norm), `relative error of ${want.length} values`).toBeLessThan(limit);
}
