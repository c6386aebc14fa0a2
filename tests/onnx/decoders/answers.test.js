// Whole decoders against onnxruntime-web, token after token.
import { describe, expect, test } from 'vitest';
import { ort } from '../agreement.js';
import { decoderGraph } from './graphs.js';
import { onLanes, onOrt, PAD, promptOf, Step } from './steps.js';

const TOKENS = 12;
/** Over the norm of the right answer. Rounding gives about 1e-6, and one wrong position over 1e-2. */
const TOLERANCE = 1e-4;
/** A quantised decoder may lie so many times as far from the float one as ONNX Runtime's does. */
const QUANTIZED_SLACK = 1.5;

const decoderOf = (options) =>
  decoderGraph({ headSize: 16, inner: 64, vocabulary: 100, ...options });

/** The norm of the difference over that of `wanted`. Each is typed arrays, in lists of any depth. */
function distance(got, wanted) {
  const [xs, ys] = [got, wanted].map((arrays) => arrays.flat(Infinity));
  expect(xs.map(({ length }) => length)).toEqual(ys.map(({ length }) => length));
  let [apart, whole] = [0, 0];
  ys.forEach((y, i) => {
    for (let j = 0; j < y.length; j++) {
      apart += (xs[i][j] - y[j]) ** 2;
      whole += y[j] ** 2;
    }
  });
  return Math.sqrt(apart / whole);
}

const logitsOf = (steps) => steps.map(({ logits }) => logits);
const presentsOf = ({ outputs }) =>
  Object.keys(outputs).flatMap((name) => (name.startsWith('present') ? outputs[name] : []));
const cacheOf = (step) => presentsOf(step).map(({ data }) => data.slice());

/** `program` gives a list of answers, each of which must be ONNX Runtime's. */
async function expectSameAnswers(graph, program) {
  const [got, wanted] = [await onLanes(graph, program), await onOrt(graph, program)];
  expect(got.length).toBe(wanted.length);
  wanted.forEach((answer, i) =>
    expect(distance(got[i], answer), `answer ${i}`).toBeLessThan(TOLERANCE),
  );
}

/** PyTorch's export takes padding on the left, and GroupQueryAttention on the right. */
function padded(form, lengths) {
  const longest = Math.max(...lengths);
  return lengths.map((length) => {
    const [tokens, padding] = [promptOf(length), Array(longest - length).fill(PAD)];
    return form === 'plain' ? [...padding, ...tokens] : [...tokens, ...padding];
  });
}

const greedily = (prompts, guide) => async (start) =>
  (await start.add(prompts)).decode(TOKENS, guide);

describe.each(['plain', 'fused'])('the %s form', (form) => {
  const graph = decoderOf({ form });
  const prompt = [promptOf(27)];
  const long = [promptOf(30)];

  test.each([
    ['one token', [[5]], {}],
    ['a prompt', prompt, {}],
    ['a padded batch', padded(form, [19, 3, 12]), {}],
    ['a prompt, with keys for each head and a tied table', prompt, { groups: 4, isTied: true }],
    ['a padded batch, with one head of keys', padded(form, [30, 33]), { groups: 1, headSize: 32 }],
  ])("chooses ONNX Runtime's tokens after %s", (_, prompts, options) =>
    expectSameAnswers(decoderOf({ form, ...options }), async (start) => {
      const steps = await greedily(prompts)(start);
      return [...logitsOf(steps), steps.at(-1).rows.map((row) => Int32Array.from(row))];
    }),
  );

  test.each([
    ['q8', 'a prompt', prompt, false],
    ['q8', 'a padded batch, with a tied table', padded(form, [19, 3, 12]), true],
    ['q4', 'a prompt', prompt, false],
    ['q4', 'a padded batch', padded(form, [19, 3, 12]), false],
  ])('stays as near the float logits as ONNX Runtime in %s, after %s', async (...row) => {
    const [weights, , prompts, isTied] = row;
    const exact = await onOrt(decoderOf({ form, isTied }), greedily(prompts));
    const quantized = decoderOf({ form, isTied, weights });
    const program = async (start) => logitsOf(await greedily(prompts, exact)(start));
    const [ours, theirs] = [await onLanes(quantized, program), await onOrt(quantized, program)];
    const usual = distance(theirs, logitsOf(exact));
    expect(distance(ours, logitsOf(exact))).toBeLessThan(QUANTIZED_SLACK * usual);
    // Both have the same rounded weights, so they are nearer to each other than to the float model.
    const roundsActivations = weights === 'q8' || form === 'fused';
    expect(distance(ours, theirs)).toBeLessThan(roundsActivations ? usual : TOLERANCE);
  });

  test('goes on several times from one cache, and from an older one', () =>
    expectSameAnswers(graph, async (start) => {
      const trunk = await (await start.add(long)).decode(3);
      const branches = [await trunk[3].add([[1]]), await trunk[3].add([[2]])];
      branches.push(await trunk[1].add([[3]]), await trunk[3].add([[4, 5, 6]]));
      const steps = [];
      for (let round = 0; round < 3; round++) {
        for (const [i, branch] of branches.entries())
          steps.push((branches[i] = await branch.add(branch.best)));
      }
      return [...logitsOf(steps), ...[...trunk, ...branches].map(cacheOf)];
    }));

  test('keeps the values of every present, whenever it is read', () =>
    expectSameAnswers(graph, async (start) => {
      const early = await (await start.add([...long, promptOf(30, 1)])).decode(4);
      const read = [cacheOf(early[2]), cacheOf(early[4])];
      const late = await early[4].decode(4);
      return [...read, ...logitsOf(late), ...[...early, ...late].map(cacheOf)];
    }));

  test('takes a present as a program has changed it, and no other changes with it', () =>
    expectSameAnswers(graph, async (start) => {
      const steps = await (await start.add(long)).decode(4);
      presentsOf(steps[2])[1].data.fill(3, 0, 2000);
      const [fromChanged, fromLater] = [await steps[2].decode(2), await steps[4].decode(2)];
      presentsOf(fromLater[2])[3].data.fill(-2, 1000);
      const all = [...steps, ...fromChanged, ...fromLater, ...(await fromLater[2].decode(2))];
      return [...logitsOf(all), ...all.map(cacheOf)];
    }));

  test('goes on when old presents are disposed of, or layers exchange theirs', () =>
    expectSameAnswers(graph, async (start) => {
      const steps = await (await start.add(long)).decode(3);
      for (const step of steps.slice(0, 3)) presentsOf(step).forEach((x) => x.dispose());
      const { outputs } = steps[3];
      outputs['present.2.key'] = outputs['present.0.key'];
      [outputs['present.0.value'], outputs['present.1.value']] = [
        outputs['present.1.value'],
        outputs['present.0.value'],
      ];
      const later = await steps[3].decode(3);
      return [...logitsOf(later), cacheOf(later[3])];
    }));

  test('runs several generations at once on one session', async () => {
    const generations = (shared) => [
      () => shared.decode(6),
      async () => (await shared.add([[9]])).decode(6),
      async () => (await new Step(shared.runtime, shared.session).add(long)).decode(6),
      async () => (await new Step(shared.runtime, shared.session).add([[1], [2]])).decode(6),
    ];
    await expectSameAnswers(graph, async (start) => {
      const results = [];
      for (const generate of generations(await start.add([promptOf(30, 2)]))) {
        results.push(generate());
        // ONNX Runtime takes one call at a time.
        if (start.runtime === ort) await results.at(-1);
      }
      const steps = await Promise.all(results);
      return [...logitsOf(steps.flat()), ...steps.map((each) => cacheOf(each.at(-1)))];
    });
  });

  test('gives the logits of one long prompt after many tokens', async () => {
    const small = decoderOf({ form, layers: 2 });
    await onLanes(small, async (start) => {
      const last = (await (await start.add(prompt)).decode(80)).at(-1);
      const whole = await start.add(last.rows);
      expect(distance(last.logits, whole.logits)).toBeLessThan(TOLERANCE);
      expect(distance(cacheOf(last), cacheOf(whole))).toBeLessThan(TOLERANCE);
    });
  });
});

test('both forms are one model', async () => {
  const logitsIn = (form) =>
    onLanes(decoderOf({ form }), async (start) => logitsOf(await greedily([[1, 2, 3]])(start)));
  expect(distance(await logitsIn('fused'), await logitsIn('plain'))).toBeLessThan(TOLERANCE);
});
