// tfjs-core's own specs, unfiltered: every one that `cpu` passes in this browser must pass here.
import { expect, test as base } from '@playwright/test';
import { runSpecs } from './run-specs.js';

/** Fewer than this, of about 4,380, would mean that the comparison has lost its meaning. */
const MIN_PASSED_BY_CPU = 4300;

const test = base.extend({
  passedByCpu: [
    async ({ browser }, use) => {
      const { results } = await runSpecs(browser, { backend: 'cpu' });
      await use(results.filter(({ status }) => status === 'passed'));
    },
    { scope: 'worker', timeout: 300_000 },
  ],
});

for (const { binary, defer = true, tag } of [
  { binary: 'relaxed-threads', tag: '@firefox' },
  { binary: 'relaxed-threads', defer: false },
  { binary: 'simd' },
  { binary: 'scalar', tag: '@extended' },
  { binary: 'relaxed', tag: '@extended' },
  { binary: 'simd-threads', tag: '@extended' },
]) {
  test(`${binary}${defer ? '' : ', with deferral off'}`, { tag }, async ({ browser, passedByCpu }) => {
    test.setTimeout(300_000);
    const { diagnostics, results } = await runSpecs(browser, { binary, defer });
    expect(diagnostics).toMatchObject({ binary, threads: binary.endsWith('threads') ? 2 : 1 });
    expect(passedByCpu.length).toBeGreaterThan(MIN_PASSED_BY_CPU);

    // Names repeat, so the ids, which follow the order of definition, are part of the key.
    const keyOf = ({ id, name }) => `${id} ${name}`;
    const ours = new Map(results.map((result) => [keyOf(result), result]));
    const missed = passedByCpu
      .filter((spec) => ours.get(keyOf(spec))?.status !== 'passed')
      .map((spec) => `${spec.name}: ${ours.get(keyOf(spec))?.messages[0] ?? 'did not run'}`);
    expect(missed).toEqual([]);
    console.log(`${passedByCpu.length} of ${results.length} specs pass on cpu and on ${binary}`);
  });
}
