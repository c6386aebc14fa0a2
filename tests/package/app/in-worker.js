import './main.js';

globalThis.outcome.then((outcome) => postMessage(outcome));
