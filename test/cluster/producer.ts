import type { Producer as Connection } from 'kafkajs';
import type { Kafka } from './kafka.js';
import { waitFor } from './wait.js';

export interface SendOptions {
  /** Default: all partitions in turn, new ones included. */
  partition?: number;
  /** Spreads the timestamps evenly between two times, in epoch milliseconds. Default: now. */
  from?: number;
  to?: number;
}

type Batch = SendOptions & { topic: string; count: number };

export type Producer = ReturnType<typeof startProducer>;

/** Writes records numbered from 0 in each topic, which `startSink` recognises. It outlasts broker restarts. */
export function startProducer(kafka: Kafka) {
  /** How many records of each topic the broker has acknowledged. */
  const produced = new Map<string, number>();
  const flows = new Map<string, { perSecond: number; partition?: number; owed: number }>();
  let connection: Connection | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(work: () => Promise<T>) => (queue = queue.then(work, work));

  const turns = new Map<string, number>();
  function partitioner({ topic, partitionMetadata, message }) {
    turns.set(topic, (turns.get(topic) ?? -1) + 1);
    return message.partition ?? turns.get(topic) % partitionMetadata.length;
  }

  function messagesOf({ topic, count, partition, from = Date.now(), to = Date.now() }: Batch) {
    const first = produced.get(topic) ?? 0;
    return Array.from({ length: count }, (_, i) => ({
      value: `{"message":"serial:${topic}:${first + i}","response-time":"0.25"}`,
      timestamp: `${Math.round(from + ((to - from) * i) / count)}`,
      partition,
    }));
  }

  /** After a failure the same numbers are sent again, so none is counted that the broker may lack. */
  async function write(batches: Batch[]) {
    try {
      if (!connection) {
        const options = { createPartitioner: () => partitioner, metadataMaxAge: 1000, allowAutoTopicCreation: false };
        connection = kafka.client({ retry: { retries: 0 } }).producer({ ...options, retry: { retries: 0 } });
        await connection.connect();
      }
      await connection.sendBatch({
        topicMessages: batches.map((batch) => ({ topic: batch.topic, messages: messagesOf(batch) })),
      });
    } catch (error) {
      // It would go on asking for a topic that has been deleted.
      await connection.disconnect();
      connection = undefined;
      throw error;
    }
    for (const { topic, count } of batches) produced.set(topic, (produced.get(topic) ?? 0) + count);
    return true;
  }

  let last = Date.now();
  async function tick() {
    const seconds = (Date.now() - last) / 1000;
    last = Date.now();
    const batches: Batch[] = [];
    for (const [topic, flow] of flows) {
      flow.owed += flow.perSecond * seconds;
      const count = Math.min(5000, Math.floor(flow.owed));
      flow.owed -= count;
      if (count) batches.push({ topic, count, partition: flow.partition });
    }
    if (!batches.length) return;
    // One missing topic must not stop the others. What cannot be written is never produced.
    await write(batches).catch(async () => {
      for (const batch of batches) await write([batch]).catch(() => {});
    });
  }
  let ticking = false;
  const timer = setInterval(() => {
    if (ticking) return;
    ticking = true;
    void inTurn(tick).finally(() => (ticking = false));
  }, 200).unref();

  /** Ends every flow. `produced` is then final until the next `rate` or `send`. */
  async function pause() {
    flows.clear();
    await inTurn(async () => {});
  }

  return {
    produced,
    pause,
    /** Keeps writing to a topic, from now on at this many records a second. */
    rate(topic: string, perSecond: number, { partition }: SendOptions = {}) {
      flows.set(topic, { perSecond, partition, owed: 0 });
    },
    async send(topic: string, count: number, { partition, from = Date.now(), to = Date.now() }: SendOptions = {}) {
      const at = (n: number) => from + ((to - from) * n) / count;
      for (let sent = 0; sent < count; sent += 5000) {
        const size = Math.min(5000, count - sent);
        const batch = { topic, count: size, partition, from: at(sent), to: at(sent + size) };
        await waitFor(`${topic} to take records`, () => inTurn(() => write([batch])));
      }
    },
    async stop() {
      clearInterval(timer);
      await pause();
      await connection?.disconnect();
    },
  };
}
