// When something is lacking, the next best binary runs and the diagnostics say why.
/* global tf */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { ISOLATION_HEADERS } from '../../scripts/lib/serve.mjs';
import { dist, expectWorking } from './project.js';
import { answering, test } from './sites.js';

const WORKER = '/lanes/lanes-worker.js';
const workerScript = (text) => ({ mounts: { [WORKER]: answering('text/javascript', text) } });

function refuseSharedMemoryAbove(pages) {
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [limits]) {
      if (limits.shared && limits.maximum > pages) throw new RangeError('Out of memory');
      return new Memory(limits);
    },
  });
}

const CASES = {
  'no SharedArrayBuffer': {
    prepare: () => delete globalThis.SharedArrayBuffer,
    reason: /no SharedArrayBuffer/,
  },
  'no Worker': { prepare: () => delete globalThis.Worker, reason: /no Worker/ },
  'a worker that the policy blocks': {
    options: () => ({
      headers: { ...ISOLATION_HEADERS, 'Content-Security-Policy': "worker-src 'none'" },
    }),
    reason: /lanes-worker\.js.* did not start.*blocked/,
  },
  'a missing worker': {
    options: () => ({ mounts: { [WORKER]: 'nowhere' } }),
    reason: /lanes-worker\.js.* did not start.*missing/,
  },
  'a worker that throws': {
    options: () => workerScript('throw new Error("broken")'),
    reason: /did not start.*broken/,
  },
  'a worker that never answers': { options: () => workerScript(''), reason: /did not answer/ },
  'a worker that falls silent': {
    options: () => workerScript(`${readFileSync(join(dist, 'lanes-worker.js'))}; onmessage = null`),
    reason: /could not run its thread.*did not answer/,
  },
  'a worker of another version': {
    options: () => workerScript('postMessage("0.0.1+abc")'),
    reason: /it is of version 0\.0\.1\+abc/,
  },
  'no shared memory': {
    prepare: refuseSharedMemoryAbove,
    options: () => ({ argument: 0 }),
    reason: /refused a shared memory/,
  },
  'only a small shared memory': {
    prepare: refuseSharedMemoryAbove,
    options: () => ({ argument: 16384 }),
    binary: 'relaxed-threads',
    reason: /limited to 1024 MB/,
  },
  'no relaxed SIMD': {
    // Only the probe for relaxed SIMD has an opcode that starts with 0x81.
    prepare: () => void (WebAssembly.validate = (bytes) => !bytes.includes(0x81)),
    binary: 'simd-threads',
    reason: /no relaxed SIMD/,
  },
  'no SIMD': {
    prepare: () => void (WebAssembly.validate = () => false),
    binary: 'scalar',
    reason: /no WebAssembly SIMD/,
  },
  'WASM_HAS_SIMD_SUPPORT off': {
    prepare: () => tf.env().set('WASM_HAS_SIMD_SUPPORT', false),
    binary: 'scalar',
    reason: /WASM_HAS_SIMD_SUPPORT is false/,
  },
  'WASM_HAS_MULTITHREAD_SUPPORT off': {
    prepare: () => tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false),
    reason: /WASM_HAS_MULTITHREAD_SUPPORT is false/,
  },
};

for (const binary of ['scalar', 'simd', 'relaxed', 'simd-threads']) {
  CASES[`LANES_MAX_BINARY at ${binary}`] = {
    prepare: (cap) => tf.env().set('LANES_MAX_BINARY', cap),
    options: () => ({ argument: binary }),
    binary,
    reason: /LANES_MAX_BINARY/,
  };
}

for (const [name, { prepare, options, binary = 'relaxed', reason }] of Object.entries(CASES)) {
  test(`with ${name}, ${binary} runs`, async ({ startAfter, complaints }) => {
    const outcome = await startAfter(prepare ?? (() => {}), options?.());
    expectWorking(outcome, binary);
    expect(outcome.reasons).toContainEqual(expect.stringMatching(reason));
    expect(complaints.filter((line) => line.startsWith('Uncaught'))).toEqual([]);
  });
}

test('with nothing lacking, one binary is fetched and every core is used', async ({
  page,
  startAfter,
}) => {
  const cores = () => void Object.defineProperty(navigator, 'hardwareConcurrency', { value: 12 });
  const outcome = await startAfter(cores, { start: { threads: null } });
  expectWorking(outcome, 'relaxed-threads', 8);
  expect(outcome.reasons).toEqual([]);
  expect(new Set(outcome.fetched)).toEqual(new Set([WORKER, '/lanes/lanes-relaxed-threads.wasm']));
  expect(page.workers()).toHaveLength(7);
});

test('when only some workers start, those are used', async ({ startAfter }) => {
  const allowOneWorker = () => {
    let count = 0;
    globalThis.Worker = new Proxy(Worker, {
      construct(Original, args) {
        if (++count > 1) throw new Error('too many workers');
        return new Original(...args);
      },
    });
  };
  const outcome = await startAfter(allowOneWorker, { start: { threads: 4 } });
  expectWorking(outcome, 'relaxed-threads', 2);
  expect(outcome.reasons).toEqual([expect.stringContaining('too many workers')]);
});
