// Run by weights.test.js in a process of its own, whose buffers can be counted.
import { setTimeout } from 'node:timers/promises';
import { InferenceSession, Tensor } from '../../js/onnxruntime/dist/index.js';

async function bufferBytes() {
  // Buffers are swept on another thread, some time after a collection.
  for (let i = 0; i < 3; i++) await setTimeout(20, globalThis.gc());
  return process.memoryUsage().arrayBuffers;
}

const weightsOf = (n) => new Uint8Array(2 ** 20).fill(n);

// Bytes that are given go to the heap at once, and the others with the first call.
const open = () =>
  InferenceSession.create(process.env.LANES_TEST_MODEL, {
    externalData: [
      { path: 'w1', data: weightsOf(1) },
      { path: 'w2', data: new Blob([weightsOf(2)]) },
    ],
  });

export async function twoFiles() {
  const start = await bufferBytes();
  const session = await open();
  const bytesBefore = (await bufferBytes()) - start;
  const outputs = await session.run({ x: new Tensor(new Uint8Array(1024).fill(1), [1, 1024]) });
  const bytesAfter = (await bufferBytes()) - start;
  await session.release();
  return { bytesBefore, bytesAfter, sums: [outputs.y1.data[0], outputs.y2.data[0]] };
}
