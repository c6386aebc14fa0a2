/** A refusal whose message gets the kernel's name in front. Other errors pass word for word. */
export class KernelError extends Error {
  private named = false;

  /** Puts `kernel` in front of the message, unless a kernel has been named already. */
  blame(kernel: string): void {
    if (this.named) return;
    this.named = true;
    const message = `${kernel}: ${this.message}`;
    this.stack = this.stack?.replace(this.message, () => message);
    this.message = message;
  }
}

export class OutOfMemoryError extends KernelError {
  constructor(bytesAsked: number, bytesInUse: number, cure = 'Dispose of unused tensors.') {
    super(`out of memory: asked for ${bytesAsked} bytes with ${bytesInUse} bytes in use. ${cure}`);
  }
}

/** Refuses the running kernel's arguments. Say which values are wrong, and why. */
export function refuse(message: string): never {
  throw new KernelError(message);
}
