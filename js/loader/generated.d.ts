/** Modules that scripts/build.mjs supplies from Emscripten's output. */
declare module '#glue/*' {
  import type { MainModule } from '#native';

  export default function createGlue(options: object): Promise<MainModule>;
}
