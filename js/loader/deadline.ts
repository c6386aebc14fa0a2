const TICK_MS = 100;

/**
 * Settles as `work` does, or rejects with `problem` once about `seconds` have passed after `from`.
 * Time is counted in ticks of a timer, so a long task on this thread does not use it up.
 */
export function within<Result>(
  seconds: number,
  problem: string,
  work: Promise<Result>,
  from: Promise<unknown> = Promise.resolve(),
): Promise<Result> {
  return new Promise((resolve, reject) => {
    let ticksLeft = Infinity;
    const timer = setInterval(() => {
      if (--ticksLeft > 0) return;
      clearInterval(timer);
      reject(new Error(problem));
    }, TICK_MS);
    const countDown = (): void => void (ticksLeft = (seconds * 1000) / TICK_MS);
    from.then(countDown, countDown);
    work.finally(() => clearInterval(timer)).then(resolve, reject);
  });
}
