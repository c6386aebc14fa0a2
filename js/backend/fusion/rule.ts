/** The form of a fusion rule, and the one condition that all rules share. */
import type { Job, Work } from '../job';
import { fillsStorage, type Value } from '../value';

/** Gives work that does `job`'s and that of `producer`, which makes input `index`; or null. */
export type Rule = (job: Job, index: number, producer: Job) => Work | null;

/** The pending job that makes `input`, if `job` reads all of its result and nobody else can. */
export function soleProducer(job: Job, input: Value): Job | null {
  const { storage } = input;
  if (storage.job === null) return null;
  let readers = 0;
  for (const other of job.work.inputs) {
    if (other.storage === storage && fillsStorage(other) && other.dtype === input.dtype) readers++;
  }
  return readers === storage.references ? storage.job : null;
}
