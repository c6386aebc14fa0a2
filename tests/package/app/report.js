/** A product that is large enough for threads, read at one place and summed exactly. */
export function compute(tf) {
  return tf.tidy(() => {
    const rows = tf.tile(tf.reshape(tf.range(1, 201), [1, 200]), [150, 1]);
    const product = tf.cast(tf.matMul(rows, tf.fill([200, 200], 3)), 'int32');
    return [product.dataSync()[12345], tf.sum(product).dataSync()[0]];
  });
}

/** Starts the backend as a user would, and says what came of it. */
export async function report(tf, lanes, { backend = 'lanes', threads = 2 } = {}) {
  if (threads) lanes.setThreadsCount(threads);
  const started = await tf.setBackend(backend);
  return {
    started,
    answer: started ? compute(tf) : null,
    node: globalThis.process?.versions.node,
    ...lanes.getDiagnostics(),
  };
}
