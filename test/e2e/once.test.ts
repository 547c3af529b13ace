import { createHash } from 'node:crypto';
import { expect } from 'chai';
import { elasticsearch } from '../cluster/elasticsearch/index.js';
import { logstashKind } from '../cluster/logstash/image.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { seeded } from '../seeded.js';
import { committed, holds, killPod, oneTopic, send } from './scenarios/documents.js';
import { findingOf } from './scenarios/witness.js';

scenarios('each record once', { concurrency: 3, timeoutMs: 600_000 }, (scenario) => {
  before(elasticsearch);

  scenario('gives ids in data streams, none in a time series, and none on request', async (t) => {
    const { es, topic, apply } = await oneTopic(t);
    const [logs, metrics] = ['logs', 'metrics'].map((type) => `${type}-${t.namespace}-default`);
    const series = {
      settings: { 'index.mode': 'time_series', 'index.routing_path': ['host'] },
      mappings: { properties: { host: { type: 'keyword', time_series_dimension: true } } },
    };
    for (const [name, template] of [
      [logs, {}],
      [metrics, series],
    ])
      await es.request('PUT', `/_index_template/${name}`, { index_patterns: [name], data_stream: {}, template });
    const time = Date.now() - 60_000;
    const record = '{"host":"é","@metadata":{"syncpipeline":{"id":"mine"}}}';
    await send(t, topic, [record, { host: 'a', data_stream: { type: 'metrics' } }], `${time}`);
    await apply({ elasticsearch: { dataStream: logs } });
    const [[log], [sample]] = [await holds(es, logs, 1), await holds(es, metrics, 1)];
    expect(log._id).to.equal(
      `${topic}-0-0-${time}-${createHash('sha256').update(record).digest('hex').slice(0, 8)}-0-0`,
    );
    expect(Date.parse(log._source['@timestamp'])).to.equal(time);
    expect(sample._id).not.to.include(topic);

    const [old] = await t.list('Pod');
    await apply({ elasticsearch: { index: topic, documentId: 'None' } });
    await waitFor('the old pod to go', async () => !(await t.get('Pod', old.metadata.name)), 180_000);
    await send(t, topic, [{}]);
    expect((await holds(es, topic, 1))[0]._id).not.to.include(topic);
  });

  for (const [how, spec] of [
    ['an id format', (_, index) => ({ elasticsearch: { index, documentId: '%{id}' } })],
    [
      'updates',
      (url, index) => ({
        elasticsearch: null,
        logstash: {
          output: `elasticsearch { hosts => ["${url}"] index => "${index}" document_id => "%{id}" action => update doc_as_upsert => true manage_template => false retry_max_interval => 1 retry_initial_interval => 1 }`,
        },
      }),
    ],
  ])
    scenario(`lets the later record win under ${how}, through 429s and a kill`, async (t) => {
      const { es, gate, topic, apply } = await oneTopic(t, { ordering: 'Key' });
      const random = seeded(1);
      // Each id's first write is refused once, with its later ones close behind.
      const refused = new Set();
      const busy = (lines) => {
        const { id, step } = JSON.parse(lines.split('\n')[1].replace(/^\{"doc":(\{.*?\}).*/, '$1'));
        return (step === 0 || random() < 0.03) && !refused.has(`${id}/${step}`) && refused.add(`${id}/${step}`);
      };
      gate.faults = { busy, delayMs: 50 };
      await send(
        t,
        topic,
        Array.from({ length: 600 }, (_, n) => ({ id: Math.floor(n / 3), step: n % 3 })),
      );
      await apply(spec(gate.url, topic));
      await waitFor('the first documents', async () => (await es.documents(topic)).length > 0, 180_000);
      await killPod(t);
      await committed(t, topic, 600);
      expect(refused.size).to.be.at.least(200);
      expect((await es.documents(topic)).map(({ _source }) => _source.step)).to.eql(Array(200).fill(2));
    });

  scenario('reports what Kafka erased before a running pod, until that is acknowledged', async (t) => {
    const { es, gate, topic, apply, operator } = await oneTopic(t);
    await apply();
    await t.waitForCondition('Settled', { status: 'True' }, 'logs', 180_000);
    await t.waitForCondition('Intact');
    // A pod holds a few fetches of 1 MiB, and these are 12.
    gate.faults = { down: true };
    for (let sent = 0; sent < 6000; sent += 400) await send(t, topic, Array(400).fill({ text: 'x'.repeat(2000) }));
    await waitFor('the pod to be stuck', () => gate.hits > 0);
    await t.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '5000' }] });
    await operator.kill();
    gate.faults = {};
    await committed(t, topic, 6000);
    await killPod(t);
    const missing = 6000 - (await es.documents(`${topic}-*`)).length;
    expect(missing).to.be.within(1, 4999);

    const { url } = await t.startOperator();
    const { message } = await t.waitForCondition('Intact', { status: 'False', reason: 'RecordsLost' });
    expect((await t.status()).losses).to.containSubset([
      { what: 'Erased', topic, count: missing, offsets: { last: 4999 } },
    ]);
    expect(await t.kubectl('get', 'sp')).to.match(RegExp(`LOST .*\\n.* ${missing} `));
    expect(await (await fetch(`${url}/metrics`)).text()).to.match(
      RegExp(`syncpipeline_lost_records_total\\{.*\\} ${missing}\\n`),
    );
    const audit = () => t.command(['audit', '-n', t.namespace, '--sample', '1s']);
    expect(await audit())
      .to.include({ code: 1 })
      .and.have.property('stdout')
      .that.includes('RecordsLost');

    await t.kubectl(...message.split('To acknowledge: kubectl ')[1].split(' '));
    await t.waitForCondition('Intact');
    expect(await t.status())
      .to.containSubset({ summary: { lost: 0 } })
      .and.have.property('losses').that.is.empty;
    expect((await audit()).stdout).not.to.include('RecordsLost');
  });

  scenario('names a record that crashes a worker again and again, and goes on once it is dropped', async (t) => {
    const { es, topic, apply } = await oneTopic(t);
    await send(
      t,
      topic,
      Array.from({ length: 20 }, (_, n) => ({ n })),
    );
    const filter = `ruby { code => 'raise java.lang.OutOfMemoryError.new("too big") if event.get("n") == 13' }`;
    await apply({ logstash: { filter } });
    await waitFor(
      'three crashes',
      async () => (await t.list('Pod'))[0].status.containerStatuses[0].restartCount >= 3,
      300_000,
    );
    const { message } = await findingOf(t, 'RecordCrashesLogstash');
    expect(message).to.include(`offset 13 of ${topic}, partition 0`);
    await apply({ logstash: { filter: `${message.slice(message.indexOf('if ['))}\n${filter}` } });
    await committed(t, topic, 20);
    await holds(es, `${topic}-*`, 19);
  });

  scenario('finishes a rebalance while the output is down and the queue is full', async (t) => {
    const topic = await t.createTopic('a', 2);
    await t.startOperator();
    const sized = (pods) => ({
      topics: [{ name: topic, ordering: 'None' }],
      logstash: { replicas: { min: pods, max: pods }, threadsPerPod: 1 },
    });
    const hasMembers = (count) =>
      waitFor(`${count} members`, async () =>
        expect((await t.admin.describeGroups([t.groupId])).groups[0])
          .to.include({ state: 'Stable' })
          .and.have.property('members')
          .with.length(count),
      );
    await t.applyPipeline(sized(2));
    await hasMembers(2);
    t.sink.faults.down = true;
    await t.producer.send(topic, 6000);
    const pods = await t.list('Pod');
    const isBlocked = async ({ status }) =>
      (await (await fetch(`http://${status.podIP}:9600/_node/stats`)).json()).pipelines.main.plugins.inputs[0]
        .blocked_threads > 0;
    await waitFor('full queues', async () => (await Promise.all(pods.map(isBlocked))).every(Boolean));
    await t.delete('Pod', pods[0].metadata.name);
    // The stock input would take max_poll_interval_ms, five minutes. The new pod waits for the output.
    await hasMembers(1);
    t.sink.faults.down = false;
    await t.expectAllDelivered(180_000);
  });

  // Every real Logstash that we can run has the hooks.
  if (logstashKind === 'stand-in')
    scenario('fails the check pod of a Logstash without our hooks', async (t) => {
      await t.createTopic('a', 1);
      await t.startHandMade({ replicas: 1, threads: 1 });
      await waitFor('its member', async () => (await t.admin.describeGroups([t.groupId])).groups[0].members.length);
      await t.startOperator();
      await t.applyPipeline({ logstash: { image: 'logstash:7.17.0' } });
      const { message } = await t.waitForCondition('Stalled', { reason: 'ConfigCheckFailed' });
      expect(message).to.include(
        "Logstash 7.17.0 cannot commit only what is indexed, as it lacks the pipeline's filter_queue_client",
      );
    });
});
