// tfjs-core's own specs, unfiltered: every one that `cpu` passes in this browser must pass here.
import { expect, test as base } from '@playwright/test';
import { runSpecs } from './run-specs.js';

/** Fewer than this, of about 4,380, would mean that the comparison has lost its meaning. */
const MIN_PASSED_BY_CPU = 4300;

/** Some specs share a name: the later ones get primes after it. */
function byUniqueName(results) {
  const named = new Map();
  for (const result of results) {
    let { name } = result;
    while (named.has(name)) name += "'";
    named.set(name, result);
  }
  return named;
}

const test = base.extend({
  passedByCpu: [
    async ({ browser }, use) => {
      const { results } = await runSpecs(browser, { backend: 'cpu' });
      const passed = [...byUniqueName(results)].filter(([, { status }]) => status === 'passed');
      await use(passed.map(([name]) => name));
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
  test(
    `${binary}${defer ? '' : ', with deferral off'}`,
    { tag },
    async ({ browser, passedByCpu }) => {
      test.setTimeout(300_000);
      const { diagnostics, results } = await runSpecs(browser, { binary, defer });
      expect(diagnostics).toMatchObject({ binary, threads: binary.endsWith('threads') ? 2 : 1 });
      expect(passedByCpu.length).toBeGreaterThan(MIN_PASSED_BY_CPU);

      const ours = byUniqueName(results);
      const missed = passedByCpu
        .filter((name) => ours.get(name)?.status !== 'passed')
        .map((name) => `${name}: ${ours.get(name)?.messages[0] ?? 'did not run'}`);
      expect(missed).toEqual([]);
      console.log(`${binary} passes all ${passedByCpu.length} specs that cpu passes`);
    },
  );
}
