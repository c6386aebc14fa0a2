import type { MainModule } from '#native';

/** The functions of cc/bindings, typed by Embind. */
export type Native = MainModule;

export interface Instance {
  readonly native: Native;
  readonly memory: WebAssembly.Memory;
}

/** A new pthread, and the function that it is to run. */
export interface Thread {
  readonly thread: number;
  readonly routine: number;
  readonly argument: number;
}

/** The one message to a worker. */
export interface Assignment extends Thread {
  readonly stackTop: number;
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
}
