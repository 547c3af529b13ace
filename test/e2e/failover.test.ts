import { expect } from 'chai';
import { PLACES } from '../../src/controller/runtime/queue.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { metricOf, request, waitForPasses } from './operator-metrics.js';
import { startSilentProxy } from './silent-proxy.js';

const leads = async (operator) => (await metricOf(operator, 'syncpipeline_leader')) === 1;
const isReady = async (operator) => (await request(operator, '/readyz')).ok;
const specOf = (t, name = 'logs') => ({
  topics: [{ name: t.prefix + name, ordering: 'None' }],
  logstash: { groupId: t.prefix + name },
});

async function startReplica(t, args = [], more = {}) {
  const operator = await t.startOperator({ args: ['--leader-elect', ...args], ...more });
  await waitFor('the replica to be ready', () => isReady(operator));
  return operator;
}

/** A leader with a Ready pipeline, and a standby that has an account of its own, to tell their writes apart. */
async function startPair(t) {
  const leader = await startReplica(t);
  await t.applyPipeline(specOf(t));
  await t.waitForCondition('Ready');
  const standby = await startReplica(t, [], { kubeconfig: t.kubernetes.adminKubeconfig(t.namespace) });
  expect([await leads(leader), await leads(standby)]).to.eql([true, false]);
  expect(await metricOf(standby, 'syncpipeline_passes_total')).to.equal(0);
  return { leader, standby };
}

async function expectEditActedOn(t, name = 'logs') {
  await t.editPipeline({ topics: [{ name: t.prefix + name, ordering: 'None', partitions: { min: 12 } }] }, name);
  await waitFor('the new partitions', async () => (await t.partitionsOf(t.prefix + name)) === 12);
  await t.waitForCondition('Ready', { status: 'True' }, name);
}

scenarios('several operators', { fixture: { pretend: true } }, (scenario) => {
  for (const [signal, seconds, exitCode] of [
    ['SIGKILL', 20, 137],
    ['SIGTERM', 3, 0],
  ]) {
    scenario(`the standby takes over within ${seconds} s of a ${signal}`, async (t) => {
      const { leader, standby } = await startPair(t);
      const sent = Date.now();
      leader.signal(signal);
      await waitFor('the takeover', () => leads(standby));
      const [{ spec }] = await t.list('Lease');
      expect(Date.parse(spec.acquireTime) - sent).to.be.within(0, seconds * 1000);
      expect(await leader.exited).to.equal(exitCode);
      await expectEditActedOn(t);
    });
  }

  scenario('a leader that was paused writes nothing when it wakes, and exits', async (t) => {
    const { leader, standby } = await startPair(t);
    leader.signal('SIGSTOP');
    await waitFor('the takeover', () => leads(standby));
    // With the new leader paused in turn, work waits that only the old one could do.
    standby.signal('SIGSTOP');
    await t.editPipeline({ topics: [{ name: `${t.prefix}new`, ordering: 'None' }] });
    const before = await t.operatorWrites();
    leader.signal('SIGCONT');

    expect(await leader.exited).to.equal(1);
    expect(t.operatorLog()).to.include('lost the lease');
    const accepted = (await t.operatorWrites()).slice(before.length).filter(({ code }) => code !== 409);
    expect(accepted).to.eql([]);
    expect(await t.admin.listTopics()).to.not.include(`${t.prefix}new`);
    standby.signal('SIGCONT');
    await t.waitForCondition('Ready');
  });

  scenario('a leader that cannot renew writes nothing more to Kafka or Kubernetes, until it can', async (t) => {
    const operator = await startReplica(t);
    await t.applyPipeline(specOf(t));
    await t.waitForCondition('Ready');
    const role = (await t.list('Role')).find(({ rules }) =>
      rules.some(({ resources }) => resources.includes('leases')),
    );
    const rules = role.rules.filter(({ resources }) => !resources.includes('leases'));
    await t.patch('Role', role.metadata.name, { rules });
    await waitFor('the leader to stand down', async () => !(await leads(operator)));
    expect(await (await request(operator, '/readyz')).text()).to.equal('cannot renew the lease\n');
    expect((await request(operator, '/healthz')).status).to.equal(200);

    await t.editPipeline({ topics: [{ name: `${t.prefix}logs`, ordering: 'None', partitions: { min: 12 } }] });
    await waitForPasses(operator, 3);
    expect([await t.partitionsOf(`${t.prefix}logs`), (await t.status()).observedGeneration]).to.eql([6, 1]);
    await t.patch('Role', role.metadata.name, { rules: role.rules });
    await expectEditActedOn(t);
  });

  scenario('shards lead side by side, each for its own pipelines, and hand one over by its label', async (t) => {
    const label = (name, shard) => t.patch('SyncPipeline', name, { metadata: { labels: { shard } } });
    const holds = async (operator, name) =>
      (await (await request(operator, '/metrics')).text()).includes(`pipeline="${name}"`);
    for (const name of ['a', 'b', 'nobody']) {
      await t.applyPipeline(specOf(t, name), name);
      await label(name, name);
    }
    const elsewhere = await t.kubernetes.createNamespace(`${t.namespace}-other`);
    t.defer(() => t.delete('Namespace', `${t.namespace}-other`));
    await elsewhere.apply({ ...t.manifest(specOf(t, 'far')), metadata: { name: 'far', labels: { shard: 'a' } } });

    const kubeconfig = t.kubernetes.adminKubeconfig(t.namespace);
    const [a, b] = await Promise.all(
      ['a', 'b'].map((name) => startReplica(t, [`--selector=shard=${name}`], { kubeconfig })),
    );
    for (const name of ['a', 'b']) await t.waitForCondition('Ready', { status: 'True' }, name);
    expect(await t.list('Lease')).to.have.length(2);
    expect([await holds(a, 'a'), await holds(a, 'b'), await holds(b, 'a')]).to.eql([true, false, false]);
    expect((await t.status('nobody'))?.conditions).to.equal(undefined);
    expect((await elsewhere.get('SyncPipeline', 'far')).status?.conditions).to.equal(undefined);

    const deployments = async () =>
      (await t.list('Deployment')).map(({ metadata }) => [metadata.uid, metadata.generation]);
    const before = await deployments();
    await label('a', 'b');
    await waitFor('the handover', async () => (await holds(b, 'a')) && !(await holds(a, 'a')));
    await waitForPasses(b, 4);
    expect(await deployments()).to.eql(before);
    await a.kill();
    await expectEditActedOn(t, 'a');
  });

  scenario('a Kafka that never answers holds up no edit of another pipeline', async (t) => {
    const silent = await startSilentProxy(t.kafka.port);
    t.defer(silent.stop);
    silent.silence();
    await t.applyPipeline(specOf(t));
    const operator = await t.startOperator();
    await t.waitForCondition('Ready');

    // More than the queue has places, in either lane.
    const names = Array.from({ length: PLACES + 10 }, (_, i) => `dead-${i}`);
    const kafka = { bootstrapServers: [silent.address] };
    await Promise.all(names.map((name) => t.applyPipeline({ ...specOf(t, name), kafka }, name)));
    const running = () => metricOf(operator, 'syncpipeline_queue_pipelines{state="running"}');
    await waitFor('their passes to hang', async () => (await running()) >= names.length);
    await t.editPipeline({ logstash: { settings: { 'pipeline.batch.size': 300 } } });
    await waitFor('the edit', async () => (await t.list('Deployment'))[0].metadata.generation > 1);
    const gaveUp = (await t.list('SyncPipeline')).filter(({ status }) => status?.conditions);
    expect(
      gaveUp.map(({ metadata }) => metadata.name),
      'pipelines whose pass has ended',
    ).to.eql(['logs']);
  });

  scenario('bad flags are refused at once, with the cause', async (t) => {
    for (const [flag, message] of [
      ['--selector=a b', '--selector: '],
      ['--listen=8080', 'such as 0.0.0.0:8080'],
      ['--namespace=a,b', 'one namespace'],
      ['--context=none', 'no context named "none"'],
    ]) {
      const { code, stderr } = await t.command(['run', '--listen=127.0.0.1:0', `--namespace=${t.namespace}`, flag]);
      expect(code, flag).to.equal(2);
      expect(stderr).to.include(message);
    }
  });
});
