import { drop, expect, file, pretendOneCore, problem, rowsOf, test } from './fixtures.js';
import { faceDetector } from './media.js';

const weights = file('weights.bin', Float32Array.from({ length: 12 }, (_, i) => i - 5.5).buffer);
const manifest = (name) => [
  { paths: ['./weights.bin'], weights: [{ name, shape: [1, 1, 3, 4], dtype: 'float32' }] },
];

const INPUT = '<img src=x>';
const float = { type: 'DT_FLOAT' };

/** A convolution and a ReLU, on images of any size. */
const graph = {
  format: 'graph-model',
  modelTopology: {
    versions: { producer: 1 },
    node: [
      {
        name: INPUT,
        op: 'Placeholder',
        attr: {
          dtype: float,
          shape: { shape: { dim: [-1, -1, -1, 3].map((size) => ({ size: String(size) })) } },
        },
      },
      { name: 'w', op: 'Const', attr: { dtype: float } },
      {
        name: 'conv',
        op: 'Conv2D',
        input: [INPUT, 'w'],
        attr: {
          strides: { list: { i: [1, 1, 1, 1] } },
          dilations: { list: { i: [1, 1, 1, 1] } },
          padding: { s: btoa('SAME') },
        },
      },
      { name: 'relu', op: 'Relu', input: ['conv'] },
    ],
  },
  weightsManifest: manifest('w'),
};

/** The graph, with these nodes in the place of its convolution and its ReLU. */
function graphEndingIn(...nodes) {
  const node = [...graph.modelTopology.node.slice(0, 2), ...nodes];
  return { ...graph, modelTopology: { ...graph.modelTopology, node } };
}

const layersModel = (class_name) => ({
  format: 'layers-model',
  modelTopology: {
    class_name: 'Sequential',
    config: {
      layers: [
        {
          class_name,
          config: {
            name: 'conv',
            filters: 4,
            kernel_size: [1, 1],
            use_bias: false,
            batch_input_shape: [null, 8, 8, 3],
          },
        },
      ],
    },
  },
  weightsManifest: manifest('conv/kernel'),
});

const json = (model, name = 'model.json') => file(name, JSON.stringify(model));

const open = (page, site) => page.goto(`${site}#model`);

async function expectThreeBackendsToAgree(page) {
  await expect(page.locator('#model-state')).toHaveText('Done.');
  const rows = await rowsOf(page.locator('#model-times'));
  expect(rows.map(([backend]) => backend)).toEqual(['lanes', 'lanes, compiled', 'wasm', 'cpu']);
  await expect(page.locator('#model-note')).toBeEmpty();
  const number = (text) => parseFloat(text.replaceAll(',', ''));
  for (const [, time, ratio, outputs] of rows) {
    expect(time).toMatch(/^[\d.]+ ms/);
    // Each of the three figures is rounded to three digits.
    expect(Math.abs((number(ratio) * number(rows[0][1])) / number(time) - 1)).toBeLessThan(0.016);
    expect(outputs).toMatch(/^match \w+( exactly|, within \d\.\de-[6-9])/);
  }
}

test('times a graph model saved with a byte-order mark and CRLF, at a size filled in', async ({
  page,
  site,
}) => {
  await open(page, site);
  const text = `\ufeff${JSON.stringify(graph, null, 2).replaceAll('\n', '\r\n')}`;
  await drop(page, weights, file('model.json', text), json({ labels: [] }, 'metadata.json'));
  const shape = page.getByLabel(INPUT);
  await expect(shape).toHaveValue('1, ?, ?, 3');
  await expect(shape).toBeFocused();
  for (const [typed, complaint] of [
    ['1, ?, ?, 3', 'fill in each size'],
    ['1, 20, 30, 4', 'the model takes [?, ?, ?, 3]'],
    ['1, 99999, 99999, 3', 'that is over'],
  ]) {
    await shape.fill(typed);
    await shape.press('Enter');
    await expect(problem(page)).toContainText(`"${INPUT}" cannot be [${typed}]: ${complaint}`);
  }
  await shape.fill('1x20x30x3');
  await shape.press('Enter');
  await expectThreeBackendsToAgree(page);
  const kinds = (await rowsOf(page.locator('#model-kernels'))).map(([kind]) => kind);
  expect(kinds).toEqual(['matrix product', 'Outside jobs']);
  const [[, , output, , inputs]] = await rowsOf(page.locator('#model-jobs'));
  expect([output, inputs]).toEqual(['[1,20,30,4]', expect.stringContaining('[1,1,3,4]')]);

  // Results of another size must not stand under a refusal.
  await shape.fill('0');
  await shape.press('Enter');
  await expect(problem(page)).toContainText('cannot be [0]');
  await expect(page.locator('#model-state')).toBeEmpty();
  await expect(page.locator('#model-headline')).toContainText('will appear here');
  for (const id of ['#model-times', '#model-profile']) await expect(page.locator(id)).toBeHidden();
});

test('names what is wrong with the files, then times a layers model', async ({ page, site }) => {
  await open(page, site);
  await page.setInputFiles('#model-files', [json(graph), weights]);
  await expect(page.locator('#model-run')).toBeVisible();
  for (const [files, complaint] of [
    [
      [json(graph), file('weights.bin', Buffer.alloc(52))],
      '52 bytes of weights, but the model needs 48',
    ],
    [[file('cat.png', 'purr')], 'No .onnx, .tflite or model.json file is among these: cat.png'],
    [[file('model.json', '{"cut')], 'model.json is not valid JSON'],
    [[json({ name: 'app' }, 'package.json')], 'package.json is not a TensorFlow.js model'],
    [[json({ ...graph, weightsManifest: [{}] })], 'model.json has a malformed "weightsManifest"'],
    [[json(graph)], 'Missing weight file: weights.bin'],
    [[json(graph), file('weights.bin', 'cut')], '3 bytes of weights, but the model needs 48'],
    [[json(graph), json(graph, 'other.json'), weights], 'not model.json and other.json'],
    [[json(graph), weights, faceDetector()], 'Choose one model, not model.json and face.tflite'],
    [[json(layersModel('Mystery')), weights], 'could not be loaded: Unknown layer: Mystery'],
  ]) {
    await page.setInputFiles('#model-files', files);
    await expect(problem(page)).toContainText(complaint);
    await expect(page.locator('#model-run')).toBeHidden();
  }
  await page.setInputFiles('#model-files', [json(layersModel('Conv2D')), weights]);
  await expect(page.locator('#model-inputs input')).toHaveValue('1, 8, 8, 3');
  await page.locator('#model-run').click();
  await expectThreeBackendsToAgree(page);
});

test('counts a fused convolution of a dynamic graph once, and names the backend that is wrong', async ({
  page,
  site,
}) => {
  const conv = graph.modelTopology.node[2];
  const fused = { fused_ops: { list: { s: [btoa('BiasAdd'), btoa('Relu')] } }, num_args: { i: 1 } };
  const model = graphEndingIn(
    { name: 'bias', op: 'Squeeze', input: ['b'] },
    { name: 'b', op: 'Const', attr: { dtype: float } },
    { ...conv, op: '_FusedConv2D', input: [INPUT, 'w', 'bias'], attr: { ...conv.attr, ...fused } },
    // The old backend takes any fraction for false. Where makes the graph dynamic.
    { name: 'cast', op: 'Cast', input: ['conv'], attr: { DstT: { type: 'DT_BOOL' } } },
    { name: 'where', op: 'Where', input: ['cast'] },
  );
  const bias = { paths: ['bias.bin'], weights: [{ name: 'b', shape: [4], dtype: 'float32' }] };
  await open(page, site);
  await drop(
    page,
    json({ ...model, weightsManifest: [...model.weightsManifest, bias] }),
    weights,
    file('bias.bin', new ArrayBuffer(16)),
  );
  await page.getByLabel(INPUT).fill('1, 8, 8, 3');
  await page.locator('#model-run').click();
  await expect(page.locator('#model-state')).toHaveText('Done.');
  await expect(page.locator('#model-headline')).toHaveText(
    'Outputs differ: wasm is the odd one out',
  );
  const rows = await rowsOf(page.locator('#model-times'));
  expect(rows.map((row) => row[3].split(' ')[0])).toEqual(['match', 'match', 'differs', 'match']);
  await expect(page.locator('#model-note')).toContainText(/^compile left .* by executeAsync/);
  const jobs = await rowsOf(page.locator('#model-jobs'));
  expect(jobs.filter(([, name]) => /conv/i.test(name))).toHaveLength(1);
});

test('sets the first call of a stateful LSTM beside the first of the others', async ({
  page,
  site,
}) => {
  const config = {
    name: 'lstm',
    units: 1,
    stateful: true,
    use_bias: false,
    batch_input_shape: [1, 2, 2],
  };
  const specs = Object.entries({ kernel: [2, 4], recurrent_kernel: [1, 4] }).map(
    ([name, shape]) => ({ name: `lstm/${name}`, shape, dtype: 'float32' }),
  );
  const model = {
    modelTopology: {
      class_name: 'Sequential',
      config: { layers: [{ class_name: 'LSTM', config }] },
    },
    weightsManifest: [{ paths: ['weights.bin'], weights: specs }],
  };
  await pretendOneCore(page);
  await open(page, site);
  await drop(page, json(model), file('weights.bin', new Float32Array(12).fill(0.7).buffer));
  await page.locator('#model-run').click();
  await expect(page.locator('#model-state')).toHaveText('Done.');
  const rows = await rowsOf(page.locator('#model-times'));
  expect(rows.map((row) => row[3].split(' ')[0])).toEqual(Array(4).fill('match'));
  await expect(page.locator('#model-note')).toContainText('stateful RNN');
});
