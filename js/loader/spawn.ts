/** One face for the web's workers and Node's. */
import type { Assignment } from './instance';
import { urlOf } from './locate';
import { nodeThreads } from './platform';

export interface PoolWorker {
  /** Sends `assignment`, if given. Gives the worker's next message, or rejects with its error. */
  ask(assignment?: Assignment): Promise<unknown>;
  terminate(): void;
}

interface Listener {
  answer(message: unknown): void;
  fail(error: unknown): void;
}

type Port = Pick<Worker, 'terminate'> & { postMessage(assignment: Assignment): void };

const NOT_LOADED = 'it is missing, or a policy of the page blocked it';

function webWorker(url: URL, listener: Listener): Port {
  // A worker's script must be of the page's origin, but may import one from another.
  const wrapper =
    url.origin === globalThis.location?.origin
      ? null
      : URL.createObjectURL(
          new Blob([`import ${JSON.stringify(url)}`], { type: 'text/javascript' }),
        );
  const worker = wrapper ? new Worker(wrapper, { type: 'module' }) : new Worker(url);
  const dropWrapper = (): void => void (wrapper && URL.revokeObjectURL(wrapper));
  worker.onmessage = ({ data }) => {
    dropWrapper();
    listener.answer(data);
  };
  worker.onerror = (event) => {
    dropWrapper();
    // Keeps the error from the page's own handlers: the loader falls back and reports it.
    event.preventDefault();
    listener.fail(event.message || NOT_LOADED);
  };
  return worker;
}

function startWorker(url: URL, listener: Listener): Port {
  const threads = nodeThreads();
  if (!threads) return webWorker(url, listener);
  // Options such as --input-type, if inherited, would keep it from starting.
  const worker = new threads.Worker(url, { execArgv: [] });
  worker.on('message', (message) => listener.answer(message));
  worker.on('error', (error) => listener.fail(error));
  // The process may end while it runs. During the start, the deadline's timer keeps it alive.
  worker.unref();
  return worker;
}

export function spawn(location: string): PoolWorker {
  const listener: Listener = { answer() {}, fail() {} };
  const port = startWorker(urlOf(location), listener);
  return {
    ask: (assignment) =>
      new Promise((answer, fail) => {
        Object.assign(listener, { answer, fail });
        if (assignment) port.postMessage(assignment);
      }),
    terminate: () => void port.terminate(),
  };
}
