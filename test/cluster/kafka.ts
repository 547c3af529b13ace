import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { java, maven, smallJvm } from './install.js';
import { freePort, run, startProcess, tempFolder, type Process } from './process.js';

export const kafkaJars = () =>
  maven('kafka', [
    'org.apache.kafka:kafka_2.13:4.2.1',
    'org.apache.kafka:kafka-tools:4.2.1',
    'org.slf4j:slf4j-simple:1.7.36',
  ]);

export interface KafkaOptions {
  /** Broker settings over ours. The three settings that list listeners are added to ours instead. */
  properties?: Record<string, string | number | boolean>;
  /** More arguments for `kafka-storage format`, such as `--add-scram`. */
  formatArgs?: string[];
  heap?: string;
  /** The PLAINTEXT port, for putting a new cluster at an old address. */
  port?: number;
}

export type Kafka = Awaited<ReturnType<typeof startKafka>>;

/** Starts a real one-node Kafka on loopback. */
export async function startKafka({ properties = {}, formatArgs = [], heap = '384m', ...options }: KafkaOptions = {}) {
  const folder = tempFolder('kafka');
  const port = options.port ?? (await freePort());
  const address = `127.0.0.1:${port}`;
  const controller = `127.0.0.1:${await freePort()}`;
  const plus = (key: string, ours: string) => ({ [key]: [ours, properties[key]].filter(Boolean).join(',') });
  const settings = {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'controller.quorum.voters': `1@${controller}`,
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'PLAINTEXT',
    'log.dirs': join(folder, 'data'),
    'auto.create.topics.enable': false,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,
    'log.cleaner.dedupe.buffer.size': 2097152,
    ...properties,
    ...plus('listeners', `PLAINTEXT://${address},CONTROLLER://${controller}`),
    ...plus('advertised.listeners', `PLAINTEXT://${address}`),
    ...plus('listener.security.protocol.map', 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT'),
  };
  const file = join(folder, 'server.properties');
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}\n`);
  writeFileSync(file, lines.join(''));

  const program = await java();
  const jvm = [`-Xmx${heap}`, ...smallJvm, '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'];
  jvm.push('-cp', `${await kafkaJars()}/*`);
  // An id that starts with a dash would be read as an option.
  const clusterId = `A${randomBytes(16).toString('base64url').slice(1)}`;
  await run(program, [...jvm, 'kafka.tools.StorageTool', 'format', '-t', clusterId, '-c', file, ...formatArgs]);

  /** A kafkajs client on the PLAINTEXT listener. */
  const client = (config: Partial<kafkajs.KafkaConfig> = {}) =>
    new kafkajs.Kafka({
      brokers: [address],
      clientId: 'harness',
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 10_000,
      ...config,
    });

  let broker: Process;
  async function start() {
    broker = startProcess(program, [...jvm, 'kafka.Kafka', file], { logFile: join(folder, 'kafka.log') });
    await broker.waitFor('Kafka to start', async () => {
      const admin = client({ retry: { retries: 0 } }).admin();
      try {
        await admin.connect();
        return (await admin.describeCluster()).brokers.length;
      } finally {
        await admin.disconnect();
      }
    });
  }
  await start();

  return {
    address,
    port,
    clusterId,
    folder,
    client,
    /** Commits for a group that has no members. kafkajs's own `setOffsets` takes 5 s for each topic. */
    async commit(groupId: string, offsets: kafkajs.TopicPartitionOffset[]) {
      const consumer = client().consumer({ groupId, maxWaitTimeInMs: 50 });
      await consumer.connect();
      try {
        await consumer.run({ autoCommit: false });
        await consumer.commitOffsets(offsets);
      } finally {
        await consumer.disconnect();
      }
    },
    get process() {
      return broker;
    },
    /** Starts the broker again, with its data, after `stop`. */
    start,
    stop: () => broker.stop(60_000),
    async restart() {
      await broker.stop(60_000);
      await start();
    },
  };
}
