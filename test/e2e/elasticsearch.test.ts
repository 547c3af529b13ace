import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { elasticsearch } from '../cluster/elasticsearch/index.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { holds, send } from './scenarios/documents.js';
import { findingOf } from './scenarios/witness.js';

const DAY = 86_400_000;
const lifecycle = { warmAfter: '7d', deleteAfter: '60d', applyToExisting: true };
const logstash = { startFrom: 'Earliest' };

scenarios('Elasticsearch, through the operator', { concurrency: 2 }, (scenario) => {
  before(elasticsearch);

  scenario('ages new and existing indices, and holds back a 70-day-old one until it is allowed', async (t) => {
    const es = await elasticsearch();
    const topics = [await t.createTopic('Order', 1), await t.createTopic('pay', 1)];
    const create = (name, days) =>
      es.request('PUT', `/${t.prefix}${name}`, {
        settings: { 'index.lifecycle.origination_date': Date.now() - days * DAY },
      });
    const mappings = { dynamic: 'false', properties: { client: { type: 'ip' } } };
    await es.request('PUT', `/_index_template/${t.prefix}pay`, {
      index_patterns: [`${t.prefix}pay-*`],
      template: { mappings },
    });
    await create('order-2020-01-01', 70);
    await create('order-2020-03-01', 10);
    await create('order-eu-2020-01-01', 70);
    const policy = `syncpipeline.${t.namespace}.logs`;
    const attached = async () =>
      (await es.request('GET', `/_ilm/policy/${policy}`))[policy].in_use_by.indices.map((name) =>
        name.slice(t.prefix.length),
      );

    await t.startOperator();
    await t.applyPipeline({ mode: 'Observe', logstash, elasticsearch: { hosts: [es.url], lifecycle } });
    await waitFor('the plan', async () =>
      expect(JSON.stringify((await t.status()).pending)).to.include('attached to 1 index'),
    );
    expect(await attached().catch(({ status }) => status)).to.equal(404);

    await t.editPipeline({ mode: 'Apply' });
    await waitFor('the existing index', async () =>
      expect((await t.status()).lifecycle).to.eql({
        ...{ policy, attached: 1, attachedExisting: 1, heldBack: 1 },
        heldBackIndices: [{ index: `${t.prefix}order-2020-01-01`, reason: 'WouldBeDeleted' }],
      }),
    );
    expect((await findingOf(t, 'LifecycleWouldDelete')).message).to.include('allowDataRemoval');
    const { phases } = (await es.request('GET', `/_ilm/policy/${policy}`))[policy].policy;
    expect([phases.warm.min_age, phases.delete.min_age]).to.eql(['7d', '60d']);

    await create('order-eu-2020-03-11', 0);
    for (const topic of topics) await send(t, topic, ['{"@timestamp":"2020-03-11T10:00:00Z","client":"10.0.0.1"}']);
    const young = ['order-2020-03-01', 'order-2020-03-11', 'pay-2020-03-11'];
    await waitFor('the new indices', async () => expect(await attached()).to.have.members(young), 180_000);
    expect(Object.values(await es.request('GET', `/${t.prefix}pay-*/_mapping`))).to.eql([{ mappings }]);

    await t.editPipeline({ elasticsearch: { lifecycle: { allowDataRemoval: true } } });
    await waitFor('the old index', async () =>
      expect((await t.status()).lifecycle).to.include({ attached: 4, heldBack: 0 }),
    );
    expect(await attached()).to.have.members([...young, 'order-2020-01-01']);
    expect((await t.events()).map(({ message }) => message).join()).to.include('deletes 1 of them at once');
  });

  scenario('puts no policy on an index that two pipelines write, and audits one that is left behind', async (t) => {
    const es = await elasticsearch();
    t.runner.configure(t.namespace, { pretend: true });
    const [ours, theirs] = [await t.createTopic('ours', 1), await t.createTopic('theirs', 1)];
    for (const topic of [ours, theirs]) await es.request('PUT', `/${topic}-2020-01-01`);
    const policy = `syncpipeline.${t.namespace}.wide`;
    const attached = async () => (await es.request('GET', `/_ilm/policy/${policy}`))[policy].in_use_by.indices;
    await t.startOperator();
    await t.applyPipeline({ topics: [{ name: theirs, ordering: 'None' }], elasticsearch: { hosts: [es.url] } });
    const elasticsearchSpec = { hosts: [es.url], lifecycle: { deleteAfter: '2d', applyToExisting: true } };
    await t.applyPipeline({ logstash: { groupId: `${t.groupId}-wide` }, elasticsearch: elasticsearchSpec }, 'wide');
    for (const name of ['logs', 'wide']) await t.waitForCondition('Conflict', { reason: 'IndexShared' }, name);
    await waitFor('the policy', async () => expect((await t.status('wide')).lifecycle).to.include({ attached: 1 }));
    for (const topic of [ours, theirs]) await es.request('PUT', `/${topic}-2020-01-02`);
    expect(await attached()).to.have.members([`${ours}-2020-01-01`, `${ours}-2020-01-02`]);

    const audit = async () =>
      (await t.command(['audit', '-n', t.namespace, '--sample', '1s'])).stdout.replace(/\s+/g, ' ');
    expect(await audit()).not.to.include('LifecycleLeftBehind');
    await t.delete('SyncPipeline', 'wide');
    expect(await audit())
      .to.include('LifecycleLeftBehind')
      .and.include(`DELETE _index_template/${policy}`);
  });

  scenario(
    'keeps every event of a record apart, overwrites on a replay, and not from a re-created topic',
    async (t) => {
      const es = await elasticsearch();
      const topic = await t.createTopic('records', 1);
      const twins = JSON.stringify(Array(300).fill({ same: true }));
      const time = String(Date.now() - 2 * DAY);
      await send(t, topic, [twins, '[{"parts":[1,1]},{"parts":[1,1]}]', 'no json'], time);
      await t.startOperator();
      const spec = (groupId) => ({
        logstash: { ...logstash, groupId, filter: 'if [parts] { split { field => "parts" } }' },
        elasticsearch: { hosts: [es.url] },
      });
      const index = `${topic}-${new Date(Number(time)).toISOString().slice(0, 10)}`;
      await t.applyPipeline(spec(t.groupId));
      await t.applyPipeline(spec(`${t.groupId}-replay`), 'replay');
      await waitFor(
        'both readers to write each document',
        async () => expect((await es.documents(index)).filter(({ _version }) => _version >= 2)).to.have.length(305),
        200_000,
      );
      const documents = await holds(es, index, 305);
      expect(documents.find(({ _source }) => _source.tags)._source).to.deep.include({
        message: 'no json',
        tags: ['_jsonparsefailure'],
      });

      await t.delete('SyncPipeline', 'replay');
      await t.admin.deleteTopics({ topics: [topic] });
      await waitFor('the topic to be created again', () => t.createTopic('records', 1));
      await send(t, topic, ['{"again":true}'], time);
      await holds(es, index, 306);
    },
  );

  scenario(
    'writes to a data stream, and to names that Elasticsearch would refuse or make data streams of',
    async (t) => {
      const es = await elasticsearch();
      // As Elasticsearch's own template, which this distribution lacks.
      const patterns = [`logs-${t.namespace}-*`];
      await es.request('PUT', `/_index_template/${t.prefix}logs`, {
        index_patterns: patterns,
        data_stream: {},
        priority: 100,
      });
      const names = [`logs-${t.namespace}`, `_${t.namespace}`, t.namespace.padEnd(249, 'X')];
      await t.admin.createTopics({ topics: names.map((topic) => ({ topic, numPartitions: 1 })) });
      for (const topic of names) await send(t, topic, ['{"@timestamp":"2020-03-11T10:00:00Z"}']);
      const topics = [{ pattern: names.join('|'), ordering: 'None' }];
      const dataStream = `logs-${t.namespace}-prod-eu`;
      await t.startOperator();
      await t.applyPipeline({ topics, logstash, elasticsearch: { hosts: [es.url] } });
      await t.applyPipeline(
        {
          topics,
          logstash: { ...logstash, groupId: `${t.groupId}-stream` },
          elasticsearch: { hosts: [es.url], dataStream },
        },
        'stream',
      );
      for (const name of [names[0], `topic_${t.namespace}`, t.namespace.padEnd(244, 'x')])
        await holds(es, `${name}-2020-03-11`, 1);
      expect((await holds(es, dataStream, 3))[0]._source.data_stream).to.eql({
        type: 'logs',
        dataset: t.namespace,
        namespace: 'prod-eu',
      });
    },
  );

  scenario('does its Kafka and Logstash work while Elasticsearch hangs or refuses', async (t) => {
    const hanging = [];
    let refuses = false;
    const refuse = (response) => response.writeHead(403).end('a private answer');
    const server = createServer((_, response) => (refuses ? refuse(response) : hanging.push(response)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.defer(() => server.close().closeAllConnections());
    t.runner.configure(t.namespace, { pretend: true });
    const topics = (min) => [{ name: `${t.prefix}orders`, ordering: 'None', partitions: { min } }];
    const hosts = [`http://127.0.0.1:${server.address()['port']}`];
    await t.startOperator();
    await t.applyPipeline({ topics: topics(2), logstash, elasticsearch: { hosts, lifecycle } });
    await waitFor(
      'a request and a Deployment',
      async () => hanging.length > 0 && (await t.list('Deployment')).length > 0,
    );
    refuses = true;
    hanging.forEach(refuse);
    await waitFor('the refusal', async () =>
      expect((await findingOf(t, 'LifecycleFailed')).message).to.include('HTTP 403'),
    );
    await t.editPipeline({ topics: topics(4) });
    await waitFor('4 partitions', async () => (await t.partitionsOf(`${t.prefix}orders`)) === 4);
    await t.waitForCondition('Ready');
    expect(JSON.stringify([await t.status(), await t.events()]) + t.operatorLog()).not.to.include('private answer');
  });
});
