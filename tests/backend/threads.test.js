import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { binary } from '../support/backend.js';

const threaded = binary.startsWith('relaxed') ? 'relaxed-threads' : 'simd-threads';

// A process each, as the number of threads cannot be raised once the backend has started.
function digestsOn(threads) {
  const script = fileURLToPath(new URL('digests.js', import.meta.url));
  return JSON.parse(
    execFileSync(process.execPath, [script, threaded, threads], { encoding: 'utf8' }),
  );
}

test('results are bit-identical on any number of threads', () => {
  const { digests } = digestsOn(1);
  for (const threads of [2, 5])
    expect(digestsOn(threads)).toEqual({ binary: threaded, threads, digests });
});
