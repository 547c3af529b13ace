import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { serveAsElasticsearch } from './front.js';
import type { Elasticsearch } from './index.js';

export interface GateFaults {
  /** Drops every connection. */
  down?: boolean;
  /** Before each bulk request is passed on. */
  delayMs?: number;
  /** The documents that get 429, and are not passed on. */
  busy?: (lines: string) => boolean;
  /** A larger bulk request gets 413. */
  mostBytes?: number;
}

export type Gate = Awaited<ReturnType<typeof startGate>>;

/** A proxy before real Elasticsearch, for the faults that it cannot be made to have on demand. */
export async function startGate(es: Elasticsearch) {
  async function forward({ method, url, headers }: IncomingMessage, body: string) {
    const response = await fetch(es.url + url, {
      method,
      headers: {
        'content-type': 'application/json',
        ...(headers.authorization && { authorization: headers.authorization }),
      },
      body: body || undefined,
      signal: AbortSignal.timeout(60_000),
    });
    return { status: response.status, text: await response.text() };
  }

  async function bulk(request: IncomingMessage, body: string) {
    const { delayMs = 0, busy, mostBytes = Infinity } = gate.faults;
    if (body.length > mostBytes) return { status: 413, text: '' };
    if (delayMs > 0) gate.hits++;
    await sleep(delayMs);
    if (!busy) return forward(request, body);
    const items = body.match(/^\{"delete".*\n|.*\n.*\n/gm).map((lines) => ({ lines, refused: busy(lines) }));
    const passed = items.filter(({ refused }) => !refused).map(({ lines }) => lines);
    const answer = passed.length > 0 ? await forward(request, passed.join('')) : { status: 200, text: '{"items":[]}' };
    if (answer.status !== 200 || passed.length === items.length) return answer;
    gate.hits++;
    const answers = JSON.parse(answer.text).items;
    const tooMany = { index: { status: 429, error: { type: 'es_rejected_execution_exception', reason: 'busy' } } };
    const all = items.map(({ refused }) => (refused ? tooMany : answers.shift()));
    return { status: 200, text: JSON.stringify({ errors: true, items: all }) };
  }

  async function answer(request: IncomingMessage) {
    const bytes = await buffer(request);
    const body = (request.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
    return request.url.includes('_bulk') ? bulk(request, body) : forward(request, body);
  }

  const { server, url } = await serveAsElasticsearch(async (request) => {
    if (!gate.faults.down) return answer(request);
    gate.hits++;
    throw new Error('down');
  });

  const gate = {
    url,
    /** Assign to this at any time. */
    faults: {} as GateFaults,
    /** Requests that have met a fault. */
    hits: 0,
    stop: () => void server.close().closeAllConnections(),
  };
  return gate;
}
