/** A static file server on loopback, for tests. */
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

/** The headers that make a page cross-origin isolated, which threads need. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/**
 * Serves files and folders on a free port.
 * @param {Record<string, string | import('node:http').RequestListener>} mounts A path on disk, or a
 *   handler, for each prefix of URLs. The first match wins.
 * @param {Record<string, string>} [headers] Sent with every response.
 * @returns {Promise<{ origin: string, requests: string[], close: () => void }>}
 */
export async function serve(mounts, headers = {}) {
  /** @type {string[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? '/', 'http://localhost');
    requests.push(pathname);
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    const prefix = Object.keys(mounts).find((candidate) => pathname.startsWith(candidate));
    if (prefix === undefined) return void response.writeHead(404).end();
    const mount = mounts[prefix];
    if (typeof mount === 'function') return mount(request, response);
    const file = join(mount, pathname.slice(prefix.length));
    const body = await readFile(file).catch(() => null);
    const type = CONTENT_TYPES[extname(file)] ?? 'application/octet-stream';
    response.writeHead(body ? 200 : 404, { 'Content-Type': body ? type : 'text/plain' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const close = () => void server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${port}`, requests, close };
}
