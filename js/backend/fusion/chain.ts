/** Joins elementwise jobs into one program, whose intermediate results stay in the cache. */
import { MAX_SOURCES, MAX_STEPS, Program } from '../../kernels/elementwise/program';
import type { Rule } from './rule';

export const chainElementwise: Rule = ({ work }, _index, { work: before, output }) => {
  // A smaller producer would be computed again for each place that it is broadcast to.
  if (!(work instanceof Program && before instanceof Program) || before.size !== work.size) {
    return null;
  }
  if (before.steps.length + work.steps.length > MAX_STEPS) return null;
  const steps = before.steps.concat(work.steps);
  const inputs = before.inputs.slice();
  for (const input of work.inputs) if (input.storage !== output) inputs.push(input);
  let sources = inputs.length;
  for (const { parameters } of steps) sources += parameters.length;
  if (sources > MAX_SOURCES) return null;
  before.steps[before.steps.length - 1].result = output;
  return new Program(steps, inputs, work.size, { kind: 'chain' });
};
