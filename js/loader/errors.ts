/** Threads cannot be had, but a binary without them may do. The message says why. */
export class NoThreadsError extends Error {}

/** An error's message as a clause, with no full stop. */
export function causeOf(error: unknown): string {
  return String((error as Partial<Error> | null)?.message ?? error).replace(/[.\s]+$/, '');
}
