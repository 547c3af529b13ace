import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { serveAsElasticsearch } from './elasticsearch/front.js';

export interface Faults {
  /** Drops every connection. */
  down?: boolean;
  /** Added to each bulk request. */
  delayMs?: number;
  /** The answer to every document: 429 makes Logstash retry, and 400 refuses it. Copies of refused ones are taken. */
  itemStatus?: 400 | 429;
}

const errorTypes = { 400: 'document_parsing_exception', 429: 'es_rejected_execution_exception' };
const pages = {
  '/': { version: { number: '8.19.20', build_flavor: 'default' }, tagline: 'You Know, for Search' },
  '/_license': { license: { status: 'active', type: 'basic' } },
};

export type Sink = Awaited<ReturnType<typeof startSink>>;

/** Elasticsearch's bulk endpoint, which stores nothing but counts the numbered records of `startProducer`. It
 * takes no notice of ids, so its duplicates are records that were sent again.
 */
export async function startSink() {
  /** How often each number has arrived, by topic. */
  const arrivals = new Map<string, number[]>();
  const arrivalsOf = (topic: string) => arrivals.get(topic) ?? arrivals.set(topic, []).get(topic);

  function bulk(body: string) {
    const lines = body.split('\n').filter(Boolean);
    const items = [];
    for (let i = 0; i < lines.length; i++) {
      const action = lines[i];
      const verb = /\w+/.exec(action)[0];
      const source = verb === 'delete' ? '' : lines[++i];
      const isCopy = action.includes('"syncpipeline-rejected-');
      const itemStatus = isCopy && sink.faults.itemStatus === 400 ? undefined : sink.faults.itemStatus;
      const error = itemStatus && { type: errorTypes[itemStatus], reason: 'refused by the test' };
      items.push({ [verb]: { status: itemStatus ?? 201, error } });
      if (itemStatus || isCopy) continue;
      sink.accepted++;
      if (sink.first.length < 100)
        sink.first.push({ action: JSON.parse(action), source: source && JSON.parse(source) });
      const [, topic, number] = /serial:([\w.-]+):(\d+)/.exec(source) ?? [];
      if (topic) arrivalsOf(topic)[number] = (arrivalsOf(topic)[number] ?? 0) + 1;
    }
    return { took: 1, errors: Boolean(sink.faults.itemStatus), items };
  }

  async function answer(request: IncomingMessage) {
    const body = await buffer(request);
    const path = request.url.split('?')[0];
    if (!path.endsWith('/_bulk')) return pages[path];
    if (sink.faults.delayMs) await sleep(sink.faults.delayMs);
    return bulk((request.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body).toString());
  }

  const { server, url } = await serveAsElasticsearch(async (request) => {
    if (sink.faults.down) throw new Error('down');
    const page = await answer(request);
    return { status: page ? 200 : 404, text: JSON.stringify(page ?? {}) };
  });

  const sink = {
    url,
    /** Assign to this at any time. */
    faults: {} as Faults,
    /** Documents accepted, numbered or not, duplicates included. */
    accepted: 0,
    /** The first hundred of them. */
    first: [],
    /** Takes these records as delivered earlier, so that another delivery is a duplicate. */
    assumeDelivered(produced: Map<string, number>) {
      for (const [topic, count] of produced) arrivals.set(topic, new Array(count).fill(1));
    },
    tally(produced: Map<string, number>) {
      const total = { produced: 0, delivered: 0, missing: 0, duplicates: 0 };
      for (const [topic, count] of produced) {
        const times = arrivalsOf(topic);
        total.produced += count;
        for (let n = 0; n < count; n++) {
          total[times[n] ? 'delivered' : 'missing']++;
          if (times[n] > 1) total.duplicates += times[n] - 1;
        }
      }
      return total;
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
  return sink;
}
