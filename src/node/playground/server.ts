import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import { codeOf, messageOf, RunError } from '../../common/errors.ts';
import type { Site } from './site.ts';

const LOOPBACK = '127.0.0.1';

const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** A path is only ever looked up among the site's names, so no request reaches the file system. */
function answer(site: Site, { method, url = '' }: IncomingMessage, response: ServerResponse): void {
  const name = url.split('?')[0].slice(1) || 'index.html';
  const bytes = site.get(name);
  if (method !== 'GET' && method !== 'HEAD') return void response.writeHead(405, { allow: 'GET, HEAD' }).end();
  if (!bytes) return void response.writeHead(404, { 'content-type': 'text/plain' }).end('Not found.\n');
  response.writeHead(200, {
    'content-type': `${TYPES[extname(name)] ?? 'text/plain'}; charset=utf-8`,
    'content-length': bytes.length,
    'cache-control': 'no-cache',
    'x-content-type-options': 'nosniff',
  });
  response.end(bytes);
}

/** A playground that is being served. */
export interface PlaygroundServer {
  url: string;
  close(): Promise<void>;
}

export async function serveSite(site: Site, port: number): Promise<PlaygroundServer> {
  const server = createServer((request, response) => answer(site, request, response));
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    const reason = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new RunError(`Cannot listen on port ${port}: ${reason}. Choose another --port, or leave it out.`);
  }
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`,
    close: () =>
      new Promise((done) => {
        server.close(() => done());
        server.closeAllConnections();
      }),
  };
}
