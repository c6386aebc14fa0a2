// A browser slows a hidden tab or stops it, so nothing that is timed there counts.

async function tabShown(signal: AbortSignal): Promise<void> {
  while (document.hidden) {
    await new Promise((resolve) =>
      document.addEventListener('visibilitychange', resolve, { once: true }),
    );
  }
  signal.throwIfAborted();
}

let visibilityChanges = 0;
document.addEventListener('visibilitychange', () => visibilityChanges++);

/** Runs once the tab is in front, and again if it did not stay there throughout. */
export async function inFront<Result>(
  signal: AbortSignal,
  run: () => Promise<Result>,
): Promise<Result> {
  for (;;) {
    await tabShown(signal);
    const before = visibilityChanges;
    const result = await run();
    if (visibilityChanges === before) return result;
  }
}
