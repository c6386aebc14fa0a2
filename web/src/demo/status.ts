// The status line: what getDiagnostics() says, and how to get more.
import type { BackendStatus } from '../shared/backends.ts';
import { messageOf } from '../shared/errors.ts';
import { threadsInWords } from '../shared/words.ts';
import { byId } from '../ui/dom.ts';

const VECTORS: Record<string, string> = {
  scalar: 'no SIMD',
  simd: 'SIMD',
  relaxed: 'relaxed SIMD',
};

export async function showStatus(starting: Promise<{ started: BackendStatus }>): Promise<void> {
  const line = byId('status');
  try {
    const { binary, threads, reasons } = (await starting).started;
    const features = `${VECTORS[binary.split('-')[0]]} and ${threadsInWords(threads)}`;
    const advice = reasons.length
      ? `It could be faster. ${reasons.join(' ')}`
      : 'That is its fastest.';
    line.textContent = `lanes runs here with ${features} (the binary "${binary}"). ${advice}`;
    line.dataset.state = reasons.length ? 'limited' : 'best';
  } catch (error) {
    line.textContent = messageOf(error);
    line.dataset.state = 'failed';
  }
}
