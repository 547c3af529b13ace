import { once } from 'node:events';
import { type IncomingMessage, type OutgoingHttpHeaders, request as http } from 'node:http';
import { request as https } from 'node:https';
import { isIPv6 } from 'node:net';

/** A host and port as a URL has them. */
export const authorityOf = (host: string, port: number | string) => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

/** All of a stream, or undefined as soon as it has given more than `maxBytes`. */
export async function readAtMost(stream: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

interface Request {
  /** Must carry the deadline, which covers the whole answer. */
  signal: AbortSignal;
  maxBytes: number;
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string;
  ca?: string;
}

/** One request on a connection of its own. `text` is absent if the answer is too long. */
export async function request(
  url: URL,
  { maxBytes, body, ...options }: Request,
): Promise<{ status: number; text?: string }> {
  const outgoing = (url.protocol === 'https:' ? https : http)(url, { ...options, agent: false });
  // A failure after the headers also ends the answer's stream, which reports it.
  outgoing.on('error', () => {}).end(body);
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  return { status: response.statusCode!, text: (await readAtMost(response, maxBytes))?.toString() };
}

/** A page of figures. Rejects unless all of it comes within the deadline, with status 200 and in at most 4 MiB. */
export async function getText(url: URL, deadline: number): Promise<string> {
  const { status, text } = await request(url, { signal: AbortSignal.timeout(deadline), maxBytes: 4 * 2 ** 20 });
  if (text === undefined) throw new Error('the answer is too long');
  if (status !== 200) throw new Error(`HTTP ${status}`);
  return text;
}
