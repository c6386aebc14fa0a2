// Running out of memory, and running for long. The trials are in app/node/survive.js.
import { expect, test } from '@playwright/test';
import { bestInNode, expectWorking, runNode } from './project.js';

for (const [name, ...args] of [
  ['running out of memory by many tensors', 'manyTensors'],
  ['running out of memory by many tensors, with deferral off', 'manyTensors', 'eager'],
  ['one huge result', 'hugeResult'],
  ['one huge result, with deferral off', 'hugeResult', 'eager'],
  ['tensors above the 2 GB mark, and a full heap of 4 GB', 'fourGigabytes'],
  ['growth of the heap while threads run', 'growth'],
  ['500 cycles of removing and registering the backend', 'cycles'],
  ['100,000 ops of changing shapes', 'changingShapes'],
]) {
  test(`survives ${name}`, async () => {
    const outcome = await runNode(['app/node/survive.js', ...args]);
    expectWorking(outcome, bestInNode(outcome));
    expect(outcome.after, 'tensors and heap bytes in use').toEqual(outcome.before);
    expect(outcome.workers).toBe(1);
  });
}
