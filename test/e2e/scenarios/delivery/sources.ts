import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { openShop } from '../../../cluster/canal/shop.js';
import type { Elasticsearch } from '../../../cluster/elasticsearch/index.js';
import type { Fixture } from '../../../cluster/fixture.js';
import { waitFor } from '../../../cluster/wait.js';

/** A load, and what Elasticsearch must hold of it in the end. */
export interface Source {
  name: string;
  topics: string[];
  /** The pipeline, with the first topic in this group. */
  apply(spec, group: string): Promise<unknown>;
  start(): void;
  /** One record that gives thousands of documents. */
  burst(): Promise<unknown>;
  stop(): Promise<void>;
  /** A key for each document that must be indexed, and for each that must be refused, from the source itself. */
  expected(): Promise<{ indexed: string[]; refused: string[] }>;
  index: string;
  keyOf(document): string;
  /** Canal sends a row again after a broker restart, and each of those records has a refused copy of its own. */
  repeatsRecords?: boolean;
}

/** On SIGWINCH a thread fills the heap, whatever the workers are doing. */
export const FILTER = `
  ruby {
    init => 'trap("WINCH") { java.lang.Thread.new { hog = java.util.ArrayList.new; loop { hog.add(java.nio.ByteBuffer.allocate(4_000_000)) } }.start }'
    code => 'event'
  }
  if [parts] { split { field => "parts" } }
  if [note] == "drop" { drop {} }`;

const PERIOD_MS = 200;
const BURST = 3000;

/** `amount` is a number in the mapping, so text there is refused. */
async function mapAmount(es: Elasticsearch, pattern: string) {
  const template = { mappings: { properties: { amount: { type: 'long' } } }, settings: { number_of_replicas: 0 } };
  await es.request('PUT', `/_index_template/${pattern.replace('*', '')}`, { index_patterns: [pattern], template });
}

/** Runs `step` again and again until it is stopped. */
function repeated(step: () => Promise<unknown>) {
  let running: Promise<void> | undefined;
  let wanted = false;
  const run = async () => {
    for (; wanted; await sleep(PERIOD_MS)) await step();
  };
  return {
    start: () => void ((wanted = true), (running ??= run())),
    stop: async () => ((wanted = false), running),
  };
}

/** One item: 2% conflict with the mapping, and 5% are dropped by the filter. */
function itemOf(random: () => number) {
  const kind = random();
  return { amount: kind < 0.02 ? 'many' : `${Math.floor(kind * 1000)}`, note: kind > 0.95 ? 'drop' : 'keep' };
}

/** Every committed record of these topics, by a consumer that shares nothing with Logstash's. */
async function readAll(t: Fixture, topics: string[], last: string) {
  const consumer = t.kafka.client().consumer({ groupId: `${t.prefix}witness-${Date.now()}`, maxWaitTimeInMs: 50 });
  const values: string[] = [];
  let open = 0;
  for (const topic of topics) open += await t.partitionsOf(topic);
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    eachBatch: async ({ batch }) => {
      for (const { value } of batch.messages)
        if (value?.toString() === last) open--;
        else if (value) values.push(value.toString());
    },
  });
  await waitFor('the witness to read every partition', () => open === 0, 300_000);
  await consumer.disconnect();
  return values;
}

/** Objects, arrays, nulls and records to split, at 100 a second; a fifth in transactions, of which some are aborted. */
export async function logSource(t: Fixture, es: Elasticsearch, random: () => number): Promise<Source> {
  const topics = [await t.createTopic('plain', 4), await t.createTopic('transactions', 2)];
  await mapAmount(es, `${t.prefix}*`);
  let serial = 0;
  const item = (more = {}) => ({ serial: serial++, ...itemOf(random), ...more });
  function message() {
    const kind = random();
    if (kind < 0.03) return { value: null };
    if (kind < 0.13) return { value: JSON.stringify([item(), item(), item({ parts: [1, 2] })]) };
    return { value: JSON.stringify(kind < 0.23 ? item({ parts: [1, 1, 2] }) : item()) };
  }

  const options = { createPartitioner: kafkajs.Partitioners.DefaultPartitioner, retry: { retries: 1 } };
  const connect = (more = {}) => t.kafka.client({ retry: { retries: 1 } }).producer({ ...options, ...more });
  const plain = connect();
  const send = async (topic: string, messages) => (await plain.connect(), plain.send({ topic, messages }));
  const newTransactional = () =>
    connect({ transactionalId: `${t.prefix}shop`, idempotent: true, maxInFlightRequests: 1 });
  let transactional = newTransactional();
  async function transact(commit: boolean) {
    try {
      await transactional.connect();
      const transaction = await transactional.transaction();
      await transaction.send({ topic: topics[1], messages: Array.from({ length: 4 }, message) });
      await (commit ? transaction.commit() : transaction.abort());
    } catch (error) {
      // Its successor's start ends the open transaction.
      await transactional.disconnect();
      transactional = newTransactional();
      throw error;
    }
  }
  // Whether a write that failed has reached Kafka does not matter, as what is expected is read from there.
  const flow = repeated(() =>
    Promise.allSettled([send(topics[0], Array.from({ length: 16 }, message)), transact(random() < 0.7)]),
  );
  t.defer(() => flow.stop().then(() => Promise.all([plain.disconnect(), transactional.disconnect()])));

  const LAST = '{"note":"drop","last":true}';
  return {
    ...{ name: 'logs', topics, index: `${t.prefix}plain-*,${t.prefix}transactions-*`, start: flow.start },
    apply: (spec, group) =>
      t.applyPipeline({
        ...spec,
        topics: topics.map((name, i) => ({
          name,
          ordering: 'None',
          group: i === 0 ? group : 'main',
          partitions: { max: 4 - 2 * i },
        })),
      }),
    burst() {
      const parts = Array.from({ length: BURST }, (_, n) => n);
      // Each piece of a split starts as a copy of the whole, so the pieces are spread over an array.
      const items = Array.from({ length: BURST / 30 }, (_, n) => item({ parts: parts.slice(30 * n, 30 * n + 30) }));
      return waitFor('the burst to be sent', () => send(topics[0], [{ value: JSON.stringify(items) }]));
    },
    async stop() {
      await flow.stop();
      await waitFor('the last transaction', () => transact(true).then(() => true));
      for (const topic of topics) {
        const messages = Array.from({ length: await t.partitionsOf(topic) }, (_, partition) => ({
          partition,
          value: LAST,
        }));
        await send(topic, messages);
      }
    },
    async expected() {
      const items = (await readAll(t, topics, LAST)).flatMap((value) => JSON.parse(value));
      const kept = items.filter(({ note }) => note !== 'drop');
      const documents = kept.flatMap((one) => one.parts?.map((parts) => ({ ...one, parts })) ?? one);
      const keysWith = (refused: boolean) =>
        documents.filter(({ amount }) => (amount === 'many') === refused).map(this.keyOf);
      return { indexed: keysWith(false), refused: keysWith(true) };
    },
    keyOf: ({ serial, parts }) => `${serial}/${parts}`,
  };
}

/** Real Canal on a table with hot keys, key changes and deletes, and on one that gains 50 rows a second. */
export async function rowSource(t: Fixture, es: Elasticsearch, random: () => number): Promise<Source> {
  const shop = await openShop(t, undefined, async () => es);
  await mapAmount(es, `${t.prefix}*`);
  await shop.sql('CREATE TABLE items (serial INT PRIMARY KEY AUTO_INCREMENT, amount VARCHAR(10), note VARCHAR(10))');
  const insert = (count: number) =>
    shop.sql('INSERT INTO items (amount, note) VALUES ?', [
      Array.from({ length: count }, () => Object.values(itemOf(random))),
    ]);
  const flow = repeated(() => insert(10));
  t.defer(flow.stop);
  const keyOf = ({ serial, amount, id, state, note }) => JSON.stringify([serial, amount, id, state, note]);
  return {
    ...{ name: 'rows', topics: [shop.topic], index: `${shop.topic}.*`, keyOf, repeatsRecords: true },
    apply: (spec, group) =>
      shop.apply({ ...spec, topics: [{ name: shop.topic, ordering: 'Key', group, partitions: { min: 4, max: 4 } }] }),
    start: () => (flow.start(), shop.startWriting()),
    burst: () => insert(BURST),
    stop: async () => void (await Promise.all([flow.stop(), shop.stopWriting()])),
    async expected() {
      const rows = [
        ...(await shop.sql('SELECT * FROM orders')),
        ...(await shop.sql("SELECT * FROM items WHERE note <> 'drop'")),
      ];
      const keysWith = (refused: boolean) =>
        rows.filter(({ amount }) => (amount === 'many') === refused).map((row) => keyOf(row as never));
      return { indexed: keysWith(false), refused: keysWith(true) };
    },
  };
}
