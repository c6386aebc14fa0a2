// PFFFT's SIMD build, with its data already in its own memory.
import { importFromSite } from '../../shared/site.ts';
import { inputValues } from '../workloads/inputs.ts';
import type { Workload } from '../workloads/workload.ts';
import { timed, type Engine, type Prepared } from './engine.ts';

interface Pffft {
  HEAPF32: Float32Array;
  _pffft_aligned_malloc(bytes: number): number;
  _pffft_aligned_free(address: number): void;
  _pffft_new_setup(points: number, kind: number): number;
  _pffft_destroy_setup(setup: number): void;
  _pffft_transform_ordered(setup: number, x: number, y: number, work: number, way: number): void;
}

const COMPLEX = 1;
const FORWARD = 0;

export async function start(): Promise<Engine> {
  const module = await importFromSite<{ default(): Promise<Pffft> }>('vendor/pffft-wasm/pffft.js');
  const pffft = await module.default();

  async function prepare(workload: Workload): Promise<Prepared> {
    if (workload.kind !== 'op' || !workload.isFft) throw new Error('it only does FFTs');
    const [, points] = workload.inputs[0].shape;
    const setup = points % 16 ? 0 : pffft._pffft_new_setup(points, COMPLEX);
    if (!setup) throw new Error(`it has no FFT of ${points} points`);
    const [values] = await inputValues(workload);
    const rowBytes = 8 * points;
    const sizes = [values.byteLength, values.byteLength, rowBytes];
    const [x, y, work] = sizes.map((bytes) => pffft._pffft_aligned_malloc(bytes));
    pffft.HEAPF32.set(values, x / 4);
    function transform(): void {
      for (let row = 0; row < values.byteLength; row += rowBytes) {
        pffft._pffft_transform_ordered(setup, x + row, y + row, work, FORWARD);
      }
    }
    return {
      run: () => timed(transform),
      outputs: () => (transform(), [pffft.HEAPF32.slice(y / 4, y / 4 + values.length)]),
      dispose() {
        for (const address of [x, y, work]) pffft._pffft_aligned_free(address);
        pffft._pffft_destroy_setup(setup);
      },
    };
  }
  return { description: 'SIMD, 1 thread', prepare };
}
