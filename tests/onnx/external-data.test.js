// Weights in other files: given, beside a path or a URL, and never outside the model's folder.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { InferenceSession, Tensor } from 'onnxruntime-lanes';
import { afterAll, expect, test } from 'vitest';
import { serve } from '../../scripts/lib/serve.mjs';
import '../support/backend.js';
import { onnxFile } from './files.js';

/** Two vectors, after a byte that leaves them out of alignment. */
const WEIGHTS = Uint8Array.of(0, ...new Uint8Array(Float32Array.of(1, 2, 30, 40).buffer));
const ANSWER = [130, 240];

function modelNaming(location, place = {}) {
  const vector = { type: 'float32', dims: [2] };
  return onnxFile({
    inputs: { x: vector },
    outputs: { y: vector },
    constants: { w: { ...vector, external: { location, offset: 1, length: 8, ...place } } },
    nodes: [
      ['Constant', [], 'b', { value: { ...vector, external: { location, offset: 9 } } }],
      ['Mul', ['x', 'w'], 'p'],
      ['Add', ['p', 'b'], 'y'],
    ],
  });
}

async function answerOf(model, options) {
  const session = await InferenceSession.create(model, options);
  const { y } = await session.run({ x: new Tensor('float32', [100, 100]) });
  await session.release();
  return [...y.data];
}

const root = mkdtempSync(join(tmpdir(), 'lanes-onnx-'));
const server = await serve({ '/': root });
afterAll(() => {
  server.close();
  rmSync(root, { recursive: true });
});

function write(name, bytes) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), bytes);
  return join(root, name);
}

const elsewhere = write('elsewhere.bin', WEIGHTS);

test('externalData gives bytes, a Blob, a path or a URL', async () => {
  const url = `${server.origin}/elsewhere.bin`;
  for (const data of [WEIGHTS, WEIGHTS.buffer, new Blob([WEIGHTS]), elsewhere, url]) {
    const externalData = [{ path: './w.bin', data }];
    expect(await answerOf(modelNaming('w.bin'), { externalData })).toEqual(ANSWER);
  }
  expect(await answerOf(modelNaming(url), { externalData: [url] })).toEqual(ANSWER);
  await expect(answerOf(modelNaming('w.bin'))).rejects.toThrow(
    'it needs the file w.bin: give it in the option externalData',
  );
});

test("an attribute's external data may change once the session is made", async () => {
  const value = { type: 'float32', dims: [1], external: { location: 'w.bin', offset: 9 } };
  const model = onnxFile({
    inputs: { shape: { type: 'int64', dims: [1] } },
    outputs: { y: { type: 'float32' } },
    nodes: [['ConstantOfShape', ['shape'], 'y', { value }]],
  });
  const data = WEIGHTS.slice();
  const session = await InferenceSession.create(model, { externalData: [{ path: 'w.bin', data }] });
  data.fill(0);
  const { y } = await session.run({ shape: new Tensor('int64', [2]) });
  await session.release();
  expect([...y.data]).toEqual([30, 30]);
});

test('a file is found beside a path, under any name, and once beside a URL', async () => {
  write('a/sub/w #1?%2e.bin', WEIGHTS);
  expect(await answerOf(write('a/m.onnx', modelNaming('./sub/w #1?%2e.bin')))).toEqual(ANSWER);
  write('b/sub/w.bin', WEIGHTS);
  write('b/m.onnx', modelNaming('sub/w.bin'));
  server.requests.length = 0;
  expect(await answerOf(`${server.origin}/b/m.onnx?version=2`)).toEqual(ANSWER);
  expect(server.requests).toEqual(['/b/m.onnx', '/b/sub/w.bin']);
});

test.each([
  '../elsewhere.bin',
  'sub/../../elsewhere.bin',
  '..\\elsewhere.bin',
  '%2e%2e/elsewhere.bin',
  '.\t./elsewhere.bin',
  '/elsewhere.bin',
  elsewhere,
  `file://${elsewhere}`,
  `${server.origin}/elsewhere.bin`,
  `${server.origin.slice('http:'.length)}/elsewhere.bin`,
])("a name cannot leave the model's folder: %#", async (location) => {
  const path = write('c/m.onnx', modelNaming(location));
  server.requests.length = 0;
  for (const model of [path, `${server.origin}/c/m.onnx`])
    await expect(answerOf(model)).rejects.toThrow(/outside the model's folder|ENOENT|404/);
  expect(server.requests.filter((request) => !request.startsWith('/c/'))).toEqual([]);
});

test('a link may lead to where the model itself is, and nowhere else', async () => {
  const model = write('d/m.onnx', modelNaming('w.bin'));
  symlinkSync(elsewhere, join(root, 'd/w.bin'));
  await expect(answerOf(model)).rejects.toThrow("it lies outside the model's folder");
  mkdirSync(join(root, 'snapshot'));
  symlinkSync(write('blobs/1', modelNaming('w.bin')), join(root, 'snapshot/m.onnx'));
  symlinkSync(write('blobs/2', WEIGHTS), join(root, 'snapshot/w.bin'));
  expect(await answerOf(join(root, 'snapshot/m.onnx'))).toEqual(ANSWER);
});

const text = (content) => new TextEncoder().encode(content);

test.each([
  [WEIGHTS.subarray(0, 12), {}, /its file w.bin is truncated/],
  [text('<!doctype html><title>No such file</title>'), {}, /w.bin.*an HTML page/],
  [text('version https://git-lfs.github.com/spec/v1'), {}, /w.bin.*a Git LFS pointer/],
  [WEIGHTS, { offset: -1 }, /the tensor w has no valid place/],
  [WEIGHTS, { offset: 'x' }, /the tensor w has no valid place/],
  [WEIGHTS, { length: 4 }, /the tensor w needs 8 bytes/],
])('a bad file or place is named: %#', async (data, place, message) => {
  const externalData = [{ path: 'w.bin', data }];
  await expect(answerOf(modelNaming('w.bin', place), { externalData })).rejects.toThrow(message);
});
