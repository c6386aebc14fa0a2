const tf = require('@tensorflow/tfjs');
const wasm = require('@tensorflow/tfjs-backend-wasm');
const faceapi = require('@vladmandic/face-api/dist/face-api.node-wasm.js');
const { readPhoto } = require('./photo.cjs');

async function main(origin, photo) {
  wasm.setWasmPaths(`${origin}/npm/@tensorflow/tfjs-backend-wasm/dist/`, true);
  await tf.setBackend('wasm');
  for (const net of ['ssdMobilenetv1', 'faceLandmark68Net', 'ageGenderNet']) {
    await faceapi.nets[net].loadFromUri(`${origin}/models`);
  }
  const found = await faceapi
    .detectAllFaces(readPhoto(tf, photo))
    .withFaceLandmarks()
    .withAgeAndGender();
  const faces = found.map(({ detection: { score, box }, age }) => ({
    score,
    box: [box.x, box.y, box.width, box.height],
    age,
  }));
  console.log(JSON.stringify({ backend: tf.getBackend(), ...wasm.getDiagnostics(), faces }));
}

main(...process.argv.slice(2));
