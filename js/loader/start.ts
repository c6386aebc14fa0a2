import { attach } from '../backend/native';
import { load, state } from './load';

const isNode20 = typeof process === 'object' && parseInt(process.versions.node) < 21;

/** Loads the one instance of this realm, if nobody has, and makes it the one that kernels use. */
export async function start(): Promise<void> {
  attach(await load(state.binary ?? (isNode20 ? 'simd-threads' : 'relaxed-threads')));
}
