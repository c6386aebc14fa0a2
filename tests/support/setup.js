// All files share one engine. An ONNX output that a test has left unread would leave the heap when it
// is collected, in the middle of another test that counts the heap's bytes.
import * as tf from '@tensorflow/tfjs-core';
import { afterEach } from 'vitest';

afterEach(() => {
  for (const holder of tf.engine().registry.lanes?.engine.scheduler.caches.others ?? [])
    if ('askForCollection' in holder) holder.giveWay();
});
