import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import type { Fixture } from '../cluster/fixture.js';
import { builtCommand } from '../cluster/operator.js';
import { attempt, repository, tempFolder } from '../cluster/process.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { flowing } from './scenarios/moves.js';
import { layoutOf } from './scenarios/witness.js';

const PAGE = readFileSync(join(repository, 'docs/migration.md'), 'utf8');
const NAME = 'shop-logs';
const PATIENCE = 240_000;

/** A user at a shell, who types the page's blocks of commands one after another. */
async function readerOf(t: Fixture, oldPods: number) {
  const cwd = tempFolder('migration');
  symlinkSync(await builtCommand(), join(cwd, 'syncpipeline'));
  const PATH = `${cwd}:${t.kubernetes.env.PATH}`;
  const env = { ...t.kubernetes.env, PATH, KUBECONFIG: t.kubernetes.adminKubeconfig(t.namespace) };
  const blocks = [...PAGE.matchAll(/```sh\n([^`]*)```/g)].map(([, block]) => block);
  return {
    blocks,
    /** Runs the next block, which must hold `command`, and returns all that it printed. */
    async type(command: string) {
      const block = blocks.shift().replace('--replicas=8', `--replicas=${oldPods}`);
      expect(block).to.contain(command);
      const { code, stdout, stderr } = await attempt('bash', ['-e', '-c', block], { cwd, env, timeout: PATIENCE });
      expect(code, `${block}${stdout}${stderr}`).to.equal(0);
      return stdout + stderr;
    },
  };
}

async function startOldPods(t: Fixture, replicas: number, threads: number) {
  await t.startHandMade({ name: 'logstash', replicas, threads });
  await waitFor(
    'every old thread to join the group',
    async () => {
      const [{ state, members }] = (await t.admin.describeGroups([t.groupId])).groups;
      return expect([state, members.length]).to.eql(['Stable', replicas * threads]);
    },
    PATIENCE,
  );
}

/** The lines of the page's sample output, up to where they are cut short. */
const shown = (block: number) =>
  [...PAGE.matchAll(/```text\n([^`]*)\n```/g)][block][1].replaceAll(' ...', '').split('\n');

scenarios('the migration page', { concurrency: 1, timeoutMs: 900_000 }, (scenario) => {
  scenario('imports secrets, tabs, Chinese and Canal into what plan and the API server accept', async (t) => {
    const filter = '# 注释\n\tif [on] == "yes" {\n\t\truby { code => "\n---\n\t1_000 " }\n\t}';
    const folder = tempFolder('import');
    const files = {
      'logstash.conf': `\ufeffinput { kafka { bootstrap_servers => "kafka:9092" topics => ["on"] group_id => "0o7"
        security_protocol => SASL_SSL sasl_mechanism => PLAIN sasl_jaas_config => "x username='no' password='p';" } }
        filter {\n\t${filter}\n}
        output { if [a] { elasticsearch { password => "p" } } }`,
      'instance.properties': 'canal.instance.master.address=db:3306\ncanal.instance.dbUsername=y\ncanal.mq.topic=on',
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text.replaceAll('\n', '\r\n'));

    const { code, stdout, stderr } = await t.command(['import', folder, '--name', NAME]);
    expect(code, stderr).to.equal(0);
    const manifest = join(folder, 'pipeline.yaml');
    writeFileSync(manifest, stdout);
    await t.kubectl('apply', '-f', manifest);
    expect((await t.get('SyncPipeline', NAME)).spec).to.nested.include({
      'logstash.filter': `${filter}\n`,
      'logstash.groupId': '0o7',
      'kafka.sasl.username': 'no',
      'canal.tables[0].topic': 'on',
    });
    const plan = await t.command(['plan', '-f', manifest, '-o', 'json']);
    expect(plan.code, plan.stdout + plan.stderr).to.equal(0);
    expect(JSON.parse(plan.stdout).pipelines[0].groups[0]).to.deep.include({ groupId: '0o7', topics: ['on'] });
  });

  scenario('shows the idle threads and pods of the full-size setup, with no operator', async (t) => {
    const names = Array.from({ length: 24 }, (_, i) => `xx-${i}`);
    for (const topic of await Promise.all(names.map((name) => t.createTopic(name, 3)))) await t.producer.send(topic, 3);
    await t.markRead();
    await startOldPods(t, 8, 24);
    const user = await readerOf(t, 8);

    const findings = await user.type('syncpipeline import');
    for (const line of shown(0)) expect(findings).to.contain(line.replace(/^\S+/, ''));
    expect(await user.type('--live')).to.contain(shown(1)[0].replace('logstash', t.groupId));
    const kafkaOnly = await t.command(['plan', '-f', '-', '--live', '--kafka-only', '--sample', '1s'], {
      input: JSON.stringify(t.manifest()),
    });
    expect(kafkaOnly.stdout).to.contain('192 threads, 3 busy, 5 of 8 pods idle');
  });

  scenario('leads to the operator and back, and no record is missing', async (t) => {
    const rates = { hot: 40, cold: 4, cool: 4 };
    for (const name of Object.keys(rates)) await t.producer.send(await t.createTopic(name, 2), 1000);
    await t.markRead();
    for (const [name, rate] of Object.entries(rates)) t.producer.rate(t.prefix + name, rate);
    await Promise.all([startOldPods(t, 1, 4), t.startOperator()]);
    const user = await readerOf(t, 1);

    await user.type('syncpipeline import');
    expect(await user.type('--live')).to.contain('4 threads, 2 busy');
    expect(await user.type('kubectl apply')).to.contain('Observ');
    // Makes these few records call for a split and for more partitions, so that the way back has both to deal with.
    const [rule] = (await t.get('SyncPipeline', NAME)).spec.topics;
    const topics = [{ ...rule, partitions: { min: 3 } }];
    await t.editPipeline({ topics, capacity: { threadRate: '25/s', podRate: '1k/s' } }, NAME);
    await waitFor('a plan to split', async () => expect((await t.status(NAME)).groups).to.have.length(2), PATIENCE);
    expect((await t.operatorWrites()).filter((write) => !/status|events/.test(JSON.stringify(write)))).to.eql([]);

    await user.type('"Apply"');
    expect(await layoutOf(t), 'our pods while the old ones read').to.eql({});
    expect(await t.partitionsOf(`${t.prefix}hot`), 'partitions while the old pods read').to.equal(2);

    await user.type('--replicas=0');
    expect(await layoutOf(t)).to.have.keys('main', 'hot');
    expect(await t.partitionsOf(`${t.prefix}hot`)).to.be.above(2);
    await flowing(t, 500);

    await user.type('"main"');
    expect(await layoutOf(t)).to.have.keys('main');
    await user.type('kubectl delete');
    expect(await t.list('Pod', 'app.kubernetes.io/managed-by=syncpipeline'), 'our pods').to.eql([]);
    await flowing(t);

    expect(user.blocks, 'commands of the page that were not run').to.eql([]);
    const { duplicates } = await t.expectAllDelivered(PATIENCE);
    // A rebalance may repeat a moment. Without the merge, all of `hot` since the takeover would be read again.
    expect(duplicates, 'duplicates').to.be.below(300);
  });
});
