// Where a model comes from, and how its download is watched and stopped.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import * as tensors from 'tfjs-backend-lanes/tflite';
import { loadTFLiteModel } from 'tfjs-backend-lanes/tflite-arrays';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tf } from '../support/backend.js';

const path = new URL('models/kws_ref_model.tflite', import.meta.url);
const bytes = readFileSync(path);
const QUARTER = bytes.length / 4;

async function served(handler) {
  const server = createServer((_, response) => handler(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/model`;
}

/** A body that brings so many quarters of the file. With fewer than four, it then stalls. */
function inQuarters(count, headers, cancel) {
  const start = (stream) => {
    for (let i = 0; i < count; i++) stream.enqueue(bytes.subarray(i * QUARTER, (i + 1) * QUARTER));
    if (count === 4) stream.close();
  };
  return new Response(new ReadableStream({ start, cancel }), { headers });
}

async function progressOf(source, load = loadTFLiteModel) {
  const calls = [];
  const model = await load(source, { onProgress: (...call) => calls.push(call) });
  expect(model.outputs[0].shape).toEqual([1, 12]);
  model.dispose();
  return calls;
}

test('every kind of source loads, and its progress ends at 1', async () => {
  const url = await served((response) => response.end(bytes));
  for (const load of [loadTFLiteModel, tensors.loadTFLiteModel]) {
    const sources = [url, path, bytes, await fetch(url), new Blob([bytes]), new File([bytes], 'a')];
    for (const source of sources)
      expect((await progressOf(source, load)).at(-1)).toEqual([1, bytes.length]);
  }
});

test.each([
  ['its size', { 'Content-Length': bytes.length }, [0.25, 0.5, 0.75, 0.99, 1]],
  ['too small a size', { 'Content-Length': 2 * QUARTER }, [0.5, 0.99, 0.99, 0.99, 1]],
  ['no size', {}, [0, 0, 0, 0, 1]],
])('the progress of a response that names %s', async (_, headers, fractions) => {
  expect(await progressOf(inQuarters(4, headers))).toEqual(
    fractions.map((fraction, i) => [fraction, Math.min(i + 1, 4) * QUARTER]),
  );
});

test('a compressed download is longer than its header says', async () => {
  const body = gzipSync(bytes);
  const headers = { 'Content-Encoding': 'gzip', 'Content-Length': body.length };
  const calls = await progressOf(await served((it) => it.writeHead(200, headers).end(body)));
  expect(calls.filter(([fraction]) => fraction >= 1)).toEqual([[1, bytes.length]]);
});

test('an abort closes the connection', async () => {
  let closed;
  const url = await served((response) => {
    closed = once(response, 'close');
    response.write(bytes.subarray(0, QUARTER));
  });
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(loadTFLiteModel(url, options)).rejects.toMatchObject({ name: 'AbortError' });
  await closed;
});

test('an abort cancels a Response that has stalled', async () => {
  const cancel = vi.fn();
  const loading = loadTFLiteModel(inQuarters(1, {}, cancel), { signal: AbortSignal.timeout(5) });
  await expect(loading).rejects.toMatchObject({ name: 'TimeoutError' });
  await vi.waitFor(() => expect(cancel).toHaveBeenCalled());
});

test('a signal that aborts before the model is made rejects with its reason', async () => {
  const reason = new Error('no longer needed');
  for (const source of [path, bytes, new Blob([bytes])]) {
    const signal = AbortSignal.abort(reason);
    await expect(loadTFLiteModel(source, { signal })).rejects.toBe(reason);
    const late = new AbortController();
    const onProgress = (fraction) => fraction === 1 && late.abort(reason);
    await expect(loadTFLiteModel(source, { signal: late.signal, onProgress })).rejects.toBe(reason);
  }
});

test('so does one that aborts while the weights are prepared, and they are freed', async () => {
  const { heap, scheduler } = tf.backend().engine;
  const [controller, before] = [new AbortController(), heap.bytesInUse];
  const spy = vi.spyOn(scheduler.preparation, 'advance').mockImplementationOnce(() => {
    controller.abort();
    return false;
  });
  const loading = loadTFLiteModel(bytes, { signal: controller.signal });
  await expect(loading.finally(() => spy.mockRestore())).rejects.toHaveProperty(
    'name',
    'AbortError',
  );
  expect(heap.bytesInUse).toBe(before);
});

test('a bad source is named', async () => {
  const url = await served((response) => response.writeHead(404).end());
  await expect(loadTFLiteModel(await fetch(url))).rejects.toThrow(
    `Cannot load ${url}: the server answered 404.`,
  );
  await expect(loadTFLiteModel(new File([], 'a.tflite'))).rejects.toThrow('a.tflite: it is empty');
  const used = new Response(bytes);
  await used.arrayBuffer();
  await expect(loadTFLiteModel(used)).rejects.toThrow(/has been read already/);
  await expect(loadTFLiteModel(Promise.resolve(bytes))).rejects.toThrow(/or bytes, not Promise/);
});

test('a download above the limit is refused by its header', async () => {
  const cancel = vi.fn();
  const response = inQuarters(0, { 'Content-Length': 2 ** 31 }, cancel);
  await expect(loadTFLiteModel(response)).rejects.toThrow(/above the limit of 2 GiB/);
  expect(cancel).toHaveBeenCalled();
});
