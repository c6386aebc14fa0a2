// A yardstick: a heap that holds a model's file and nothing else.
import { decoderBytes } from '../workloads/decoders.ts';
import { onnxBytes } from '../workloads/onnx-files.ts';
import { bytesOf } from '../workloads/tflite.ts';
import type { DecoderFile } from '../workloads/workload.ts';
import type { Engine } from './engine.ts';

async function sizeOfDecoder(file: DecoderFile): Promise<number> {
  const [graph, weights] = await decoderBytes(file);
  return graph.length + (weights?.length ?? 0);
}

export async function start(): Promise<Engine> {
  let bytes = 0;
  return {
    description: 'the size of the file',
    async prepare(workload) {
      if (workload.kind === 'onnx') bytes = (await onnxBytes(workload.path)).length;
      else if (workload.kind === 'decoder') bytes = await sizeOfDecoder(workload.file);
      else if (workload.kind === 'tflite') bytes = (await bytesOf(workload)).length;
      else throw new Error('it is no model file');
      return { run: () => 0 };
    },
    heap: () => ({ bytes }),
  };
}
