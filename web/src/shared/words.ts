export const threadsInWords = (count: number): string => `${count} thread${count === 1 ? '' : 's'}`;

/** Three significant digits, in plain notation. */
export const rounded = (value: number): string =>
  value.toLocaleString('en', { maximumSignificantDigits: 3, minimumSignificantDigits: 3 });
