export const threadsInWords = (count: number): string => `${count} thread${count === 1 ? '' : 's'}`;

/** To so many significant digits, in plain notation. */
export const rounded = (value: number, digits = 3): string =>
  value.toLocaleString('en', {
    maximumSignificantDigits: digits,
    minimumSignificantDigits: digits,
  });

export const percent = (fraction: number): string => `${Math.round(100 * fraction)}%`;

export const milliseconds = (ms: number): string => `${rounded(ms)} ms`;

export const megabytes = (bytes: number): string => `${rounded(bytes / 1e6)} MB`;
