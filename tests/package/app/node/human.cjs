const wasm = require('@tensorflow/tfjs-backend-wasm');
// Its `exports` do not lead to this build.
const { Human } = require('../../node_modules/@vladmandic/human/dist/human.node-wasm.js');
const { readPhoto } = require('./photo.cjs');

async function main(origin, photo) {
  const human = new Human({
    backend: 'wasm',
    modelBasePath: `${origin}/models/`,
    wasmPath: `${origin}/npm/@tensorflow/tfjs-backend-wasm@4.22.0/dist/`,
  });
  await human.init();
  const { face, body } = await human.detect(readPhoto(human.tf, photo));
  const faces = face.map(({ box, mesh }) => ({ box, meshPoints: mesh.length }));
  const backend = human.tf.getBackend();
  console.log(JSON.stringify({ backend, ...wasm.getDiagnostics(), faces, bodies: body.length }));
}

main(...process.argv.slice(2));
