// "Your model", given ONNX files.
import { agreementOf } from '../../web/src/bench/own/agreement.ts';
import { OnnxFeeds } from '../../web/src/bench/own/onnx-feeds.ts';
import { boundsOf } from '../../web/src/bench/own/workload.ts';
import { onnxFile, tensor } from '../onnx/files.js';
import {
  drop,
  expect,
  file,
  hangOnnxRuntime,
  holdBack,
  pretendOneCore,
  problem,
  rowsOf,
  test,
} from './fixtures.js';
import { faceDetector } from './media.js';

const port = (type, ...dims) => ({ type, dims });
const built = (graph, name = 'model.onnx') => file(name, onnxFile(graph));

/** One op from x to y, both float32 [16]. */
const unary = (op, attributes) =>
  built({
    nodes: [[op, ['x'], 'y', attributes]],
    inputs: { x: port('float32', 16) },
    outputs: { y: port('float32', 16) },
  });

const PAST = '<b>past</b>';
const TABLE = tensor('float32', [2, 4], [1, 2, 3, 4, 5, 6, 7, 8]);
const weights = file('model.onnx_data', TABLE.data.buffer);

/** Has a decoder's inputs. It runs only if the mask is as long as the cache and the ids together. */
const decoder = built({
  inputs: {
    input_ids: port('int64', 'batch', 'sequence'),
    attention_mask: port('int64', 'batch', `${PAST} + sequence`),
    '<img src=x>': port('float16', 'batch', PAST, 4),
    use_cache_branch: port('bool', 1),
  },
  constants: {
    table: { ...TABLE, external: { location: 'weights/model.onnx_data' } },
    last: tensor('int64', [1], [-1]),
  },
  nodes: [
    ['Gather', ['table', 'input_ids'], 'floats'],
    ['Cast', ['floats'], 'new', { to: 10 }],
    ['Concat', ['<img src=x>', 'new'], 'present', { axis: 1 }],
    ['Unsqueeze', ['attention_mask', 'last'], 'column'],
    ['Cast', ['column'], 'mask', { to: 10 }],
    ['Mul', ['present', 'mask'], 'masked'],
    ['Where', ['use_cache_branch', 'masked', 'mask'], 'chosen'],
    ['ArgMax', ['floats'], 'best', { axis: 2 }],
  ],
  outputs: { chosen: { type: 'float16' }, best: { type: 'int64' } },
});

async function run(page, ...files) {
  if (files.length) {
    await drop(page, ...files);
    await expect(page.locator('#model-times')).toBeHidden();
  }
  await page.locator('#model-run').click();
  await expect(page.locator('#model-state')).toHaveText(/^Done|^Nothing/);
  return (await rowsOf(page.locator('#model-times'))).map((row) => row[3]);
}

test.describe('the fields', () => {
  const feedsOf = (ports, given = {}) => {
    const feeds = new OnnxFeeds(Object.entries(ports).map(([name, each]) => ({ name, ...each })));
    const made = feeds.feedsFor(feeds.fields.map(({ name, text }) => given[name] ?? text));
    return made.map(({ shape, values }) => (values ? [shape, values] : [shape]));
  };

  test('give a decoder one token after a cache, or a prompt if that is asked for', () => {
    const ports = {
      input_ids: port('int64', 'batch_size', 'sequence_length'),
      attention_mask: port('int64', 'batch_size', 'total_sequence_length'),
      position_ids: port('int64', 'batch_size', 'sequence_length'),
      'past_key_values.0.key': port('float32', 'batch_size', 3, 'past_sequence_length', 64),
    };
    expect(feedsOf(ports)).toEqual([[[1, 1]], [[1, 33], [1]], [[1, 1], [32]], [[1, 3, 32, 64]]]);
    expect(feedsOf(ports, { sequence_length: '3', past_sequence_length: '0' })).toEqual([
      [[1, 3]],
      [[1, 3], [1]],
      [
        [1, 3],
        [0, 1, 2],
      ],
      [[1, 3, 0, 64]],
    ]);
    expect(() => feedsOf(ports, { sequence_length: 'total_sequence_length' })).toThrow('cannot be');
  });

  test('suit images and sound, and keep axes without a name apart', () => {
    expect(
      feedsOf({ first: port('float32', '?', '?', '?', '?'), last: port('uint8', '', 'h', 'w', 3) }),
    ).toEqual([[[1, 3, 224, 224]], [[1, 224, 224, 3]]]);
    expect(
      feedsOf({
        input: port('float32', '', ''),
        state: port('float32', 2, '', 128),
        sr: port('int64'),
      }),
    ).toEqual([[[1, 512]], [[2, 1, 128]], [[], [16000]]]);
  });

  test('tie an input of lengths to its axis, and take a shape that the file leaves out', () => {
    const ports = {
      input: port('int64', 'batch', 'phonemes'),
      input_lengths: port('uint8', 'batch'),
      scales: port('float32', 3),
      any: { type: 'float32', dims: null },
    };
    const given = { phonemes: '7', scales: '0, 1.5, 0', any: '2x5' };
    expect(feedsOf(ports, given)).toEqual([[[1, 7]], [[1], [7]], [[3], [0, 1.5, 0]], [[2, 5]]]);
    expect(() => feedsOf(ports, { ...given, scales: '1, 2' })).toThrow('a number, or 3 with');
    expect(() => feedsOf(ports, { ...given, phonemes: '256' })).toThrow('that fits uint8');
  });
});

test('a difference is a match, a drift or a fault by the precision of the file', () => {
  function verdict(precision, ours, theirs = [1, 0]) {
    const answers = Object.entries({ ours, theirs }).map(([name, values]) => ({
      name,
      engine: name,
      outputs: [values],
    }));
    const { verdicts, dissent } = agreementOf(answers, boundsOf({ kind: 'own onnx', precision }));
    return dissent ?? verdicts.get('ours').text;
  }
  expect(verdict('float16', [1, 0.01])).toBe('match theirs, within 1.0e-2');
  expect(verdict('quantised', [1, 0.1])).toBe(
    'differs from theirs by 1.0e-1, which rounding can cause',
  );
  for (const [precision, gap] of Object.entries({ float32: 0.01, float16: 0.1, quantised: 0.6 }))
    expect(verdict(precision, [1, gap])).toBe('no two backends agree');
  expect(verdict('float32', [1, NaN], [1, NaN])).toBe(
    'match theirs exactly; NaN on both: 1 of 2 values',
  );
  expect(verdict('float32', [Infinity], [Infinity])).toBe('not compared: no output is finite');
});

test.describe('the view', () => {
  test.beforeEach(async ({ page, site }) => {
    await pretendOneCore(page);
    await page.goto(`${site}#model`);
  });

  test('times a decoder with external data beside ONNX Runtime, at the lengths given', async ({
    page,
  }) => {
    await drop(page, file('config.json', '{}'), weights, decoder);
    await expect(page.locator('#model-inputs label')).toHaveText([
      'batch (length)',
      'sequence (length)',
      `${PAST} (length)`,
      'use_cache_branch (bool value)',
    ]);
    expect((await rowsOf(page.locator('#model-ports')))[2]).toEqual([
      '<img src=x>',
      'float16',
      `[batch, ${PAST}, 4]`,
    ]);
    for (const [name, typed, complaint] of [
      ['sequence', '2.5', 'The length "sequence" cannot be "2.5"'],
      ['sequence', '999999999', 'the inputs have over'],
      ['use_cache_branch', 'yes', 'give true or false'],
    ]) {
      const field = page.locator('#model-inputs').getByLabel(name);
      const before = await field.inputValue();
      await field.fill(typed);
      await field.press('Enter');
      await expect(problem(page)).toContainText(complaint);
      await field.fill(before);
    }
    await page.getByLabel('sequence (length)').fill('5');
    expect(await run(page)).toEqual(['match ONNX Runtime exactly', 'match lanes exactly']);
    await expect(page.locator('#model-headline')).toHaveText(/× \w+er than ONNX Runtime/);
    await expect(page.locator('#model-jobs')).toContainText('[1,37,4]');
  });

  test('names what is wrong with the files', async ({ page }) => {
    const pointer = 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 32\n';
    const text = { inputs: { x: port('string', 1) }, outputs: { y: port('string', 1) } };
    for (const [files, complaint] of [
      [[decoder], 'it keeps its weights in model.onnx_data. Choose all the files together.'],
      [[decoder, { ...weights, name: 'model (1).onnx_data' }], 'not name model (1).onnx_data'],
      [[decoder, file(weights.name, 'cut')], 'model.onnx_data is truncated'],
      [
        [file('<i>.onnx', '<!doctype html>')],
        '<i>.onnx could not be loaded: it is not a .onnx file but an HTML',
      ],
      [[file('model.onnx', pointer)], 'a Git LFS pointer'],
      [[unary('Mystery')], 'not supported: Mystery'],
      [[built({ ...text, nodes: [['Identity', ['x'], 'y']] })], '"x" is of type string'],
      [
        [decoder, { ...decoder, name: 'q8.onnx' }, faceDetector()],
        'not model.onnx, q8.onnx, and face.tflite',
      ],
    ]) {
      await page.setInputFiles('#model-files', files);
      await expect(problem(page)).toContainText(complaint);
      await expect(page.locator('#model-run')).toBeHidden();
      await expect(page.locator('#model-state')).toBeEmpty();
    }
  });

  test('times a file that one engine refuses on the other', async ({ page }) => {
    expect(await run(page, unary('ai.onnx.ml.Binarizer'))).toEqual([
      expect.stringContaining('not supported: ai.onnx.ml.Binarizer'),
      'no other backend ran it',
    ]);
    await expect(page.locator('#model-headline')).toHaveText('lanes cannot run it');
  });

  test('compares neither outputs that are all NaN, nor random ones', async ({ page }) => {
    for (const [op, why] of [
      ['Acosh', 'the outputs are all NaN'],
      ['RandomNormalLike', 'the model draws random numbers'],
    ]) {
      expect(await run(page, unary(op))).toEqual(Array(2).fill(`not compared: ${why}`));
      await expect(page.locator('#model-headline')).toHaveText(`Outputs not compared: ${why}`);
    }
  });

  test('says that a model is loading, and can cancel that', async ({ page, context }) => {
    const release = await holdBack(context, '**/*.wasm');
    await drop(page, unary('Relu'));
    await expect(page.locator('#model-state')).toHaveText('Loading model.onnx…');
    await expect(page.locator('#model-progress')).toBeVisible();
    await page.locator('#model-cancel').click();
    await expect(page.locator('#model-state')).toHaveText('Stopped.');
    await expect(page.locator('#model-progress')).toBeHidden();
    release();
  });

  test('shows our refusal while the peer hangs, and ends the peer at its deadline', async ({
    page,
    context,
  }) => {
    const hanging = await hangOnnxRuntime(context);
    await page.clock.install();
    const inputs = { a: port('float32', 'rows', 1), b: port('float32', 1, 'columns') };
    await drop(page, built({ inputs, nodes: [['Add', ['a', 'b'], 'y']], outputs: { y: {} } }));
    for (const name of ['rows', 'columns'])
      await page.getByLabel(`${name} (length)`).fill('100000');
    await page.locator('#model-run').click();
    await hanging.begun;
    const ours = ['lanes', 'cannot run', '', expect.stringMatching(/out of memory/)];
    expect(await rowsOf(page.locator('#model-times'))).toEqual([ours]);
    await expect(page.locator('#model-state')).toContainText('on ONNX Runtime');
    await page.clock.fastForward(31_000);
    await expect(page.locator('#model-state')).toContainText('Nothing could be compared');
    expect(await rowsOf(page.locator('#model-times'))).toEqual([
      ours,
      ['ONNX Runtime', 'cannot run', '', 'it gave no answer in 30 s, and was stopped'],
    ]);
  });
});
