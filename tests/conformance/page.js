// The page that runs tfjs-core's specs. They import tfjs-core file by file, so this bundle also
// stands for `@tensorflow/tfjs-core` in the import map: the backend then meets the same engine.
/* global jasmineRequire */
import {
  copyRegisteredKernels,
  env,
  findBackendFactory,
  registerBackend,
  setBackend,
} from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-core/dist/public/chained_ops/register_all_chained_ops';
import '@tensorflow/tfjs-core/dist/register_all_gradients';
import '@tensorflow/tfjs-backend-cpu';

export * from '@tensorflow/tfjs-core';

// The backend under test goes by this name, which the specs of `draw` also use as a canvas's type.
const TEST_ENV_NAME = '2d';

function bootJasmine() {
  const jasmine = jasmineRequire.core(jasmineRequire);
  Object.assign(globalThis, jasmineRequire.interface(jasmine, jasmine.getEnv()));
  return jasmine.getEnv();
}

async function startBackend({ backend, binary, defer }) {
  const lanes = backend === 'cpu' ? null : await import('tfjs-backend-lanes');
  // As defaults, since the specs reset every flag.
  env().registerFlag('LANES_MAX_BINARY', () => binary);
  env().registerFlag('LANES_DEFER', () => defer);
  lanes?.setThreadsCount(2);
  if (!(await setBackend(backend))) throw new Error(lanes.getDiagnostics().error);
  registerBackend(TEST_ENV_NAME, findBackendFactory(backend), 0);
  copyRegisteredKernels(backend, TEST_ENV_NAME);
  return lanes?.getDiagnostics() ?? null;
}

/** A spec's full name without the backend and flags that tfjs puts after its suite's name. */
const plainName = (fullName) => fullName.replace(/ 2d \{.*?\}/g, '');

globalThis.runSpecs = async ({ filter, ...setup }) => {
  const jasmineEnv = bootJasmine();
  const diagnostics = await startBackend(setup);
  const { setTestEnvs } = await import('@tensorflow/tfjs-core/dist/jasmine_util');
  setTestEnvs([{ name: TEST_ENV_NAME, backendName: TEST_ENV_NAME, flags: {}, isDataSync: true }]);
  await import('@tensorflow/tfjs-core/dist/tests');

  const wanted = new RegExp(filter, 'i');
  jasmineEnv.configure({
    random: false,
    specFilter: (spec) => wanted.test(plainName(spec.getFullName())),
  });
  const results = [];
  const record = ({ fullName, status, failedExpectations }) =>
    results.push({
      name: plainName(fullName),
      status,
      messages: failedExpectations.map(({ message }) => message),
    });
  jasmineEnv.addReporter({
    specDone: (spec) => void (spec.status !== 'excluded' && record(spec)),
    suiteDone: (suite) => void (suite.status === 'failed' && record(suite)),
  });
  const { failedExpectations } = await jasmineEnv.execute();
  if (failedExpectations.length > 0) {
    record({ fullName: 'outside any spec', status: 'failed', failedExpectations });
  }
  return { diagnostics, results };
};
