const { readFileSync } = require('node:fs');
const { PNG } = require('pngjs');

/** A PNG file as a float32 tensor of shape [height, width, 3]. */
exports.readPhoto = (tf, path) => {
  const { width, height, data } = PNG.sync.read(readFileSync(path));
  return tf.tensor3d(Float32Array.from(data.filter((_, i) => i % 4 < 3)), [height, width, 3]);
};
