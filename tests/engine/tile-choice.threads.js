// The races of cc/gemm/choice.cc, by a clock that the test makes up.
import { expect, test } from 'vitest';
import { runScenario } from '../support/process.js';

const BUSY_CLOCK = new URL('scenarios/busy-clock.js', import.meta.url);

test('interruptions do not turn a draw into a win for the wide tile', () => {
  const { tile, reads } = runScenario(BUSY_CLOCK, 'tileAfterRaces', { threads: 1 });
  expect(reads).toBeGreaterThan(100);
  expect(tile).toBe('5x8');
});
