import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { java, maven, smallJvm } from './install.js';
import { freePort, run, startProcess, tempFolder, type Process } from './process.js';

export const KAFKA_VERSIONS = { '2.8': '2.8.2', '3.9': '3.9.1', '4.2': '4.2.1' };
export type KafkaVersion = keyof typeof KAFKA_VERSIONS;

export const kafkaJars = (version: KafkaVersion = '4.2') =>
  maven(version === '4.2' ? 'kafka' : `kafka${version}`, [
    `org.apache.kafka:kafka_2.13:${KAFKA_VERSIONS[version]}`,
    ...(version === '4.2' ? [`org.apache.kafka:kafka-tools:${KAFKA_VERSIONS[version]}`] : []),
    'org.slf4j:slf4j-simple:1.7.36',
  ]);

export interface KafkaOptions {
  /** 2.8 runs with ZooKeeper. */
  version?: KafkaVersion;
  /** Every topic gets a replica on each. */
  brokers?: number;
  /** Broker settings over ours. The three settings that list listeners are added to ours instead. */
  properties?: Record<string, string | number | boolean>;
  /** More arguments for `kafka-storage format`, such as `--add-scram`. */
  formatArgs?: string[];
  heap?: string;
  /** The PLAINTEXT port, for putting a new cluster at an old address. */
  port?: number;
}

export type Kafka = Awaited<ReturnType<typeof startKafka>>;

const SETTINGS = {
  'inter.broker.listener.name': 'PLAINTEXT',
  'auto.create.topics.enable': false,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.min.isr': 1,
  'transaction.state.log.num.partitions': 1,
  'group.initial.rebalance.delay.ms': 0,
  'group.min.session.timeout.ms': 1000,
  'log.cleaner.dedupe.buffer.size': 2097152,
};

function writeProperties(file: string, settings: object) {
  writeFileSync(
    file,
    Object.entries(settings)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(''),
  );
  return file;
}

/** Starts a real Kafka on loopback. */
export async function startKafka({ properties = {}, formatArgs = [], heap = '384m', ...options }: KafkaOptions = {}) {
  const { version = '4.2', brokers: count = 1 } = options;
  const folder = tempFolder('kafka');
  const nodes = [];
  for (let id = 1; id <= count; id++)
    nodes.push({
      id,
      port: (id === 1 && options.port) || (await freePort()),
      controller: `127.0.0.1:${await freePort()}`,
    });
  const addresses = nodes.map(({ port }) => `127.0.0.1:${port}`);

  const program = await java();
  const jvm = [`-Xmx${heap}`, ...smallJvm, '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'];
  jvm.push('-cp', `${await kafkaJars(version)}/*`);
  // An id that starts with a dash would be read as an option.
  const clusterId = `A${randomBytes(16).toString('base64url').slice(1)}`;

  let zookeeper: Process | undefined;
  if (version === '2.8') {
    const settings = {
      dataDir: join(folder, 'zookeeper'),
      clientPortAddress: '127.0.0.1',
      clientPort: nodes[0].controller.split(':')[1],
    };
    const file = writeProperties(join(folder, 'zookeeper.properties'), settings);
    const main = ['-Dzookeeper.admin.enableServer=false', 'org.apache.zookeeper.server.ZooKeeperServerMain', file];
    zookeeper = startProcess(program, [...jvm, ...main], { logFile: join(folder, 'zookeeper.log') });
  }

  async function configure({ id, port, controller }) {
    const plus = (key: string, ...ours: (string | false)[]) => ({
      [key]: [...ours, properties[key]].filter(Boolean).join(','),
    });
    const membership = zookeeper
      ? { 'broker.id': id, 'zookeeper.connect': nodes[0].controller, 'zookeeper.session.timeout.ms': 9000 }
      : {
          'process.roles': 'broker,controller',
          'node.id': id,
          'controller.quorum.voters': nodes.map((node) => `${node.id}@${node.controller}`).join(),
          'controller.listener.names': 'CONTROLLER',
        };
    const file = writeProperties(join(folder, `server-${id}.properties`), {
      ...SETTINGS,
      ...membership,
      'log.dirs': join(folder, `data-${id}`),
      'default.replication.factor': count,
      'offsets.topic.replication.factor': count,
      'transaction.state.log.replication.factor': count,
      ...properties,
      ...plus('listeners', `PLAINTEXT://127.0.0.1:${port}`, !zookeeper && `CONTROLLER://${controller}`),
      ...plus('advertised.listeners', `PLAINTEXT://127.0.0.1:${port}`),
      ...plus('listener.security.protocol.map', 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT'),
    });
    if (!zookeeper)
      await run(program, [...jvm, 'kafka.tools.StorageTool', 'format', '-t', clusterId, '-c', file, ...formatArgs]);
    return file;
  }

  /** A kafkajs client on the PLAINTEXT listener. */
  const client = (config: Partial<kafkajs.KafkaConfig> = {}) =>
    new kafkajs.Kafka({
      brokers: addresses,
      clientId: 'harness',
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 10_000,
      ...config,
    });

  async function startBroker(node) {
    const file = await configure(node);
    const broker = {
      process: undefined as Process,
      /** Starts it with its data. */
      async start() {
        broker.process = startProcess(program, [...jvm, 'kafka.Kafka', file], {
          logFile: join(folder, `kafka-${node.id}.log`),
        });
        await broker.process.waitFor('Kafka to start', async () => {
          const admin = client({ brokers: [addresses[node.id - 1]], retry: { retries: 0 } }).admin();
          try {
            await admin.connect();
            return (await admin.describeCluster()).brokers.length === count;
          } finally {
            await admin.disconnect();
          }
        });
      },
    };
    await broker.start();
    return broker;
  }
  const brokers = await Promise.all(nodes.map(startBroker));
  const start = () => Promise.all(brokers.map((broker) => broker.start()));
  const stop = () => Promise.all(brokers.map(({ process }) => process.stop(60_000)));

  return {
    address: addresses[0],
    addresses,
    port: nodes[0].port,
    clusterId,
    brokers,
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
    /** Starts the brokers again, with their data, after `stop`. */
    start,
    stop,
    restart: () => stop().then(start),
    kill: () => Promise.all([...brokers.map(({ process }) => process.kill()), zookeeper?.kill()]),
  };
}
