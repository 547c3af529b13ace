import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import type { Stats } from '../../core/logstash-stats.js';
import { parseStats } from './parse-stats.js';

const MOST_BYTES = 4 * 2 ** 20;

/** A pod's figures, or undefined if it does not give them in time. Never rejects. */
export async function readStats(ip: string, { port = 9600, deadline = 2000 } = {}): Promise<Stats | undefined> {
  try {
    const request = get({ host: ip, port, path: '/_node/stats', agent: false, signal: AbortSignal.timeout(deadline) });
    // After the response has begun, its stream reports the same error.
    request.on('error', () => undefined);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MOST_BYTES) return undefined;
      chunks.push(chunk);
    }
    return parseStats(JSON.parse(Buffer.concat(chunks).toString()), Date.now());
  } catch {
    return undefined;
  }
}
