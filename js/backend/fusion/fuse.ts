/** Lets a job take over the work of producers whose results nobody else can ask for. */
import type { Job } from '../job';
import { joinBlock } from './block';
import { chainElementwise } from './chain';
import { foldHardSwish } from './hard-swish';
import { foldIntoEpilogue, foldPadding } from './product';
import { soleProducer, type Rule } from './rule';

/** In order of preference. */
const RULES: readonly Rule[] = [
  foldPadding,
  foldIntoEpilogue,
  foldHardSwish,
  joinBlock,
  chainElementwise,
];

function absorbOneProducer(job: Job): boolean {
  const { inputs } = job.work;
  const producers = inputs.map((input) => soleProducer(job, input));
  for (const rule of RULES) {
    for (let index = 0; index < inputs.length; index++) {
      const producer = producers[index];
      const work = producer?.work.operation ? rule(job, index, producer) : null;
      if (!producer || !work) continue;
      job.name = `${producer.name}+${job.name}`;
      job.work = work;
      for (const { storage } of work.inputs) storage.references++;
      // This drops the last reference to the producer's result, which cancels the producer.
      for (const { storage } of inputs) storage.release();
      return true;
    }
  }
  return false;
}

/** Call in the order of the queue, so that producers are already fused. */
export function fuse(job: Job): void {
  while (job.work.operation && absorbOneProducer(job));
}
