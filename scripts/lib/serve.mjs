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
 * @param {Record<string, string>} mounts Paths on disk by URL prefix. The first match wins.
 * @param {Record<string, string>} [headers] Sent with every response.
 * @returns {Promise<{ origin: string, requests: string[], close: () => void }>}
 */
export async function serve(mounts, headers = {}) {
  /** @type {string[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? '/', 'http://localhost');
    requests.push(pathname);
    const prefix = Object.keys(mounts).find((candidate) => pathname.startsWith(candidate));
    const file = prefix ? join(mounts[prefix], pathname.slice(prefix.length)) : '';
    const body = await readFile(file).catch(() => null);
    const type = (body && CONTENT_TYPES[extname(file)]) ?? 'application/octet-stream';
    response.writeHead(body ? 200 : 404, { ...headers, 'Content-Type': type }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const close = () => void server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${port}`, requests, close };
}
