import { once } from 'node:events';
import { createServer, type Server } from 'node:http';

export interface Address {
  host: string;
  port: number;
}

export interface Endpoints {
  /** Why this process is not ready, if it is not. */
  unready(): string | undefined;
  metrics(): Promise<string>;
  onError(error: unknown): void;
}

async function answer(path: string | undefined, endpoints: Endpoints): Promise<[status: number, body: string]> {
  // Liveness rests on nothing else: a restart cures no outage of Kubernetes or Kafka.
  if (path === '/healthz') return [200, 'ok\n'];
  if (path === '/metrics') return [200, await endpoints.metrics()];
  if (path !== '/readyz') return [404, 'There are /healthz, /readyz and /metrics.\n'];
  const reason = endpoints.unready();
  return reason ? [503, `${reason}\n`] : [200, 'ok\n'];
}

export async function serve({ host, port }: Address, endpoints: Endpoints): Promise<Server> {
  const server = createServer((request, response) => {
    answer(request.url?.split('?')[0], endpoints).then(
      ([status, body]) =>
        response.writeHead(status, { 'Content-Type': 'text/plain; version=0.0.4; charset=utf-8' }).end(body),
      (error) => {
        endpoints.onError(error);
        response.writeHead(500).end();
      },
    );
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`cannot listen on ${host}:${port} (${code}): give another address with --listen`, { cause: error });
  }
  return server;
}
