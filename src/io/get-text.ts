import { once } from 'node:events';
import { get as http, type IncomingMessage } from 'node:http';
import { get as https } from 'node:https';
import { readAtMost } from './read-at-most.js';

const MOST_BYTES = 4 * 2 ** 20;

/** A page of figures. Rejects unless all of it comes within the deadline, with status 200 and in at most 4 MiB. */
export async function getText(url: URL, deadline: number): Promise<string> {
  const request = (url.protocol === 'https:' ? https : http)(url, {
    agent: false,
    signal: AbortSignal.timeout(deadline),
  });
  // After the response has begun, its stream reports the same error.
  request.on('error', () => undefined);
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const bytes = await readAtMost(response, MOST_BYTES);
  if (!bytes) throw new Error('the answer is too long');
  if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}`);
  return bytes.toString();
}
