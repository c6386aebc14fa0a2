// An audio worklet that posts each block of its input to the page.
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: unknown): void;

registerProcessor(
  'tap',
  class extends AudioWorkletProcessor {
    process([[block]]: Float32Array[][]): boolean {
      if (block) this.port.postMessage(block);
      return true;
    }
  },
);
