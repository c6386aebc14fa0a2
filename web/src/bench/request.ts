// What the command line asks of the benchmark. Node reads this too, to know what to build.
import {
  casesMatching,
  contestsOf,
  ENGINES,
  YARDSTICKS,
  type Contest,
  type Peer,
} from './cases.ts';

export interface Request {
  filter?: string;
  engines?: string[];
  threads: string;
  /** Only Chromium plays a file as its camera, so in another the apps are left out. */
  browser?: string;
  binary?: string;
  ms: number;
  list: boolean;
  /** The browser joins pairs of SIMD operations into 256-bit ones. */
  wide: boolean;
  /** A pattern for a case, unless there are `files`. */
  profile?: string;
  /** A model's files, in base 64. */
  files?: { name: string; content: string }[];
  shapes: string[];
  /** The folder with the quantised models. Without it, their cases are left out. */
  models?: string;
  /** The same for the ONNX models. */
  onnx?: string;
  /** In gzipped kilobytes. */
  downloads: { name: string; isThreaded: boolean; lanes: number; peer: Peer; other: number }[];
}

export function peersOf({ engines }: Request): Peer[] | undefined {
  const known: string[] = ['lanes', ...ENGINES, ...Object.keys(YARDSTICKS)];
  const unknown = engines?.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`No engine is named "${unknown}": choose from ${known.join(', ')}.`);
  return engines?.filter((name) => name !== 'lanes') as Peer[] | undefined;
}

export const contestsFor = (request: Request, threads: number[]): Contest[] =>
  contestsOf({
    cases: casesMatching(request.filter)
      .filter(({ group }) => group !== 'quantised' || request.models)
      .filter(({ group }) => (group !== 'onnx' && group !== 'decoder') || request.onnx)
      .filter(({ group }) => group !== 'app' || request.browser !== 'firefox'),
    threads,
    peers: peersOf(request),
    binary: request.binary,
  });

export function needsRelease(request: Request): boolean {
  if (request.list || request.profile !== undefined) return false;
  return contestsFor(request, [1]).some(({ peer }) => peer === 'released');
}

export function needsApps(request: Request): boolean {
  if (request.list) return false;
  if (request.profile !== undefined)
    return !request.files && casesMatching(request.profile)[0]?.group === 'app';
  return contestsFor(request, [1]).some((contest) => contest.case.group === 'app');
}
