/** The ONNX format, as js/model takes it. */
import { causeOf } from '../../loader/errors';
import { refuseImpostorOfWeights } from '../../model/errors';
import type { Format } from '../../model/format';
import { opFor } from './ops/table';
import { externalLocations } from './reader/external';
import { beginsAsModel, readModel } from './reader/read';
import { settingsOf } from './settings';
import { evaluatorFor, switchesOf } from './shapes';
import type { Attributes, Operator, ReadSettings } from './types';

/** Room for 100,000 turns of a small loop, or 4,000 tokens of a decoder of 5,000 operators. */
const NESTING = { maxOps: 20_000_000, leastPerCall: 200 };

/** Texts come in hundreds of lengths, and each comes again. A small encoder's plan takes a third of a MB. */
const PLAN_BYTES = 32 * 2 ** 20;

/** Gives the contents of the file of external data that a model names so. */
export type FetchFile = (location: string) => Promise<Uint8Array>;

/** For loading one model. */
export function onnxFormat(
  fixedDims: ReadSettings['fixedDims'],
  fetchFile: FetchFile,
): Format<Attributes> {
  let externalFiles: Map<string, Uint8Array> | null = null;
  return {
    extension: '.onnx',
    recognizes: beginsAsModel,
    async fetchParts(bytes) {
      externalFiles = new Map();
      // One by one, so that a file which names thousands stops at the first that is missing.
      for (const location of externalLocations(bytes)) {
        try {
          const file = await fetchFile(location);
          refuseImpostorOfWeights(file);
          externalFiles.set(location, file);
        } catch (cause) {
          throw new Error(`it needs the file ${location}: ${causeOf(cause)}`, { cause });
        }
      }
      return [...externalFiles.values()].reduce((sum, { length }) => sum + length, 0);
    },
    read: (bytes) => readModel(bytes, { externalFiles, fixedDims }),
    opFor: (operator) => opFor(operator as Operator),
    evaluatorFor: (operator) => evaluatorFor(operator as Operator),
    switchesOf: switchesOf as Format<Attributes>['switchesOf'],
    settingsOf: settingsOf as Format<Attributes>['settingsOf'],
    borrowsBytes: true,
    hasDefaultShapes: false,
    nesting: NESTING,
    planBytes: PLAN_BYTES,
  };
}
