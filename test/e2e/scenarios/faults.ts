import { expect } from 'chai';
import type { Fixture } from '../../cluster/fixture.js';
import { waitFor } from '../../cluster/wait.js';

export interface Fault {
  name: string;
  stage: string;
  reason: string;
  sentence: RegExp;
  /** Records a second that one thread, and one pod, can do. */
  speeds?: [number, number];
  topic?: object;
  logstash?: object;
  elasticsearch?: object;
  cause(t: Fixture, topic: string): unknown;
}

export const FAULTS: Fault[] = [
  {
    name: 'the producer stops',
    stage: 'Source',
    reason: 'TopicSilent',
    sentence: /No record has reached \S+ for \d+s.*check the producer/,
    topic: { maxSilence: '30s' },
    cause: (t) => t.producer.pause(),
  },
  {
    name: 'every partition gets twice what a thread can read',
    stage: 'Partitions',
    reason: 'ThreadsSaturated',
    sentence: /has 3 partitions.*more pods would not help; partitions\.max is 3, so raise it/,
    speeds: [50, 1000],
    cause: (t, topic) => t.producer.rate(topic, 300),
  },
  {
    name: 'one partition gets twice what a thread can read',
    stage: 'Skew',
    reason: 'HotPartition',
    sentence: /\/1 takes \d+% of its topic's records.*a key with more values/,
    speeds: [100, 1000],
    cause: (t, topic) => t.producer.rate(topic, 200, { partition: 1 }),
  },
  {
    name: 'a record hangs its thread',
    stage: 'StuckPartition',
    reason: 'CommitNotMoving',
    sentence: /The commit of \S+\/2 has not moved for \d+s \(offset \d+\).*log of pod logs-main-/,
    async cause(t, topic) {
      const producer = t.kafka.client().producer({ createPartitioner: () => () => 2 });
      await producer.connect();
      await producer.send({ topic, messages: [{ value: '{"message":"standin:hang"}' }] });
      await producer.disconnect();
    },
  },
  {
    name: 'the pod keeps exiting',
    stage: 'Members',
    reason: 'MembersMissing',
    sentence: /main has had 0 of its 3 members for .*pods of Deployment logs-main-/,
    async cause(t) {
      const [pod] = await t.list('Pod');
      const stop = async () => t.signal(pod.metadata.name, 'SIGTERM');
      // There is nothing to signal between two starts.
      const timer = setInterval(() => stop().catch(() => {}), 200);
      t.defer(() => clearInterval(timer));
    },
  },
  {
    name: 'the pod gets twice what it can process',
    stage: 'Logstash',
    reason: 'WorkersBusy',
    sentence:
      /workers \d+% busy on .* more pods would help, but logstash\.replicas\.max allows no more than 1: raise it/,
    speeds: [1000, 150],
    logstash: { replicas: { max: 1 }, settings: { 'pipeline.batch.size': 5 } },
    cause: (t, topic) => t.producer.rate(topic, 300),
  },
  {
    name: 'each bulk request takes half a second',
    stage: 'Elasticsearch',
    reason: 'SinkSlow',
    sentence: /workers spend \d+% of their time waiting for Elasticsearch.*no pod is added/,
    logstash: { settings: { 'pipeline.batch.size': 10 } },
    cause(t, topic) {
      t.sink.faults.delayMs = 500;
      t.producer.rate(topic, 240);
    },
  },
  {
    name: 'every document is answered with 429',
    stage: 'Elasticsearch',
    reason: 'SinkFailing',
    sentence: /Writes to Elasticsearch fail or hang in 1 of 1 pod of main.*HTTP 429.*the records wait in Kafka/,
    cause: (t) => (t.sink.faults.itemStatus = 429),
  },
];

/** One pod of three threads that keeps up with a light flow. Returns its topic. */
export async function startHealthy(t: Fixture, fault: Partial<Fault> = {}, capacity = {}) {
  const [thread, pod] = fault.speeds ?? [1000, 1000];
  const topic = await t.createTopic('a', 3);
  t.standInRates(thread, pod);
  t.producer.rate(topic, 30);
  await t.applyPipeline({
    topics: [{ name: topic, ordering: 'None', partitions: { max: 3 }, ...fault.topic }],
    capacity: { threadRate: `${thread}/s`, podRate: `${pod}/s`, ...capacity },
    logstash: { startFrom: 'Earliest', ...fault.logstash },
    elasticsearch: fault.elasticsearch,
  });
  await t.startOperator();
  await t.waitForCondition('Settled', { status: 'True' }, 'logs', 180_000);
  const keepsUp = async () => expect((await t.status()).bottleneck).to.include({ stage: 'None', reason: 'KeepingUp' });
  await waitFor('the pipeline to keep up', keepsUp, 180_000);
  return topic;
}

export const named = (t: Fixture, { stage, reason }: Fault) =>
  waitFor(
    `the stage ${stage}`,
    async () => {
      const { bottleneck } = await t.status();
      expect(bottleneck).to.include({ stage, reason });
      return bottleneck;
    },
    180_000,
  );
