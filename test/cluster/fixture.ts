import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { handMade, type HandMade } from './hand-made.js';
import type { Kafka } from './kafka.js';
import { builtCommand, operatorAccount, startOperator, type Operator, type OperatorOptions } from './operator.js';
import { attempt, lazy, tempFolder, type RunOptions } from './process.js';
import { startProducer } from './producer.js';
import { sharedCluster, sharedKafka, type Cluster } from './shared.js';
import { startSink } from './sink.js';
import { waitFor } from './wait.js';

export interface FixtureOptions {
  /** Default: the shared ones. */
  cluster?: Cluster;
  kafka?: Kafka;
  /** Default: a random name. */
  namespace?: string;
  /** Starts the names of topics and groups. Default: the namespace and a dash. */
  prefix?: string;
  groupId?: string;
  /** How much faster the clocks of the operator and the Logstash stand-in run. */
  timeScale?: number;
  /** Mark this namespace's pods ready without running them. */
  pretend?: boolean;
}

export type Fixture = Awaited<ReturnType<typeof createFixture>>;

/** One test's share of the cluster: a namespace, a prefix for topics and groups, a sink, a producer and an operator. */
export async function createFixture(options: FixtureOptions = {}) {
  const [{ kubernetes, runner }, kafka] = await Promise.all([
    options.cluster ?? sharedCluster(),
    options.kafka ?? sharedKafka(),
  ]);
  const namespace = options.namespace ?? `t${randomBytes(3).toString('hex')}`;
  const { prefix = `${namespace}-`, groupId = `${prefix}logstash`, timeScale = 10 } = options;
  const api = await kubernetes.createNamespace(namespace);
  if (options.pretend) runner.configure(namespace, { pretend: true });
  runner.configure(namespace, { env: { STANDIN_TIME_SCALE: `${timeScale}` } });
  const sink = await startSink();
  const producer = startProducer(kafka);
  const admin = kafka.client().admin();
  await admin.connect();
  const account = lazy(() => operatorAccount(kubernetes, namespace));
  const operators: Operator[] = [];
  const logFile = join(tempFolder('operator'), 'operator.log');
  const cleanups: (() => unknown)[] = [];
  const kubectl = (...args: string[]) => kubernetes.kubectl(['--namespace', namespace, ...args]);

  const t = {
    ...api,
    ...{ kubernetes, runner, kafka, admin, sink, producer, namespace, prefix, groupId, account, kubectl },
    /** Registers work for the end of the test. */
    defer: (cleanup: () => unknown) => void cleanups.unshift(cleanup),

    /** Creates the topic `prefix + name`, and returns that. */
    async createTopic(name: string, numPartitions = 3, config: Record<string, string> = {}) {
      const topic = prefix + name;
      const configEntries = Object.entries(config).map(([key, value]) => ({ name: key, value }));
      await admin.createTopics({ topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false });
      await waitFor(`${topic} to have leaders`, () => admin.fetchTopicOffsets(topic));
      return topic;
    },
    partitionsOf: async (topic: string) =>
      (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions.length,
    /** Commits the end of all that was produced so far, as if `group` had delivered it. */
    async markRead(group = groupId) {
      const ends = [...producer.produced.keys()].map(async (topic) =>
        (await admin.fetchTopicOffsets(topic)).map(({ partition, offset }) => ({ topic, partition, offset })),
      );
      await kafka.commit(group, (await Promise.all(ends)).flat());
      sink.assumeDelivered(producer.produced);
    },
    tally: () => sink.tally(producer.produced),
    /** Stops producing, and fails unless every record then arrives. */
    async expectAllDelivered(timeoutMs?: number) {
      await producer.pause();
      expect(t.tally().produced, 'records produced').to.be.above(0);
      await waitFor('every record to arrive', () => expect(t.tally()).to.include({ missing: 0 }), timeoutMs);
      return t.tally();
    },

    secret: (name: string, stringData: Record<string, string>) =>
      api.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData }),
    logs: (pod: string, query = {}): Promise<string> =>
      api.call('GET', `/api/v1/namespaces/${namespace}/pods/${pod}/log?${new URLSearchParams(query)}`),
    signal: (pod: string, name: NodeJS.Signals, container?: string) => runner.signal(namespace, pod, name, container),
    /** Records a second that one thread, and one pod, of the Logstash stand-in can do in pods started from now on. */
    standInRates: (thread: number, pod: number) =>
      runner.configure(namespace, { env: { STANDIN_THREAD_RATE: `${thread}`, STANDIN_POD_RATE: `${pod}` } }),
    /** Applies a hand-made Logstash Deployment, by default `hand-made`, reading all of this test's topics. */
    async startHandMade(setup: Partial<HandMade> = {}) {
      const defaults = { bootstrapServers: kafka.address, sinkUrl: sink.url, groupId, topics: `${prefix}.*` };
      for (const object of handMade({ ...defaults, ...setup })) await api.apply(object);
    },

    /** A SyncPipeline for this test's Kafka, topics and sink. `kafka`, `logstash` and `elasticsearch` are merged. */
    manifest: (spec: Record<string, object | string | boolean> = {}, name = 'logs') => ({
      apiVersion: 'syncpipeline.dev/v1alpha1',
      kind: 'SyncPipeline',
      metadata: { name, namespace },
      spec: {
        topics: [{ pattern: `${prefix}.*`, ordering: 'None' }],
        ...spec,
        kafka: { bootstrapServers: kafka.addresses, ...(spec.kafka as object) },
        logstash: { groupId, ...(spec.logstash as object) },
        elasticsearch:
          spec.elasticsearch === null ? undefined : { hosts: [sink.url], ...(spec.elasticsearch as object) },
      },
    }),
    applyPipeline: (spec = {}, name = 'logs') => api.apply(t.manifest(spec, name)),
    /** A merge patch of the spec. */
    editPipeline: (spec: object, name = 'logs') => api.patch('SyncPipeline', name, { spec }),
    status: async (name = 'logs') => (await api.get('SyncPipeline', name)).status,
    /** Waits until a condition of the current generation has these fields, and returns it. */
    waitForCondition: (type: string, fields: object = { status: 'True' }, name = 'logs', timeoutMs?: number) =>
      waitFor(
        `${name} to have ${type} ${JSON.stringify(fields)}`,
        async () => {
          const { metadata, status } = await api.get('SyncPipeline', name);
          expect(status?.observedGeneration, 'observedGeneration').to.equal(metadata.generation);
          const condition = status.conditions.find((candidate) => candidate.type === type);
          expect(condition).to.include(fields);
          return condition;
        },
        timeoutMs,
      ),
    /** The Events of this namespace's SyncPipelines, oldest first. */
    async events() {
      const events = (await api.list('Event')).filter(({ involvedObject }) => involvedObject.kind === 'SyncPipeline');
      return events.sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion);
    },

    /** Starts an operator for this namespace, as the chart's service account. Call it again after a `kill()`. */
    async startOperator(more: Partial<OperatorOptions> = {}) {
      const operator = await startOperator({
        kubeconfig: (await account()).kubeconfig,
        namespace,
        timeScale,
        logFile,
        ...more,
      });
      operators.push(operator);
      return operator;
    },
    /** What all of this test's operators have logged. */
    operatorLog: () => (existsSync(logFile) ? readFileSync(logFile, 'utf8') : ''),
    /** Their writes to Kubernetes so far. */
    operatorWrites: async () => kubernetes.writes((await account()).user),
    /** Runs our command as the administrator, with this namespace as the default. */
    async command(args: string[], more: RunOptions = {}) {
      const env = { ...kubernetes.env, KUBECONFIG: kubernetes.adminKubeconfig(namespace) };
      return attempt(process.execPath, [await builtCommand(), ...args], { env, ...more });
    },

    /** What a person would look at after a failure. */
    async report() {
      const lastLines = (text: string, count: number) => text.trimEnd().split('\n').slice(-count).join('\n');
      const podLogs = async () => {
        const pods = (await api.list('Pod')).slice(0, 4).map(({ metadata }) => metadata.name);
        const logs = await Promise.all(pods.map((pod) => t.logs(pod, { tailLines: 8 }).catch(String)));
        return pods.map((pod, i) => `${pod}:\n${logs[i]}`).join('\n');
      };
      const sections = {
        Status: async () => stringify((await api.list('SyncPipeline')).map(({ status }) => status)),
        Events: async () =>
          lastLines((await t.events()).map((event) => `${event.reason}: ${event.message}`).join('\n'), 30),
        Pods: async () => `${await kubectl('get', 'deployments,statefulsets,pods')}\n${await podLogs()}`,
        Records: async () => JSON.stringify(t.tally()),
        Operator: async () => lastLines(t.operatorLog(), 30),
      };
      const texts = Object.entries(sections).map(
        async ([title, read]) => `--- ${title}\n${await read().catch(String)}`,
      );
      return (await Promise.all(texts)).join('\n');
    },

    async close() {
      for (const cleanup of cleanups) await cleanup();
      await Promise.all([...operators.map((operator) => operator.kill()), producer.stop(), runner.evacuate(namespace)]);
      sink.stop();
      await admin.disconnect();
      // Fails only when the test has stopped a cluster of its own.
      await api.delete('Namespace', namespace).catch(() => {});
    },
  };
  return t;
}
