import { expect } from 'chai';
import { startTap } from '../cluster/kafka-tap.js';
import { freePort } from '../cluster/process.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { eventOf, layoutOf, morePasses, settlesAs, startSabotaged, writesOf } from './scenarios/witness.js';

const named = (t, rule = {}) => ({ topics: [{ name: `${t.prefix}a`, ordering: 'None', ...rule }] });
const STARTED = { main: 'a: 1 × 6' };

async function overridesOf(t, name) {
  const { resources } = await t.admin.describeConfigs({ resources: [{ type: 2, name }] });
  const own = resources[0].configEntries.filter(({ configSource }) => configSource === 1);
  return Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue]));
}

// No record flows in these, so their pods are marked ready and not run.
scenarios('a pipeline', { concurrency: 4, fixture: { pretend: true } }, (scenario) => {
  scenario('patches topic settings, keeps other overrides and holds back what erases', async (t) => {
    const topic = await t.createTopic('a', 2, { 'segment.ms': '3600000' });
    await t.producer.send(topic, 10);
    await t.startOperator();
    const config = { 'retention.ms': '3600000', 'compression.type': 'lz4' };
    await t.applyPipeline({ ...named(t, { config }), maxMessageSize: '5Mi', logstash: { startFrom: 'Earliest' } });
    await t.waitForCondition('Stalled', { reason: 'DataRemovalHeld' });
    const kept = { 'segment.ms': '3600000', 'compression.type': 'lz4', 'max.message.bytes': '5242880' };
    expect(await overridesOf(t, topic)).to.deep.equal(kept);
    await t.editPipeline(named(t, { config, allowDataRemoval: true }));
    await t.waitForCondition('Ready');
    expect(await overridesOf(t, topic)).to.deep.equal({ ...kept, ...config });
    expect((await t.status()).producerMaxMessageBytes).to.equal(5242880);
    expect(await t.kubectl('get', 'sp')).to.match(
      /READY +GROUPS +PODS +IN +OUT +LAG +LOST +BOTTLENECK +AGE\nlogs +True +1 +1\/1/,
    );
    expect(await t.kubectl('describe', 'sp', 'logs')).to.include('retention.ms 604800000 → 3600000');
  });

  scenario('holds only the topics that Kafka refuses, and resizes meanwhile', async (t) => {
    const [typo, fine] = [await t.createTopic('typo', 2), await t.createTopic('fine', 2)];
    const topics = (key, replicationFactor) => [
      { name: typo, ordering: 'None', config: { [key]: '-1' } },
      { name: fine, ordering: 'None', config: { 'retention.ms': '-1' }, partitions: { min: 4 } },
      { name: `${t.prefix}wide`, ordering: 'None', partitions: { min: 8 }, replicationFactor },
      { name: `${t.prefix}new`, ordering: 'None', partitions: { min: 2 } },
    ];
    await t.startOperator();
    await t.applyPipeline({ topics: topics('retenton.ms', 3) });
    const layoutIs = (main) => waitFor(main, async () => expect(await layoutOf(t)).to.eql({ main }));
    await layoutIs('fine,new,typo: 1 × 4');
    await t.waitForCondition('Stalled', { reason: 'KafkaRefused' });
    expect(JSON.stringify((await t.status()).findings))
      .to.include('retenton.ms')
      .and.include('too few brokers');
    expect(await overridesOf(t, fine)).to.eql({ 'retention.ms': '-1' });
    expect((await eventOf(t, 'TopicConfigured')).message)
      .to.include(fine)
      .and.not.include(typo);
    await t.patch('SyncPipeline', 'logs', { metadata: { annotations: { 'syncpipeline.dev/replicas': 'main=2' } } });
    await layoutIs('fine,new,typo: 2 × 2');
    await t.applyPipeline({ topics: topics('retention.ms', 1) });
    await settlesAs(t, { main: 'fine,new,typo,wide: 2 × 2' });
  });

  scenario('waits for startFrom, and takes Latest as its own creation', async (t) => {
    const topic = await t.createTopic('a', 1);
    await t.producer.send(topic, 30, { from: Date.now() - 90_000, to: Date.now() - 60_000 });
    await t.markRead(`${t.prefix}the-real-one`);
    await t.startOperator();
    await t.applyPipeline();
    const { message } = await t.waitForCondition('Stalled', { reason: 'StartFromNeeded' });
    expect(message).to.include('30 records').and.include(`${t.prefix}the-real-one`);
    expect(await t.list('Deployment')).to.deep.equal([]);
    await t.producer.send(topic, 5);
    await t.editPipeline({ logstash: { startFrom: 'Latest' } });
    await t.waitForCondition('Ready');
    const [{ partitions }] = await t.admin.fetchOffsets({ groupId: t.groupId, topics: [topic] });
    expect(partitions[0].offset).to.equal('30');
  });

  scenario('takes Latest from the offsets that it first saw, over a restart and whatever the timestamps', async (t) => {
    const topic = await t.createTopic('a', 1);
    const stamped = (minutes) => ({ from: Date.now() + minutes * 60_000, to: Date.now() + minutes * 60_000 });
    await t.producer.send(topic, 1, stamped(50));
    await t.producer.send(topic, 29);
    const operator = await t.startOperator();
    await t.applyPipeline({ mode: 'Observe', logstash: { startFrom: 'Latest' } });
    await t.waitForCondition('Ready', { reason: 'Observing' });
    await operator.kill();
    await t.producer.send(topic, 500, stamped(-10));
    const later = await t.createTopic('b', 1);
    await t.producer.send(later, 5);
    await t.editPipeline({ mode: 'Apply' });
    await t.startOperator();
    await t.waitForCondition('Ready', { reason: 'InForce' });
    const commits = await t.admin.fetchOffsets({ groupId: t.groupId, topics: [topic, later] });
    expect(Object.fromEntries(commits.map((of) => [of.topic, of.partitions[0].offset]))).to.eql({
      [topic]: '30',
      [later]: '0',
    });
    expect(await t.status()).not.to.have.property('firstSeenOffsets');
  });

  scenario('writes only status and Events in Observe and while suspended', async (t) => {
    const operator = await startSabotaged(t);
    await t.applyPipeline({ ...named(t), mode: 'Observe' });
    await t.waitForCondition('Ready', { reason: 'Observing' });
    expect((await t.status()).pending[0].step).to.include('new, with 6 partitions');
    await t.patch('SyncPipeline', 'logs', {
      metadata: { annotations: { 'syncpipeline.dev/suspend': 'true' } },
      spec: { mode: 'Apply' },
    });
    await t.waitForCondition('Ready', { reason: 'Suspended' });
    await morePasses(operator, 2);
    expect(writesOf(t)).to.deep.equal([]);
    expect(await t.admin.listTopics()).not.to.include(`${t.prefix}a`);
    await t.patch('SyncPipeline', 'logs', { metadata: { annotations: null } });
    await settlesAs(t, STARTED);
  });

  scenario('shows each outside fault, changes nothing for it, and heals', async (t) => {
    const port = await freePort();
    const operator = await startSabotaged(t);
    await t.applyPipeline(named(t));
    await settlesAs(t, STARTED);
    const fault = async (reason, text, cause, cure) => {
      const before = writesOf(t).length;
      await cause();
      expect((await t.waitForCondition('Ready', { status: 'False', reason })).message).to.include(text);
      // Only an edit brings an invalid spec another pass.
      if (reason !== 'InvalidSpec') await morePasses(operator, 1);
      // The id of a deleted topic goes off the record, and a configuration is written before its Deployment.
      const allowed = ['TopicDeleted', 'KubernetesDenied'].includes(reason) ? ['', 'apply ConfigMap'] : [''];
      expect(writesOf(t).slice(before).join(), `writes during ${reason}`).to.be.oneOf(allowed);
      await cure();
      await t.waitForCondition('Settled');
    };
    const servers = (address) => () => t.editPipeline({ kafka: { bootstrapServers: [address] } });
    await fault('KafkaUnreachable', `${port}`, servers(`127.0.0.1:${port}`), async () => {
      const revived = await startTap(port, Number(t.kafka.address.split(':')[1]));
      t.defer(revived.stop);
    });
    await fault(
      'SecretMissing',
      'writer',
      () => t.editPipeline({ elasticsearch: { username: 'u', passwordSecretRef: { name: 'writer' } } }),
      () => t.secret('writer', { password: 'p' }),
    );
    await fault(
      'TopicDeleted',
      `${t.prefix}a`,
      () => t.admin.deleteTopics({ topics: [`${t.prefix}a`] }),
      () => t.createTopic('a', 6),
    );
    await fault(
      'KubernetesRefused',
      'tolerashuns',
      () => t.editPipeline({ logstash: { podTemplate: { spec: { tolerashuns: [] } } } }),
      () => t.editPipeline({ logstash: { podTemplate: null } }),
    );
    await fault(
      'InvalidSpec',
      'spec.logstash.filter',
      () => t.editPipeline({ logstash: { filter: '} output { stdout {}' } }),
      () => t.editPipeline({ logstash: { filter: null } }),
    );
    const [role] = (await t.list('Role')).filter(({ rules }) => JSON.stringify(rules).includes('deployments'));
    const setRules = (rules) => t.patch('Role', role.metadata.name, { rules });
    const readOnly = (rule) =>
      rule.resources.includes('deployments') ? { ...rule, verbs: ['get', 'list', 'watch'] } : rule;
    await fault(
      'KubernetesDenied',
      'deployments',
      async () => {
        await setRules(role.rules.map(readOnly));
        const { user } = await t.account();
        await waitFor('the denial', () =>
          t.kubectl('auth', 'can-i', 'patch', 'deployments', '--as', user).then(
            () => false,
            () => true,
          ),
        );
        await t.editPipeline({ logstash: { replicas: { min: 2 } } });
      },
      () => setRules(role.rules),
    );
    expect(await layoutOf(t)).to.deep.equal({ main: 'a: 2 × 3' });
  });

  scenario('restores what was deleted or edited by hand, and leaves Kafka alone when deleted itself', async (t) => {
    await t.startOperator();
    await t.applyPipeline(named(t));
    await settlesAs(t, STARTED);
    const [{ metadata, spec }] = await t.list('Deployment');
    const image = async () => (await t.get('Deployment', metadata.name)).spec.template.spec.containers[0].image;
    await t.kubectl('set', 'image', `deployment/${metadata.name}`, 'logstash=logstash:1');
    await waitFor('our image', async () => (await image()) === spec.template.spec.containers[0].image);
    await t.kubectl('delete', 'deployments,configmaps,poddisruptionbudgets', '-l', 'syncpipeline.dev/pipeline=logs');
    await t.patch('SyncPipeline', 'logs/status', { status: null });
    await settlesAs(t, STARTED);
    expect(await t.list('PodDisruptionBudget')).to.have.length(1);
    await t.delete('SyncPipeline', 'logs');
    await waitFor('its children to go', async () => (await t.list('Deployment')).length === 0);
    const [{ partitions }] = await t.admin.fetchOffsets({ groupId: t.groupId, topics: [`${t.prefix}a`] });
    expect(partitions.map(({ offset }) => offset)).to.deep.equal(Array(6).fill('0'));
  });

  scenario('takes up new matches, of any legal name', async (t) => {
    await t.createTopic('a', 1);
    await t.startOperator();
    await t.applyPipeline();
    await settlesAs(t, { main: 'a: 1 × 1' });
    const long = 'Orders.EU_v2'.padEnd(249 - t.prefix.length, 'x');
    await t.createTopic(long, 1);
    await settlesAs(t, { main: `${long},a: 1 × 1` });
    await t.editPipeline({
      topics: [{ name: t.prefix + long, ordering: 'None', group: t.prefix + long }, ...t.manifest().spec.topics],
    });
    await settlesAs(t, { main: 'a: 1 × 1', [long]: `${long}: 1 × 1` });
    await eventOf(t, 'MoveStarted');
  });
});
