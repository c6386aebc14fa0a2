/** The entry for a `<script>` tag: puts the exports on `tf.lanes`, and on `tf.wasm` if free. */
import * as lanes from './index';

const { tf } = globalThis as unknown as { tf: Record<string, object | undefined> };

// Copies, since the old package's script assigns its own exports to an existing `tf.wasm`.
tf.lanes = { ...lanes };
tf.wasm ??= { ...lanes };
