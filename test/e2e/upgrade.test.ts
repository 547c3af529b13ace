import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { openShop, PATIENCE } from '../cluster/canal/shop.js';
import { commandAt } from '../cluster/operator.js';
import { repository } from '../cluster/process.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { layoutOf } from './scenarios/witness.js';

const RELEASE = 'a3861ca';
const KINDS = [
  'SyncPipeline',
  'Deployment',
  'ReplicaSet',
  'StatefulSet',
  'Pod',
  'ConfigMap',
  'PersistentVolumeClaim',
  'PodDisruptionBudget',
];

/** RECORD=1 rewrites the fixture that test/core/upgrade.test.ts reads. */
async function record(t) {
  const objects = [];
  for (const kind of KINDS)
    for (const object of await t.list(kind))
      if (object.metadata.name !== 'kube-root-ca.crt')
        objects.push({ kind, ...object, metadata: { ...object.metadata, managedFields: undefined } });
  writeFileSync(
    join(repository, `test/fixtures/${RELEASE}.yaml`),
    stringify(objects, { aliasDuplicateObjects: false, lineWidth: 0 }),
  );
}

scenarios(`an upgrade from ${RELEASE}`, { timeoutMs: 900_000 }, (scenario) => {
  const name = 'takes over a split group and a Canal under load, with nothing missing and no new group';
  if (spawnSync('git', ['cat-file', '-e', RELEASE], { cwd: repository }).status !== 0)
    return void it.skip(`${name} (this clone lacks that commit)`);

  scenario(name, async (t) => {
    const shop = await openShop(t);
    const logs = [await t.createTopic('hot', 2), await t.createTopic('quiet', 2)];
    const old = await t.startOperator({ command: await commandAt(RELEASE) });
    const specWith = (group) => ({
      topics: [
        { name: logs[0], ordering: 'None', group },
        { name: logs[1], ordering: 'None' },
        { name: shop.topic, ordering: 'Key', partitions: { min: 2 } },
      ],
      logstash: { startFrom: 'Earliest' },
      elasticsearch: { hosts: [shop.es.url], documentId: 'Record' },
    });
    await shop.apply(specWith('main'));
    await shop.settled();
    for (const topic of logs) t.producer.rate(topic, 30);
    await shop.keepWriting();
    await shop.apply(specWith('own'));
    await shop.settled();
    await waitFor(
      'the split group to write',
      async () => (await t.admin.describeGroups([`${t.groupId}.sp.own`])).groups[0].members.length,
      PATIENCE,
    );
    await shop.keepWriting();
    if (process.env.RECORD) await record(t);

    const groupIds = async () =>
      (await t.admin.listGroups()).groups
        .map(({ groupId }) => groupId)
        .filter((id) => id.startsWith(t.groupId))
        .sort();
    const canalPod = async () => (await t.get('Pod', `${await shop.canalName()}-0`)).metadata.uid;
    const state = async () => [await layoutOf(t), await groupIds(), await canalPod()];
    const before = await state();
    expect(before[1]).to.eql([t.groupId, `${t.groupId}.sp.own`]);
    await old.kill();
    await t.startOperator();
    const upgraded = async () => {
      const pods = await t.list('Pod', 'app.kubernetes.io/component=logstash');
      return expect(pods.map(({ metadata }) => metadata.annotations['syncpipeline.dev/commits'])).to.eql([
        'indexed',
        'indexed',
      ]);
    };
    await waitFor('new pods alone', upgraded, PATIENCE);
    await shop.settled();
    await shop.keepWriting();
    expect(await state()).to.eql(before);
    await shop.expectMirrored('the upgrade');

    await t.producer.pause();
    const serials = async () =>
      (await shop.es.documents(logs.map((topic) => `${topic}-*`).join())).map(({ _source }) => _source.message);
    const { produced } = t.tally();
    await waitFor('every record', async () => expect(new Set(await serials()).size).to.equal(produced));

    // Read again from the start, each record replaces the document that the old pods made of it.
    await t.applyPipeline(
      {
        ...specWith('main'),
        topics: logs.map((name) => ({ name, ordering: 'None' })),
        logstash: { groupId: `${t.prefix}again`, startFrom: 'Earliest' },
      },
      'again',
    );
    const rewritten = async () =>
      (await shop.es.documents(logs.map((topic) => `${topic}-*`).join())).filter(({ _version }) => _version > 1);
    await waitFor(
      'every document to be replaced',
      async () => expect(await rewritten()).to.have.length(produced),
      PATIENCE,
    );
    expect(await serials()).to.have.length(produced);
  });
});
