import type { MainModule } from '#native';

/** The functions of cc/bindings, typed by Embind. */
export type Native = MainModule;

export interface Instance {
  readonly native: Native;
  readonly memory: WebAssembly.Memory;
}
