// Stands in for huggingface.co, with a model of a few words.
import { onnxFile, tensor } from '../onnx/files.js';

/** Each word's vector. All other tokens have zeros, and so leave a sentence's direction alone. */
const WORDS = { cat: [1, 0], kitten: [0.8, 0.6], dog: [0.6, 0.8], train: [0, 1] };

const tokens = ['[UNK]', ...Object.keys(WORDS)];
const table = tensor('float32', [tokens.length, 2], [0, 0, ...Object.values(WORDS).flat()]);

const FILES = {
  'config.json': JSON.stringify({ model_type: 'bert' }),
  'tokenizer_config.json': JSON.stringify({ tokenizer_class: 'BertTokenizer' }),
  'tokenizer.json': JSON.stringify({
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: null,
    decoder: null,
    model: {
      type: 'WordPiece',
      unk_token: '[UNK]',
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
    },
  }),
  'onnx/model_quantized.onnx': Buffer.from(
    onnxFile({
      inputs: { input_ids: { type: 'int64', dims: ['batch', 'length'] } },
      outputs: { last_hidden_state: { type: 'float32' } },
      constants: { table },
      nodes: [['Gather', ['table', 'input_ids'], 'last_hidden_state']],
    }),
  ),
};

export const HUB_FILES = Object.keys(FILES);

/** The complaints that asking the hub provokes. */
export const HUB = /^https:\/\/huggingface\.co\//;

/** Gives a list that fills with the paths that it has served. */
export async function serveHub(context) {
  const served = [];
  await context.route(HUB, (route) => {
    const [, path] = route
      .request()
      .url()
      .split(/\/resolve\/\w+\//);
    served.push(path);
    return route.fulfill({ body: FILES[path] });
  });
  return served;
}
