const { serviceWorker } = navigator;

globalThis.outcome = new Promise((resolve, reject) => {
  serviceWorker.onmessage = ({ data }) => resolve(data);
  serviceWorker.register('./in-service-worker.js').catch(reject);
  serviceWorker.ready.then(({ active }) => active.postMessage('report'));
});
