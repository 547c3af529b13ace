import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { ContainerRun } from './container.js';

/** Serves the kubelet's `/containerLogs`, from which the API server answers `pods/log`. It does not follow. */
export function logServer(tls, find: (namespace: string, pod: string, container: string) => ContainerRun | undefined) {
  return createServer(tls, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'https://node');
    const [, , namespace, pod, name] = pathname.split('/');
    const container = find(namespace, pod, name);
    // While a container waits to be restarted, its last run is the previous one too.
    const earlier = searchParams.get('previous') === 'true' && !container?.status.state.waiting;
    const file = container?.logFiles.at(earlier ? -2 : -1);
    if (!file) return void response.writeHead(400).end(`container "${name}" in pod "${pod}" has no such log`);
    const lines = readFileSync(file, 'utf8').split(/(?<=\n)/);
    const tail = lines.slice(Math.max(0, lines.length - Number(searchParams.get('tailLines') ?? Infinity)));
    response.end(Buffer.from(tail.join('')).subarray(0, Number(searchParams.get('limitBytes') ?? Infinity)));
  });
}
