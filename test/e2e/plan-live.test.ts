import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { builtCommand } from '../cluster/operator.js';
import { attempt, freePort, tempFolder } from '../cluster/process.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';

const LIVE = ['--live', '--sample', '3s'];

function fileOf(manifest) {
  const file = join(tempFolder('plan'), 'pipeline.yaml');
  writeFileSync(file, JSON.stringify(manifest));
  return file;
}

scenarios('plan --live and audit', { concurrency: 3 }, (scenario) => {
  scenario('describes a hand-made setup with Kafka alone, and its snapshot plans the same', async (t) => {
    const [hot, cold] = [await t.createTopic('hot', 1), await t.createTopic('cold', 1)];
    await t.producer.send(hot, 12_000, { from: Date.now() - 3_700_000 });
    await t.markRead();
    await t.startHandMade({ replicas: 2, threads: 3 });
    t.producer.rate(hot, 40);
    t.producer.rate(cold, 1);
    await waitFor('six members', async () => {
      const [{ state, members }] = (await t.admin.describeGroups([t.groupId])).groups;
      return state === 'Stable' && members.length === 6;
    });

    const file = fileOf(
      t.manifest({
        kafka: { bootstrapServers: [`127.0.0.1:${await freePort()}`] },
        capacity: { threadRate: '4/s', podRate: '100/s' },
        elasticsearch: { username: 'logstash', passwordSecretRef: { name: 'not-yet-made' } },
      }),
    );
    const saved = `${file}.snapshot`;
    const env = { HOME: tempFolder('home') };
    const plan = async (...args) =>
      attempt(process.execPath, [await builtCommand(), 'plan', '-f', file, ...args], { env });
    const live = await plan(...LIVE, '--bootstrap-server', t.kafka.address, '--save', saved, '-o', 'json');
    expect(live.code, live.stderr).to.equal(0);
    const [planned] = JSON.parse(live.stdout).pipelines;
    expect(planned.topics).to.deep.equal([
      { name: cold, group: 'main', partitions: 1 },
      { name: hot, group: hot, partitions: 6 },
    ]);
    expect(planned.findings.map(({ code }) => code)).to.include.members(['IdleThreads', 'KubernetesNotRead']);
    expect(await t.partitionsOf(hot)).to.equal(1);

    const [replayed] = JSON.parse((await plan('--snapshot', saved, '-o', 'json')).stdout).pipelines;
    const findings = planned.findings.filter(({ code }) => code !== 'KubernetesNotRead');
    expect(replayed, readFileSync(saved, 'utf8')).to.deep.equal({ ...planned, findings });
    expect((await plan('--snapshot', saved)).stdout).to.include('6 threads, 1 busy, 1 of 2 pods idle');

    const unreachable = await plan(...LIVE);
    expect(unreachable).to.include({ code: 1, stdout: '' });
    expect(unreachable.stderr).to.match(/^error: .*127\.0\.0\.1/);
  });

  scenario('plans no change for a settled pipeline, and the step that an edit would take', async (t) => {
    const topic = await t.createTopic('a', 2);
    await t.applyPipeline();
    await t.startOperator();
    await t.waitForCondition('Settled');

    const saved = join(tempFolder('plan'), 'snapshot.yaml');
    const settled = await t.command(['plan', '-f', fileOf(t.manifest()), ...LIVE, '--save', saved]);
    expect(settled.stdout, settled.stderr).to.include('Plan: no changes; 1 group, 1 pod (now 1).');

    const edited = fileOf(t.manifest({ topics: [{ name: topic, ordering: 'None', partitions: { min: 4 } }] }));
    const live = await t.command(['plan', '-f', edited, ...LIVE, '-o', 'json']);
    const { steps } = JSON.parse(live.stdout).pipelines[0];
    expect(steps.map(({ reason }) => reason)).to.deep.equal(['PartitionsAdded', 'GroupResized']);
    expect((await t.command(['plan', '-f', edited, '--snapshot', saved, '-o', 'json'])).stdout).to.equal(live.stdout);
  });

  scenario('audits every pipeline, although one is invalid and one unreachable', async (t) => {
    const topic = await t.createTopic('a', 1, { 'retention.ms': '600000' });
    await t.applyPipeline({ mode: 'Observe', maxMessageSize: '10Mi' }, 'good');
    await t.applyPipeline({ topics: [{ pattern: '(', ordering: 'None' }], logstash: { groupId: 'b' } }, 'invalid');
    await t.applyPipeline(
      { kafka: { bootstrapServers: [`127.0.0.1:${await freePort()}`] }, logstash: { groupId: 'c' } },
      'lost',
    );

    const audit = (format) => t.command(['audit', '-n', t.namespace, '--sample', '1s', '-o', format]);
    const [json, markdown] = await Promise.all([audit('json'), audit('markdown')]);
    expect(json.code, json.stderr).to.equal(1);
    const codes = JSON.parse(json.stdout).pipelines.map(({ name, findings }) => [
      name,
      findings.map(({ code }) => code),
    ]);
    expect(Object.fromEntries(codes)).to.deep.equal({
      good: ['TopicLimitTooLow', 'RetentionShort', 'SingleReplica', 'StepsPending'],
      invalid: ['InvalidSpec'],
      lost: ['NotAudited'],
    });
    expect(markdown.stdout).to.include('3 pipelines: 2 errors, 4 warnings.');
    expect(markdown.stdout).to.include(`| warning | TopicLimitTooLow | ${topic}: max.message.bytes is 1048588, below`);
  });
});
