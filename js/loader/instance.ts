import type { MainModule } from '#native';

/** The functions of cc/bindings, typed by Embind. */
export type Native = MainModule;

export interface Instance {
  readonly native: Native;
  readonly memory: WebAssembly.Memory;
}

/** A new pthread, as cc/runtime/thread_start.js describes it. */
export interface Thread {
  readonly thread: number;
  readonly stackTop: number;
  readonly routine: number;
  readonly argument: number;
}

/** The one message to a worker. */
export interface Assignment extends Thread {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
}
