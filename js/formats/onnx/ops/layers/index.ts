import type { OpTable } from '../call';
import { biasedGelu, gelu, logSoftmax, plainSoftmax, quickGelu } from './activations';
import { groupQueryAttention } from './attention/group-query';
import { multiHeadAttention, projectedAttention } from './attention/multi-head';
import { contribRotaryEmbedding, rotaryEmbedding } from './attention/rotary';
import { attention } from './attention/standard';
import { einsum } from './einsum';
import { negativeLogLikelihood, softmaxCrossEntropy } from './losses';
import {
  embedLayerNorm,
  lpNormalization,
  meanVarianceNormalization,
  normOfLayer,
  skipNorm,
} from './norms';
import { knownIntegers } from './past';
import { fusedMatMul, gemm, matrixProduct, tableProduct } from './products';
import { recurrent } from './recurrent';
import {
  blackmanWindow,
  dft,
  hammingWindow,
  hannWindow,
  melWeightMatrix,
  stft,
  tangentOfPhase,
} from './spectral';
import { nonMaxSuppression } from './suppression';

export const LAYER_OPS: OpTable = {
  Attention: attention,
  BlackmanWindow: blackmanWindow,
  DFT: dft,
  Einsum: einsum,
  Gelu: gelu,
  Gemm: gemm,
  GRU: recurrent('GRU'),
  HammingWindow: hammingWindow,
  HannWindow: hannWindow,
  LayerNormalization: normOfLayer(true),
  LogSoftmax: logSoftmax,
  LpNormalization: lpNormalization,
  LSTM: recurrent('LSTM'),
  MatMul: matrixProduct,
  MeanVarianceNormalization: meanVarianceNormalization,
  MelWeightMatrix: melWeightMatrix,
  NegativeLogLikelihoodLoss: negativeLogLikelihood,
  NonMaxSuppression: nonMaxSuppression,
  RMSNormalization: normOfLayer(false, 1),
  RNN: recurrent('RNN'),
  RotaryEmbedding: rotaryEmbedding,
  SimplifiedLayerNormalization: normOfLayer(false, 1),
  Softmax: plainSoftmax,
  SoftmaxCrossEntropyLoss: softmaxCrossEntropy,
  STFT: stft,
  'lanes.KnownIntegers': knownIntegers,
  'lanes.TangentOfPhase': tangentOfPhase,
  'com.microsoft.Attention': projectedAttention,
  'lanes.MatMulTable': tableProduct,
  'com.microsoft.BiasGelu': biasedGelu('GeluByErf'),
  'com.microsoft.EmbedLayerNormalization': embedLayerNorm,
  'com.microsoft.FastGelu': biasedGelu('GeluByTanh'),
  'com.microsoft.FusedMatMul': fusedMatMul,
  'com.microsoft.Gelu': gelu,
  'com.microsoft.GroupQueryAttention': groupQueryAttention,
  'com.microsoft.MultiHeadAttention': multiHeadAttention,
  'com.microsoft.QuickGelu': quickGelu,
  'com.microsoft.RotaryEmbedding': contribRotaryEmbedding,
  'com.microsoft.SkipLayerNormalization': skipNorm(true),
  'com.microsoft.SkipSimplifiedLayerNormalization': skipNorm(false),
};
