import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export function toolchain() {
  const home = join(homedir(), '.cache', 'tfjs-backend-lanes');
  const bin = join(home, 'emscripten-4.0.9', 'bin');
  const PATH = [bin, join(process.cwd(), 'node_modules', '.bin'), process.env.PATH].join(delimiter);
  return { ...process.env, PATH, EM_BINARYEN_ROOT: join(home, 'binaryen-121') };
}
