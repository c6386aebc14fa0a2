/** Trying again may cure it. Only its name survives the way out of a worker. */
export class DownloadError extends Error {
  override name = 'DownloadError';
}

/**
 * A failed request has no class of its own, and runtimes that load their own files pass on only its
 * words. These are Chrome's, Firefox's and Safari's for a fetch, then for an import, and then
 * Emscripten's and our loader's.
 */
const FAILED_REQUEST = new RegExp(
  [
    '(^|: )(Failed to fetch|network error|Load failed)|NetworkError(:| when)',
    'dynamically imported module|Importing a module script failed',
    'fetching of the wasm failed|Cannot load \\S+: the (download stalled|server answered)',
  ].join('|'),
);

const wordsOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** A script or a binary did not arrive. A worker remembers that, so only a new one can try again. */
export const isMissingCode = (error: unknown): boolean => FAILED_REQUEST.test(wordsOf(error));

export const MISSING_CODE = 'A part of this site could not be downloaded.';

export const messageOf = (error: unknown): string =>
  isMissingCode(error) ? MISSING_CODE : wordsOf(error);

export const isDownloadError = (error: unknown): boolean =>
  isMissingCode(error) || (error instanceof Error && error.name === 'DownloadError');
