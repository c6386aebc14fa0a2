// One valid call of every kernel, as plain data: [inputs, attributes], with a description in the
// place of each tensor.
import { tf } from './backend.js';
import { randomValues } from './random.js';

export class Described {
  /** `values` repeat to fill the shape. Without them, the elements are random. */
  constructor(dtype, shape, values) {
    Object.assign(this, { dtype, shape, values });
  }

  tensor() {
    const { dtype, shape, values } = this;
    const size = tf.util.sizeFromShape(shape);
    const numbers = values
      ? Array.from({ length: size }, (_, i) => values[i % values.length])
      : Array.from(randomValues(size, 1), (value) => 2 * Math.abs(value));
    if (dtype === 'string') return tf.tensor(numbers.map(String), shape, dtype);
    if (dtype !== 'complex64') return tf.tensor(numbers, shape, dtype);
    const real = tf.tensor(numbers, shape);
    return tf.complex(real, real);
  }
}

/** A call's inputs, with change(description, the input's name) in the place of each tensor. */
export function mapTensors(inputs, change, name) {
  if (inputs instanceof Described) return change(inputs, name);
  if (Array.isArray(inputs)) return inputs.map((each) => mapTensors(each, change, name));
  return Object.fromEntries(
    Object.entries(inputs).map(([key, each]) => [key, mapTensors(each, change, key)]),
  );
}

const of = (dtype) => (shape, values) => new Described(dtype, shape, values);
const [f, i, b, c, s] = ['float32', 'int32', 'bool', 'complex64', 'string'].map(of);
const vector = (...values) => i([values.length], values);

const x = f([3, 6]);
const image = f([2, 4, 4, 3]);
const volume = f([2, 4, 4, 4, 3]);
const boxes = f([3, 4]);
const indices = i([3, 1], [2, 0, 1]);
const window = { strides: [1, 1], pad: 'same', dilations: [1, 1], dataFormat: 'NHWC' };
const window3d = { strides: [1, 1, 1], pad: 'same', dilations: [1, 1, 1], dataFormat: 'NDHWC' };
const explicit = {
  ...window,
  pad: [
    [0, 0],
    [1, 1],
    [1, 1],
    [0, 0],
  ],
  dimRoundingMode: 'floor',
};
const pool = { filterSize: [2, 2], strides: [1, 1], pad: 'same', includeBatchInIndex: true };
const pool3d = { filterSize: [2, 2, 2], strides: [1, 1, 1], pad: 'same', dataFormat: 'NDHWC' };
const [filter, filter3d, depthwise] = [f([3, 3, 3, 3]), f([2, 2, 2, 3, 3]), f([3, 3, 3, 1])];
const fused = { bias: f([3]), preluActivationWeights: f([3]) };
const resize = { size: [5, 3], alignCorners: false, halfPixelCenters: true };
const response = { depthRadius: 1, bias: 1, alpha: 1, beta: 0.5 };
const margins = [
  [1, 1],
  [0, 2],
];

// prettier-ignore
const TABLE = [
  [`Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Diag Elu Erf Exp Expm1 Floor Identity IsFinite
    IsInf IsNan Log Log1p Neg OnesLike Reciprocal Relu Relu6 Round Rsqrt Selu Sigmoid Sign Sin Sinh
    Softplus Sqrt Square Tan Tanh ZerosLike`, { x }],
  [`Add Atan2 Equal FloorDiv Greater GreaterEqual Less LessEqual Maximum Minimum Mod Multiply NotEqual
    Pow RealDiv SquaredDifference Sub`, { a: x, b: f([6]) }],
  ['LogicalAnd LogicalOr LogicalXor', { a: b([3, 6]), b: b([3, 1]) }],
  ['LogicalNot', { x: b([3, 6]) }],
  ['BitwiseAnd', { a: i([3, 6]), b: i([3, 6]) }],
  ['LeakyRelu Step', { x }, { alpha: 0.5 }],
  ['Prelu', { x, alpha: f([6]) }],
  ['EluGrad', { dy: x, y: x }],
  ['ClipByValue', { x }, { clipValueMin: 0, clipValueMax: 1 }],
  ['Cast', { x }, { dtype: 'int32' }],
  ['Select', { condition: b([3]), t: x, e: x }],
  ['FusedBatchNorm', { x, mean: f([6]), variance: f([6]), scale: f([6]), offset: f([6]) }, { varianceEpsilon: 0.1 }],
  ['Complex', { real: x, imag: x }],
  ['ComplexAbs', { x: c([3, 6]) }],
  ['Real Imag FFT IFFT', { input: c([3, 6]) }],
  ['Fill', {}, { shape: [3, 6], value: 1, dtype: 'float32' }],
  ['Range', {}, { start: 0, stop: 20, step: 1, dtype: 'int32' }],
  ['LinSpace', {}, { start: 0, stop: 1, num: 20 }],

  ['BatchMatMul', { a: f([2, 3, 6]), b: f([2, 6, 3]) }, { transposeA: false, transposeB: false }],
  ['_FusedMatMul', { a: f([2, 6]), b: x, ...fused }, { transposeB: true, activation: 'prelu' }],
  ['Einsum', [x, x], { equation: 'ij,kj->ik' }],
  ['Conv2D', { x: image, filter }, explicit],
  ['FusedConv2D', { x: image, filter, ...fused }, { ...window, activation: 'leakyrelu', leakyreluAlpha: 0.1 }],
  ['Conv2DBackpropInput', { dy: image, filter }, { ...window, inputShape: image.shape }],
  ['Conv2DBackpropFilter', { x: image, dy: image }, { ...window, filterShape: filter.shape }],
  ['Conv3D', { x: volume, filter: filter3d }, window3d],
  ['Conv3DBackpropInputV2', { dy: volume, filter: filter3d }, { ...window3d, inputShape: volume.shape }],
  ['Conv3DBackpropFilterV2', { x: volume, dy: volume }, { ...window3d, filterShape: filter3d.shape }],
  ['DepthwiseConv2dNative', { x: image, filter: f([3, 3, 3, 2]) }, explicit],
  ['FusedDepthwiseConv2D', { x: image, filter: depthwise, ...fused }, { ...window, activation: 'prelu' }],
  ['DepthwiseConv2dNativeBackpropInput', { dy: image, filter: depthwise }, { ...window, inputShape: image.shape }],
  ['DepthwiseConv2dNativeBackpropFilter', { x: image, dy: image }, { ...window, filterShape: depthwise.shape }],
  ['AvgPool MaxPool MaxPoolWithArgmax', { x: image }, pool],
  ['AvgPool3D MaxPool3D', { x: volume }, pool3d],
  ['AvgPoolGrad MaxPoolGrad', { dy: image, input: image }, pool],
  ['AvgPool3DGrad MaxPool3DGrad', { dy: volume, input: volume }, pool3d],
  ['Dilation2D', { x: image, filter: f([2, 2, 3]) }, window],
  ['Dilation2DBackpropFilter Dilation2DBackpropInput', { x: image, filter: f([2, 2, 3]), dy: image }, window],

  ['Mean Min Prod Sum', { x: image }, { axis: [1, 3], keepDims: false }],
  ['Max', { x: image }, { reductionIndices: [1, 3], keepDims: true }],
  ['All Any', { x: b([3, 6, 5]) }, { axis: 1, keepDims: false }],
  ['ArgMax ArgMin Unique', { x }, { axis: 1 }],
  ['Cumprod Cumsum', { x }, { axis: 1, exclusive: true, reverse: false }],
  ['Softmax', { logits: x }, { dim: 1 }],
  ['LRN', { x: image }, response],
  ['LRNGrad', { x: image, y: image, dy: image }, response],
  ['TopK', { x }, { k: 2, sorted: true }],
  ['SearchSorted', { sortedSequence: x, values: x }, { side: 'left' }],
  ['Multinomial', { logits: x }, { numSamples: 7, seed: 1, normalized: true }],
  ['NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5', { boxes, scores: f([3]) },
    { maxOutputSize: 2, iouThreshold: 0.5, scoreThreshold: 0, softNmsSigma: 0.5, padToMaxOutputSize: true }],

  ['Reshape', { x }, { shape: [2, -1] }],
  ['ExpandDims', { input: x }, { dim: 1 }],
  ['AddN Concat Pack', [x, x], { axis: 1 }],
  ['Unpack', { value: x }, { axis: 1 }],
  ['SplitV', { x }, { numOrSizeSplits: 2, axis: 1 }],
  ['SplitV', { x }, { numOrSizeSplits: [2, -1], axis: 1 }],
  ['Slice', { x }, { begin: [0, 1], size: [-1, 3] }],
  ['StridedSlice', { x }, { begin: [0, 5], end: [3, 0], strides: [1, -2], beginMask: 0, endMask: 0, ellipsisMask: 0, newAxisMask: 0, shrinkAxisMask: 0 }],
  ['StridedSlice', { x: image }, { begin: [1, 0, 0, 1], end: [2, 0, 0, 3], strides: [1, 1, 1, 1], beginMask: 8, endMask: 0, ellipsisMask: 2, newAxisMask: 4, shrinkAxisMask: 1 }],
  ['Transpose', { x }, { perm: [1, 0] }],
  ['Tile', { x }, { reps: [2, 3] }],
  ['Reverse', { x }, { dims: [1] }],
  ['PadV2 MirrorPad', { x }, { paddings: margins, constantValue: 0, mode: 'reflect' }],
  ['DepthToSpace', { x: f([2, 3, 3, 8]) }, { blockSize: 2, dataFormat: 'NHWC' }],
  ['SpaceToBatchND BatchToSpaceND', { x: image }, { blockShape: [2, 1], paddings: margins, crops: margins }],
  ['BroadcastArgs', { s0: vector(3, 1), s1: vector(6) }],
  ['GatherV2', { x, indices }, { axis: 1, batchDims: 1 }],
  ['GatherNd', { params: x, indices }],
  ['ScatterNd', { indices, updates: x }, { shape: [4, 6] }],
  ['TensorScatterUpdate', { tensor: x, indices, updates: x }],
  ['OneHot', { indices }, { depth: 7, onValue: 1, offValue: 0, dtype: 'int32' }],
  ['UnsortedSegmentSum', { x, segmentIds: vector(2, 0, 2) }, { numSegments: 4 }],
  ['Bincount DenseBincount', { x: i([3, 6]), weights: x }, { size: 7, binaryOutput: false }],

  ['FlipLeftRight', { image }],
  ['ResizeBilinear ResizeNearestNeighbor', { images: image }, resize],
  ['ResizeBilinearGrad ResizeNearestNeighborGrad', { images: image, dy: f([2, 5, 3, 3]) }, resize],
  ['CropAndResize', { image, boxes, boxInd: vector(1, 0, 1) }, { cropSize: [5, 3], method: 'bilinear', extrapolationValue: 0 }],
  ['RotateWithOffset', { image }, { radians: 1, fillValue: [1, 2, 3], center: [0.5, 0.5] }],
  ...['constant', 'reflect', 'wrap', 'nearest'].map((fillMode) =>
    ['Transform', { image, transforms: f([2, 8]) }, { interpolation: 'bilinear', fillMode, fillValue: 0, outputShape: [5, 3] }]),
  ['Draw', { image: i([4, 4, 3]) }, { canvas: { getContext: () => ({ putImageData() {} }) }, options: { imageOptions: { alpha: 1 } } }],

  ['SparseToDense', { sparseIndices: indices, sparseValues: f([3]), defaultValue: f([]) }, { outputShape: [20] }],
  ['SparseFillEmptyRows', { indices, values: f([3]), denseShape: vector(5), defaultValue: f([]) }],
  ['SparseReshape', { inputIndices: indices, inputShape: vector(6), newShape: vector(2, -1) }],
  ['SparseSegmentMean SparseSegmentSum', { data: x, indices: vector(2, 0, 1), segmentIds: vector(0, 0, 2) }],
  ['RaggedGather', { paramsNestedSplits: [vector(0, 1, 2), vector(0, 1, 3)], paramsDenseValues: x, indices: vector(1, 0) }, { outputRaggedRank: 2 }],
  ['RaggedRange', { starts: vector(0, 2), limits: vector(3, 9), deltas: i([], [1]) }],
  ['RaggedTensorToTensor', { shape: vector(-1, 4, 6), values: x, defaultValue: f([]), rowPartitionTensors: [vector(0, 1, 3)] }, { rowPartitionTypes: ['ROW_SPLITS'] }],
  ['RaggedTensorToTensor', { shape: i([], [-1]), values: x, defaultValue: f([6]), rowPartitionTensors: [i([], [4]), vector(0, 0, 2)] }, { rowPartitionTypes: ['FIRST_DIM_SIZE', 'VALUE_ROWIDS'] }],
  ['StaticRegexReplace', { x: s([3]) }, { pattern: '1', rewrite: 'one', replaceGlobal: true }],
  ['StringNGrams', { data: s([4]), dataSplits: vector(0, 1, 4) }, { separator: ' ', nGramWidths: [2], leftPad: '<', rightPad: '>', padWidth: 1, preserveShortSequences: true }],
  ['StringSplit', { input: s([3]), delimiter: s([], ['.']) }, { skipEmpty: true }],
  ['StringToHashBucketFast', { input: s([3]) }, { numBuckets: 10 }],
];

export const CALLS = TABLE.flatMap(([names, inputs, attrs = {}]) =>
  names.split(/\s+/).map((name) => ({ name, inputs, attrs })),
);
