// A run's results with the machine that they were taken on, as JSON or Markdown.
import { isEngine } from './cases.ts';
import type { Result } from './result.ts';
import { resultTable, toMarkdown } from './tables.ts';

export interface Report {
  date: string;
  browser: string;
  cores: number;
  /** Each build of an engine that took part. */
  engines: string[];
  results: Result[];
}

/** Without isolation there are no threads. Eight is the most that the wasm backend can use. */
export const allThreads = (): number =>
  crossOriginIsolated && typeof SharedArrayBuffer !== 'undefined'
    ? Math.min(navigator.hardwareConcurrency, 8)
    : 1;

export function reportOf(results: Result[], isWide = false): Report {
  const ours = results.flatMap(({ lanes }) => lanes.engine ?? []);
  const theirs = results.flatMap(({ peer, other: { engine } }) =>
    engine && (isEngine(peer) || !ours.includes(engine)) ? `${peer} (${engine})` : [],
  );
  return {
    date: new Date().toISOString(),
    browser: `${navigator.userAgent}${isWide ? ', with 256-bit vectors' : ''}`,
    cores: navigator.hardwareConcurrency,
    engines: [...new Set([...ours.map((engine) => `lanes (${engine})`), ...theirs])],
    results,
  };
}

export const reportJson = (report: object): string => `${JSON.stringify(report, null, 2)}\n`;

export function reportMarkdown({ date, browser, cores, engines, results }: Report): string {
  const facts = { Date: date, Browser: browser, Cores: cores, Engines: engines.join(', ') };
  const sections = [
    '# tfjs-backend-lanes benchmark',
    Object.entries(facts)
      .map(([name, value]) => `- ${name}: ${value}`)
      .join('\n'),
    "## Results\n\nA ratio is the peer's figure over that of lanes: above 1, lanes wins.",
    toMarkdown(resultTable(results)),
  ];
  return `${sections.join('\n\n')}\n`;
}
