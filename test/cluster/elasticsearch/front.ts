import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { freePort } from '../process.js';

/** An HTTP server that Logstash takes for Elasticsearch. It drops the connection when `answer` rejects. */
export async function serveAsElasticsearch(
  answer: (request: IncomingMessage) => Promise<{ status: number; text: string }>,
) {
  const headers = { 'content-type': 'application/json', 'x-elastic-product': 'Elasticsearch' };
  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    answer(request).then(
      ({ status, text }) => response.writeHead(status, headers).end(text),
      () => request.socket.destroy(),
    );
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${port}` };
}
