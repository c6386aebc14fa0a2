import './inline.js';

addEventListener('message', (event) => {
  event.waitUntil(globalThis.outcome.then((outcome) => event.source.postMessage(outcome)));
});
