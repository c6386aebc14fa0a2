// tfjs-layers, with the methods on Tensor that its optimisers and losses expect.
import '@tensorflow/tfjs-core/dist/public/chained_ops/register_all_chained_ops';

export { layers, loadLayersModel, sequential } from '@tensorflow/tfjs-layers';
