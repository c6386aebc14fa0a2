/** Joins elementwise jobs into one program, whose intermediate results stay in the cache. */
import { CHAIN, MAX_SOURCES, MAX_STEPS, Program } from '../../kernels/elementwise/program';
import type { Value } from '../value';
import type { Rule } from './rule';

export const chainElementwise: Rule = ({ work }, _index, { work: before, output }) => {
  if (!(work instanceof Program && before instanceof Program)) return null;
  // A smaller producer would be computed again for each place that it is broadcast to.
  if (before.size !== work.size || before.steps.length + work.steps.length > MAX_STEPS) return null;
  let count = before.inputs.length;
  for (const { storage } of work.inputs) if (storage !== output) count++;
  const parameterCount = before.parameterCount + work.parameterCount;
  if (count + parameterCount > MAX_SOURCES) return null;

  // Plain loops: with concat and filter, fusing small ops takes longer than running them apart.
  const inputs = new Array<Value>(count);
  let next = 0;
  for (const input of before.inputs) inputs[next++] = input;
  for (const input of work.inputs) if (input.storage !== output) inputs[next++] = input;
  // The producer will never run, so its list of steps is free to grow.
  const { steps } = before;
  steps[steps.length - 1].result = output;
  for (const step of work.steps) steps.push(step);
  return new Program(steps, inputs, parameterCount, work.size, CHAIN);
};
