// The steps that time a visitor's model on each backend, and compare the outputs.
import { messageOf } from '../../shared/errors.ts';
import { agreementOf, agreementOnRandom, gapBetween } from '../own/agreement.ts';
import type { OwnModel } from '../own/ports.ts';
import { boundsOf, ownWorkload } from '../own/workload.ts';
import { profile } from '../profile.ts';
import { allThreads } from '../report.ts';
import type { Timing } from '../series.ts';
import type { Sessions, Side } from '../sessions.ts';
import type { EngineName } from '../worker.ts';
import { addNote, COMPILED, showProfile, showTimes, timeOf, type Entry } from './model-results.ts';
import type { Plan, Step } from './progress.ts';

const PROFILE_MS = 500;

/** The engines that take turns with each other, by the names of their rows. */
const RACES: Record<OwnModel['kind'], Record<string, EngineName>[]> = {
  // The cpu backend comes last, as it is by far the slowest.
  model: [{ lanes: 'lanes', [COMPILED]: 'lanes', wasm: 'wasm' }, { cpu: 'cpu' }],
  tflite: [{ lanes: 'lanes', 'LiteRT.js': 'litert' }],
  'own onnx': [{ lanes: 'lanes', 'ONNX Runtime': 'ort' }],
};

const isKnown = ({ figure }: Timing): boolean =>
  figure.value !== undefined || figure.failure !== undefined;

/** @param texts has what was given for each of the model's fields. */
export function planFor(model: OwnModel, texts: string[]): Plan {
  const workload = ownWorkload(model, texts);
  const bounds = boundsOf(model);
  const sideOf = (name: string, engine: EngineName): Side => ({
    engine,
    threads: allThreads(),
    task: { workload, compiled: name === COMPILED },
  });
  const entries = new Map<string, Entry>();
  let isRandom = false;

  function show() {
    const all = [...entries.values()];
    const answers = all.flatMap(({ outputs, ...entry }) => (outputs ? { ...entry, outputs } : []));
    const agreement = isRandom ? agreementOnRandom(answers) : agreementOf(answers, bounds);
    showTimes(all, agreement);
    return agreement;
  }

  /** A peer is asked, so that a fault of lanes cannot pass for chance. */
  async function drawsRandomNumbers(sessions: Sessions): Promise<boolean> {
    const peer = [...entries.values()].find(
      ({ engine, outputs }) => engine !== 'lanes' && outputs,
    )!;
    // Loading it anew resets its state. An ONNX model has none, but each session draws the same series.
    const again = await sessions.using(sideOf(peer.name, peer.engine), async (loaded) => {
      if (model.kind === 'own onnx') await loaded.outputs();
      return loaded.outputs();
    });
    return gapBetween(again!, peer.outputs!, bounds.ranges) > bounds.tolerance;
  }

  function timing(race: Record<string, EngineName>): Step {
    const names = Object.keys(race);
    return {
      label: `loading and trying it on ${names[0]}`,
      async run(bench, relabel) {
        function take(timings: Timing[]) {
          for (const [i, name] of names.entries())
            if (isKnown(timings[i])) entries.set(name, { name, engine: race[name], ...timings[i] });
        }
        const sides = names.map((name) => sideOf(name, race[name]));
        const timings = await bench.race(sides, (soFar) => {
          take(soFar);
          const next = names.find((_, i) => !soFar[i].outputs && !isKnown(soFar[i]));
          relabel(next ? `loading and trying it on ${next}` : 'timing it');
          show();
        });
        take(timings);
        const notReplayed = timings.find(({ figure }) => figure.notReplayed)?.figure.notReplayed;
        if (notReplayed) addNote(`compile left this model as it is: ${notReplayed}`);
        if (!show().dissent || race.lanes === undefined) return;
        relabel('checking whether it draws random numbers');
        isRandom = await drawsRandomNumbers(bench.sessions).catch(() => false);
        if (isRandom) show();
      },
    };
  }

  const profiling: Step = {
    label: 'profiling lanes',
    async run(bench) {
      if (entries.get('lanes')!.figure.failure !== undefined) return;
      try {
        showProfile(await profile(bench.sessions, sideOf('lanes', 'lanes'), PROFILE_MS));
      } catch (error) {
        bench.options.signal?.throwIfAborted();
        addNote(`The profile failed: ${messageOf(error)}.`);
      }
    },
  };

  const [first, ...others] = RACES[model.kind].map(timing);
  const hasTime = (isOurs: boolean) =>
    [...entries.values()].some(
      ({ engine, figure }) => (engine === 'lanes') === isOurs && timeOf(figure),
    );
  return {
    steps: [first, profiling, ...others],
    hasCompared: () => hasTime(true) && hasTime(false),
  };
}
