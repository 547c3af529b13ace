import { expect } from 'chai';
import kafkajs from 'kafkajs';
import { startGate } from '../../cluster/elasticsearch/gate.js';
import { elasticsearch } from '../../cluster/elasticsearch/index.js';
import type { Fixture } from '../../cluster/fixture.js';
import { waitFor } from '../../cluster/wait.js';

/** Text is sent as it is, and anything else as JSON. */
export async function send(t: Fixture, topic: string, values: unknown[], timestamp?: string) {
  const producer = t.kafka.client().producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  const messages = values.map((value) => ({
    value: typeof value === 'string' ? value : JSON.stringify(value),
    timestamp,
  }));
  await producer.send({ topic, messages });
  await producer.disconnect();
}

export const holds = (es, index: string, count: number) =>
  waitFor(
    `${count} documents in ${index}`,
    async () => {
      const documents = await es.documents(index);
      expect(documents).to.have.length(count);
      return documents;
    },
    180_000,
  );

export const committed = (t: Fixture, topic: string, offset: number) =>
  waitFor(
    `offset ${offset} to be committed`,
    async () =>
      (await t.admin.fetchOffsets({ groupId: t.groupId, topics: [topic] }))[0].partitions[0].offset === `${offset}`,
    180_000,
  );

/** A topic of one partition, an operator, and real Elasticsearch behind a gate. `apply` merges into the spec. */
export async function oneTopic(t: Fixture, { ordering = 'None', search = elasticsearch } = {}) {
  const es = await search();
  const gate = await startGate(es);
  t.defer(gate.stop);
  const topic = await t.createTopic('a', 1);
  const apply = ({ logstash = {}, elasticsearch = {}, ...spec } = {}) =>
    t.applyPipeline({
      topics: [{ name: topic, ordering, partitions: { max: 1 } }],
      logstash: { startFrom: 'Earliest', ...logstash },
      elasticsearch: elasticsearch && { hosts: [gate.url], ...elasticsearch },
      ...spec,
    });
  return {
    es,
    gate,
    topic,
    apply,
    operator: await t.startOperator(),
    rejected: `syncpipeline-rejected-${t.namespace}.logs_*`,
  };
}

/** Kills the one pod's process, once it runs. */
export const killPod = (t: Fixture) =>
  waitFor('a process to kill', async () => {
    const [{ metadata, status }] = await t.list('Pod');
    t.signal(metadata.name, 'SIGKILL');
    await waitFor(
      'its restart',
      async () =>
        (await t.get('Pod', metadata.name)).status.containerStatuses[0].restartCount >
        status.containerStatuses[0].restartCount,
    );
    return true;
  });
