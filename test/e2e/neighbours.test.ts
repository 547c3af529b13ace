import { expect } from 'chai';
import { startKafka } from '../cluster/kafka.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { findingOf, layoutOf, morePasses, settlesAs, startSabotaged, writesOf } from './scenarios/witness.js';

/** One topic, of which 2 partitions are too few. */
const hot = (t, rule = {}) => ({
  topics: [{ name: `${t.prefix}a`, ordering: 'None', rate: '18k/s', ...rule }],
  capacity: { threadRate: '10k/s', podRate: '100k/s' },
});

/** Strimzi's kind, without its controller: we only ever read it. */
const kafkaTopicCrd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'kafkatopics.kafka.strimzi.io' },
  spec: {
    group: 'kafka.strimzi.io',
    scope: 'Namespaced',
    names: { kind: 'KafkaTopic', plural: 'kafkatopics' },
    versions: [
      {
        name: 'v1beta2',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

scenarios('among neighbours', { concurrency: 4, fixture: { pretend: true } }, (scenario) => {
  scenario('leaves a topic to its Strimzi KafkaTopic, and does the rest', async (t) => {
    const topic = await t.createTopic('a', 2);
    await t.apply(kafkaTopicCrd);
    const resource = { apiVersion: 'kafka.strimzi.io/v1beta2', kind: 'KafkaTopic', metadata: { name: 'theirs' } };
    await waitFor('the CRD', () => t.apply({ ...resource, spec: { topicName: topic } }));
    await startSabotaged(t);
    await t.applyPipeline({ ...hot(t), maxMessageSize: '2Mi' });
    await settlesAs(t, { main: 'a: 1 × 2' });
    expect((await t.waitForCondition('Conflict')).message).to.include(`${t.namespace}/theirs`);
    expect((await findingOf(t, 'TopicConfigManagedElsewhere')).message).to.include('→ 2097152');
    expect(writesOf(t).join()).not.to.match(/addPartitions|setConfigs/);
    await t.patch('KafkaTopic', 'theirs', { metadata: { annotations: { 'strimzi.io/managed': 'false' } } });
    await settlesAs(t, { main: 'a: 1 × 6' });
  });

  scenario('only recommends under kafka.manage: Recommend, and follows once it is done', async (t) => {
    const topic = await t.createTopic('a', 2);
    await startSabotaged(t);
    const manage = { partitions: 'Recommend', config: 'Recommend' };
    await t.applyPipeline({ ...hot(t, { config: { 'retention.ms': '-1' } }), kafka: { manage } });
    await settlesAs(t, { main: 'a: 1 × 2' });
    expect((await findingOf(t, 'PartitionsRecommended')).message).to.include('6');
    await findingOf(t, 'TopicConfigRecommended');
    await t.admin.createPartitions({ topicPartitions: [{ topic, count: 6 }] });
    await settlesAs(t, { main: 'a: 1 × 6' });
    expect(writesOf(t).join()).not.to.match(/addPartitions|setConfigs/);
  });

  scenario('gives a group id to the older pipeline, and the stricter ordering wins', async (t) => {
    const topic = await t.createTopic('a', 2);
    await t.startOperator();
    await t.applyPipeline(hot(t, { ordering: 'Key' }), 'first');
    await t.waitForCondition('Ready', { status: 'True' }, 'first');
    await t.applyPipeline(hot(t), 'second');
    const { message } = await t.waitForCondition('Stalled', { reason: 'GroupIdTaken' }, 'second');
    expect(message).to.include(`${t.namespace}/first`);
    expect(await t.list('Deployment')).to.have.length(1);

    const allowed = hot(t, { partitions: { allowOtherReaders: true } });
    await t.applyPipeline({ ...allowed, logstash: { groupId: `${t.prefix}other` } }, 'third');
    await t.waitForCondition('Ready', { status: 'True' }, 'third');
    expect((await findingOf(t, 'PartitionsHeldByOrder', 'third')).message).to.include(`${t.namespace}/first`);
    expect(await t.partitionsOf(topic)).to.equal(2);
  });

  scenario('gives a group id back to its owner after a restore, and to another only on request', async (t) => {
    t.runner.configure(t.namespace, { pretend: false });
    t.producer.rate(await t.createTopic('a', 2), 50);
    await t.startOperator();
    const spec = { logstash: { startFrom: 'Earliest' } };
    const remove = async (name) => {
      await t.delete('SyncPipeline', name);
      await waitFor('its pods to go', async () => (await t.list('Pod')).length === 0);
    };
    await t.applyPipeline(spec, 'owner');
    await waitFor('a commit by its pod', async () => {
      const [{ partitions }] = await t.admin.fetchOffsets({ groupId: t.groupId, topics: [`${t.prefix}a`] });
      return partitions.every(({ offset }) => Number(offset) > 0);
    });
    await remove('owner');

    await t.applyPipeline(spec, 'another');
    const { message } = await t.waitForCondition('Stalled', { reason: 'GroupIdTaken' }, 'another');
    expect(message).to.include(`${t.namespace}/owner`);
    await t.applyPipeline(spec, 'owner');
    await t.waitForCondition('Ready', { status: 'True' }, 'owner');
    expect(await t.list('Deployment')).to.have.length(1);

    await remove('owner');
    await t.kubectl(...message.split(`kubectl -n ${t.namespace} `)[1].split(' '));
    await t.waitForCondition('Ready', { status: 'True' }, 'another');
    await t.expectAllDelivered();
  });

  scenario('adds no partition to a topic that another group reads, until allowed', async (t) => {
    await t.producer.send(await t.createTopic('a', 2), 2);
    await t.markRead(`${t.prefix}billing`);
    await t.startOperator();
    await t.applyPipeline({ ...hot(t), logstash: { startFrom: 'Earliest' } });
    await settlesAs(t, { main: 'a: 1 × 2' });
    expect((await findingOf(t, 'PartitionsHeldByReaders')).message).to.include('billing');
    await t.editPipeline(hot(t, { partitions: { allowOtherReaders: true } }));
    await settlesAs(t, { main: 'a: 1 × 6' });
  });

  scenario('stalls on another Kafka cluster, even with its status lost', async (t) => {
    const other = await startKafka();
    t.defer(() => other.stop());
    const operator = await startSabotaged(t);
    await t.applyPipeline(hot(t));
    await settlesAs(t, { main: 'a: 1 × 6' });
    const before = [writesOf(t), await layoutOf(t)];
    await t.editPipeline({ kafka: { bootstrapServers: [other.address] } });
    await t.waitForCondition('Stalled', { reason: 'ClusterChanged' });
    await t.patch('SyncPipeline', 'logs/status', { status: null });
    expect((await t.waitForCondition('Stalled', { reason: 'ClusterChanged' })).message).to.include(other.clusterId);
    await morePasses(operator, 2);
    expect([writesOf(t), await layoutOf(t)]).to.deep.equal(before);
  });
});
