import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { openShop, PATIENCE, type Shop } from '../cluster/canal/shop.js';
import type { Fixture } from '../cluster/fixture.js';
import { startKafka } from '../cluster/kafka.js';
import { startMysql } from '../cluster/mysql.js';
import { scenarios, withFixture } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { describedCure, insertLargeRow } from './scenarios/large-row.js';
import { askForPartitions, spreadsOver } from './scenarios/repartition.js';
import { eventOf, findingOf } from './scenarios/witness.js';

const timeoutMs = 1_500_000;
/** A drain may last 100 s. */
const timeScale = 3;
const RECORD = 'syncpipeline.dev/canal';

const eventually = (what: string, check: () => unknown) => waitFor(what, check, PATIENCE);
const podOf = async (t: Fixture, shop: Shop) => t.get('Pod', `${await shop.canalName()}-0`);
const recordOf = async (t: Fixture, shop: Shop) =>
  JSON.parse((await t.get('PersistentVolumeClaim', await shop.canalName())).metadata.annotations[RECORD]);

/** SIGKILL, after which the container starts again in place. */
async function killCanal(t: Fixture, shop: Shop, meanwhile = () => {}) {
  const { metadata } = await podOf(t, shop);
  t.signal(metadata.name, 'SIGSTOP');
  meanwhile();
  t.signal(metadata.name, 'SIGKILL');
}

async function survivesFaults(t: Fixture) {
  let operator = await t.startOperator({ timeScale });
  const shop = await openShop(t);
  await shop.apply();
  await shop.settled();
  await shop.keepWriting();

  await askForPartitions(t, shop, 3);
  await spreadsOver(t, shop, 3);
  await shop.expectMirrored('a repartition');

  await shop.keepWriting();
  await killCanal(t, shop);
  await shop.keepWriting();
  await shop.expectMirrored('a SIGKILL of Canal');

  // Another team's reader, which takes nothing, holds the drain open until the operator is dead.
  const reader = t.kafka.client().consumer({ groupId: `${t.prefix}audit` });
  t.defer(() => reader.disconnect());
  await reader.connect();
  await reader.subscribe({ topic: shop.topic, fromBeginning: true });
  await reader.run({ autoCommit: false, eachMessage: async () => {} });
  await operator.kill();
  operator = await t.startOperator({ timeScale });
  await askForPartitions(t, shop, 4);
  await eventually('the drain to wait for that reader', async () =>
    (await t.status()).pending.some(({ waitingFor }) => waitingFor.startsWith(`group ${t.prefix}audit to read`)),
  );
  await operator.kill();
  expect(await recordOf(t, shop)).to.deep.include({ partitions: { [shop.topic]: 3 } });
  await reader.disconnect();
  await t.startOperator({ timeScale });
  await spreadsOver(t, shop, 4);
  await shop.expectMirrored('a SIGKILL of the operator in mid-repartition');

  await shop.keepWriting();
  const cursor = join(await t.runner.claimFolder(t.namespace, await shop.canalName()), 'syncpipeline/meta.dat');
  expect(existsSync(cursor), 'the cursor file').to.equal(true);
  await killCanal(t, shop, () => rmSync(cursor));
  await shop.keepWriting();
  await shop.expectMirrored('a lost cursor file');

  await shop.keepWriting();
  await t.kafka.restart();
  await shop.keepWriting();
  await shop.expectMirrored('a restart of Kafka');
}

async function indexesRows(t: Fixture) {
  await t.startOperator();
  const shop = await openShop(t);
  const { database, topic, es, sql } = shop;
  const [logs, flat] = [await t.createTopic('logs', 1), await t.createTopic('flat', 1)];
  await sql(`CREATE TABLE 订单 (id INT PRIMARY KEY, 名 TEXT, photo TEXT);
    CREATE TABLE pairs (a VARCHAR(700), b INT, v INT, PRIMARY KEY (a, b));
    CREATE TABLE words (w VARCHAR(9) PRIMARY KEY); CREATE TABLE heap (v INT); CREATE TABLE secrets (id INT PRIMARY KEY)`);
  await shop.apply({
    maxMessageSize: '1Mi',
    topics: [
      { name: topic, ordering: 'Key', partitions: { min: 2 } },
      { name: logs, ordering: 'None' },
      { name: flat, ordering: 'Key', format: 'CanalFlat' },
    ],
    logstash: { filter: 'mutate { add_field => { "shop" => "ours" } }' },
    canal: {
      tables: [
        { match: `${database}\\.订单`, topic: `${topic}-cn`, excludeColumns: ['photo'] },
        { match: `${database}\\.(orders|pairs|words|heap)`, topic },
      ],
    },
  });
  await shop.settled();

  const long = 'k'.repeat(600);
  await sql(`INSERT INTO orders VALUES (1,'a',NULL), (2,'b',NULL), (3,'c',NULL), (4,'d',NULL);
    UPDATE orders SET state = 'both' WHERE id < 3; DELETE FROM orders WHERE id = 3; UPDATE orders SET id = 9 WHERE id = 4;
    INSERT INTO 订单 VALUES (1, '茶', 'private'); INSERT INTO secrets VALUES (1); INSERT INTO words VALUES ('');
    INSERT INTO pairs VALUES ('x', 1, 1), ('x', 2, 2), ('${long}', 1, 3), ('${long}', 2, 4); DELETE FROM pairs WHERE v = 4;
    ALTER TABLE heap ADD w INT; INSERT INTO heap VALUES (1, 1), (1, 1)`);
  const producer = t.kafka.client().producer();
  await producer.connect();
  const message = {
    database: 'Crm',
    table: 'People',
    type: 'INSERT',
    isDdl: false,
    pkNames: ['id'],
    data: [{ id: '7' }],
  };
  await producer.send({ topic: flat, messages: [{ value: JSON.stringify(message) }, { value: 'no JSON' }] });
  await producer.send({ topic: logs, messages: [{ value: '{"line":"one"}' }] });
  await producer.disconnect();

  await shop.expectMirrored('multi-row events, a delete and a changed key');
  const holds = (index: string, field: string, values: unknown[]) =>
    eventually(`${index} to hold its rows`, async () =>
      expect((await es.documents(index)).map(({ _source }) => _source[field])).to.have.deep.members(values),
    );
  await holds(shop.indexOf('orders'), 'shop', ['ours', 'ours', 'ours']);
  await holds(shop.indexOf('pairs'), 'v', ['1', '2', '3']);
  await holds(shop.indexOf('words'), 'w', ['']);
  await holds(`${topic}-cn.*`, '名', ['茶']);
  await holds(`${topic}-cn.*`, 'photo', [undefined]);
  await holds(shop.indexOf('heap._unkeyed'), 'data', Array(2).fill({ v: '1', w: '1' }));
  await holds(`${flat}.crm.people`, 'id', ['7']);
  await holds(`${flat}._unreadable`, 'message', ['no JSON']);
  await holds(`${logs}-*`, 'line', ['one']);
  expect(await es.documents(shop.indexOf('secrets'))).to.have.length(0);
  expect((await findingOf(t, 'TableWithoutKey')).message).to.include(`${database}.heap`);
  await findingOf(t, 'RowsUnreadable');
  await eventOf(t, 'RowIndexConfigured', shop.indexOf('orders'));
  const settings = await es.request('GET', `/${shop.indexOf('orders')}/_settings?flat_settings`);
  expect(settings[shop.indexOf('orders')].settings).to.include({ 'index.gc_deletes': '1d' });

  await insertLargeRow(shop, 500);
  await shop.keepWriting(3);
  await shop.stopWriting();
  const { bytes, size } = await describedCure(t);
  expect(bytes).to.be.closeTo(1_350_613, 200);
  expect(await shop.differences()).to.include('500');
  await t.editPipeline({ maxMessageSize: size });
  await shop.expectMirrored('the size was raised');
  const reasons = (await t.events()).map(({ reason }) => reason);
  const order = ['GroupUpdated', 'TopicConfigured', 'CanalRestarted'].map((reason) => reasons.lastIndexOf(reason));
  expect([-1, ...order]).to.deep.equal([...new Set([-1, ...order])].sort((a, b) => a - b));
}

/** The operator is told that a drain has happened, and a second output of the test's own writes with no version. */
async function failsWithoutDrainAndVersion(t: Fixture) {
  await t.startOperator();
  const shop = await openShop(t);
  const control = `${t.prefix}unversioned`;
  const output = `elasticsearch { hosts => ["${shop.es.url}"] index => "${control}" document_id => "%{id}"
    data_stream => "false" ilm_enabled => "false" manage_template => false }`;
  // Several workers would reorder a single partition too, drain or no drain.
  await shop.apply({ logstash: { output, settings: { 'pipeline.workers': 1 } } });
  await shop.settled();
  async function hashOver(count: number) {
    const { uid, generation } = (await t.get('SyncPipeline', 'logs')).metadata;
    const gaveUp = { edit: `${uid}/${generation}`, waitingFor: 'nothing' };
    const record = { ...(await recordOf(t, shop)), partitions: { [shop.topic]: count }, gaveUp };
    const metadata = { annotations: { [RECORD]: JSON.stringify(record) } };
    await t.patch('PersistentVolumeClaim', await shop.canalName(), { metadata });
    await eventually(
      `Canal to hash over ${count}`,
      async () => (await shop.running()).partitions[shop.topic] === count,
    );
  }

  await hashOver(1);
  await shop.sql(`INSERT INTO orders VALUES (0, 'standin:hang', NULL);
    INSERT INTO orders VALUES (1,'old',NULL), (2,'old',NULL), (3,'old',NULL), (4,'old',NULL)`);
  await eventually('the old values to be sent', async () =>
    (await t.admin.fetchTopicOffsets(shop.topic)).some(({ high }) => Number(high) >= 2),
  );
  await hashOver(2);
  await shop.sql("UPDATE orders SET state = 'new' WHERE id > 0");
  await eventually('new values to overtake the old', async () => (await shop.es.documents(control)).length > 0);
  const [{ metadata }] = await t.list('Pod', 'app.kubernetes.io/component=logstash');
  await t.delete('Pod', metadata.name);

  await shop.expectMirrored('a repartition with the version alone');
  await eventually('the comparison to fail', async () => {
    const documents = await shop.es.documents(control);
    const states = documents.map(({ _source }) => _source.state);
    return expect(states).to.have.length(5).and.include.members(['old', 'new']);
  });
  await eventually('the group to have read all', async () => (await t.status()).summary.lag === '0');
  expect(await shop.differences(control)).to.not.be.empty;
}

async function waitsAfterLoss(t: Fixture) {
  await t.startOperator();
  const shop = await openShop(t);
  await shop.apply();
  await shop.settled();
  await insertLargeRow(shop, 500);
  await shop.expectMirrored('a large row with default settings');
  const name = await shop.canalName();

  async function resumes(loss: string) {
    const { message } = await t.waitForCondition('Stalled', { reason: 'CanalStartFromNeeded' }, 'logs', PATIENCE);
    await eventually('Canal to stop', async () => !(await podOf(t, shop).catch(() => undefined)));
    await shop.keepWriting();
    const [, startFrom] = /last known one is (\S+):\s/.exec(message);
    await t.editPipeline({ canal: { startFrom } });
    await shop.settled();
    await shop.expectMirrored(loss);
  }

  await shop.keepWriting();
  await t.runner.emptyClaim(t.namespace, name);
  await killCanal(t, shop);
  await resumes('an emptied volume');

  // The value that cured the first loss is still in the spec, and must not be taken for the second.
  await shop.keepWriting();
  await t.delete('PersistentVolumeClaim', name);
  await resumes('a deleted claim');
}

async function diagnoses(t: Fixture) {
  const [mysql] = await Promise.all([startMysql(), t.startOperator()]);
  t.defer(mysql.stop);
  const shop = await openShop(t, mysql);
  const raw = { elasticsearch: null, logstash: { output: 'null {}' } };
  // A buffer this small, sent one event at a time, is soon behind.
  const settings = {
    'canal.mq.canalBatchSize': 1,
    'canal.instance.memory.buffer.memunit': 1,
    'canal.instance.memory.buffer.size': 2048,
  };
  await shop.apply({ ...raw, canal: { settings } });
  await shop.settled();
  let flooding = true;
  const flood = (async () => {
    const updates = Array(200).fill('UPDATE orders SET state = RAND() WHERE id = 1').join(';');
    await shop.sql("INSERT INTO orders VALUES (1, '', NULL)");
    for (let round = 0; flooding && round < 50; round++) await shop.sql(updates);
  })();
  await shop.blamed('CanalSendingSlow').finally(() => (flooding = false));
  await flood;
  await t.editPipeline({ canal: { settings: null } });
  await shop.settled();
  const healthy = () =>
    eventually('Canal to be healthy', async () => {
      const [{ bottleneck, canal }, [end]] = await Promise.all([t.status(), shop.sql('SHOW MASTER STATUS')]);
      // The cursor stands at the last commit, an event of 31 bytes.
      expect(canal.position).to.equal(`${end.File}:${Number(end.Position) - 31}`);
      expect(bottleneck).to.include({ stage: 'None' });
      return expect(canal).to.include({ ackRowsPerSecond: 0, sinkBlockingPercent: 0, dumpBlockingPercent: 0 });
    });
  await healthy();

  const pod = await podOf(t, shop);
  const external = {
    metricsUrl: `http://${pod.status.podIP}:11112/metrics`,
    destination: 'syncpipeline',
    podSelector: { 'app.kubernetes.io/component': 'canal' },
  };
  const watcher = { mode: 'Observe', ...raw, canal: { external }, topics: [{ name: shop.topic, ordering: 'Key' }] };
  await t.applyPipeline({ ...watcher, logstash: { ...raw.logstash, groupId: `${t.prefix}watcher` } }, 'watcher');
  const bothBlame = async (reason: string) => [await shop.blamed(reason), await shop.blamed(reason, 'watcher')][0];

  const topicLimit = (value: string) =>
    t.admin.alterConfigs({
      validateOnly: false,
      resources: [{ type: 2, name: shop.topic, configEntries: [{ name: 'max.message.bytes', value }] }],
    });
  await t.editPipeline({ kafka: { manage: { config: 'Recommend' } } });
  await shop.settled();
  await topicLimit('1048576');
  await insertLargeRow(shop, 500);
  expect(await bothBlame('RecordTooLargeForBroker')).to.include('max.message.bytes of 10485760');
  await t.editPipeline({ kafka: { manage: { config: 'Apply' } } });

  await mysql.stop();
  expect(await bothBlame('MysqlUnreachable')).to.include(mysql.address);
  t.signal(pod.metadata.name, 'SIGSTOP');
  await mysql.start();
  await shop.sql(`ALTER USER ${shop.database} IDENTIFIED BY 'another'`);
  t.signal(pod.metadata.name, 'SIGCONT');
  await bothBlame('MysqlLoginRefused');
  await shop.sql("INSERT INTO orders VALUES (2, 'lost', NULL); RESET MASTER TO 50");
  await shop.sql(`ALTER USER ${shop.database} IDENTIFIED BY ?`, [shop.password]);
  await bothBlame('BinlogPurged');
  expect((await podOf(t, shop)).metadata.uid, 'the watched pod').to.equal(pod.metadata.uid);
}

scenarios('Canal', { timeoutMs, concurrency: 5 }, (scenario) => {
  scenario('keeps the index equal to the table through every fault', async () => {
    const kafka = await startKafka();
    await withFixture(survivesFaults, { timeoutMs, fixture: { kafka } }).finally(kafka.stop);
  });
  scenario('indexes rows of every shape beside logs, and is cured of a large row by one edit', indexesRows);
  scenario('would leave old values behind without the drain and the version', failsWithoutDrainAndVersion);
  scenario('waits for startFrom after its volume is emptied, and again after its claim is deleted', waitsAfterLoss);
  scenario('is diagnosed from its metrics and log, also as an external one', diagnoses);
});
