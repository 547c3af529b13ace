import { expect } from 'chai';
import { elasticsearch, securedElasticsearch } from '../cluster/elasticsearch/index.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { committed, holds, oneTopic, send } from './scenarios/documents.js';
import { findingOf } from './scenarios/witness.js';

const numbers = { mappings: { properties: { n: { type: 'long' } } } };

scenarios('refused documents', { concurrency: 3 }, (scenario) => {
  before(elasticsearch);

  scenario('are kept, whatever the cause, and block nothing', async (t) => {
    const { es, gate, topic, apply, operator, rejected } = await oneTopic(t);
    await es.request('PUT', `/${t.prefix}good`, numbers);
    gate.faults = { mostBytes: 100_000 };
    const good = (id, more = {}) => ({ to: 'good', id, n: 1, ...more });
    await send(t, topic, [
      good('first'),
      good('conflict', { n: 'many', card: '4111' }),
      good('conflict too', { n: 'few' }),
      good('no index', { to: undefined }),
      good('capital', { to: 'Bad' }),
      good('x'.repeat(513)),
      good(undefined),
      good('huge', { text: 'é'.repeat(150_000) }),
      good('last'),
    ]);
    await apply({
      logstash: { filter: 'mutate { remove_field => ["card"] }' },
      elasticsearch: { index: `${t.prefix}%{to}`, documentId: '%{id}' },
    });
    await committed(t, topic, 9);
    expect((await es.documents(`${t.prefix}good`)).map(({ _id }) => _id)).to.have.members(['first', 'last']);
    const copies = (await es.documents(rejected)).map(({ _source }) => _source).sort((a, b) => a.offset - b.offset);
    expect(copies.map(({ offset, cause }) => `${offset} ${cause.split(':')[0]}`)).to.eql([
      ...['1 document_parsing_exception', '2 document_parsing_exception', '3 unresolved'],
      ...['4 invalid_index_name_exception', '5 bad_id', '6 bad_id', '7 too_large'],
    ]);
    expect(copies[0]).to.include({ topic, partition: 0, index: `${t.prefix}good`, pipeline: `${t.namespace}/logs` });
    expect(JSON.parse(copies[0].document)).to.include({ n: 'many' }).and.not.have.property('card');
    expect(copies.filter(({ cut }) => cut).map(({ offset }) => offset)).to.eql([7]);

    await t.waitForCondition('Intact', { status: 'False', reason: 'RecordsLost' });
    expect((await t.status()).losses).to.containSubset([{ what: 'Cut', offsets: { first: 7, last: 7 }, count: 1 }]);
    const { stdout } = await t.command(['rejected', 'logs']);
    expect(stdout).to.match(
      /^7 refused documents; .*\n\n2 × document_parsing_exception: failed to parse field \[n\] of type \[long\]\n/,
    );
    expect(stdout).to.include(`${topic}, partition 0, offset 6`).and.include('no value for %{id}');
    expect(await t.command(['rejected', 'nope'])).to.include({ code: 2 });

    await operator.kill();
    await t.patch('SyncPipeline', 'logs/status', { status: { rejected: null, findings: null } });
    await t.delete('Pod', (await t.list('Pod'))[0].metadata.name);
    await t.startOperator();
    await waitFor('the count', async () => expect((await t.status()).rejected).to.eql({ index: rejected, kept: 7 }));
    expect((await findingOf(t, 'DocumentsRejected')).message).to.include('7 documents');
  });

  scenario("are kept from each of the user's own outputs, which get ids too", async (t) => {
    const { es, gate, topic, apply, rejected } = await oneTopic(t);
    const indices = [`${t.prefix}one`, `${t.prefix}two`];
    for (const index of indices) await es.request('PUT', `/${index}`, numbers);
    await send(t, topic, [{ n: 1 }, { n: 'many' }, { n: 2, version: 'not a number' }]);
    const block = (index, more = '') =>
      `elasticsearch { hosts => ["${gate.url}"] index => "${index}" manage_template => false ${more} }`;
    const versioned = block(indices[0], 'document_id => "v" version => "%{version}" version_type => external');
    await apply({
      elasticsearch: null,
      logstash: { output: `if [version] { ${versioned} } else { ${block(indices[0])} ${block(indices[1])} }` },
    });
    await committed(t, topic, 3);
    for (const { _id } of await holds(es, indices.join(), 2))
      expect(_id).to.match(RegExp(`^${topic}-0-0-\\d+-[0-9a-f]{8}-0-0$`));
    const copies = await holds(es, rejected, 3);
    expect(copies.map(({ _source }) => `${_source.offset} ${_source.index}`)).to.have.members([
      `1 ${indices[0]}`,
      `1 ${indices[1]}`,
      `2 ${indices[0]}`,
    ]);
    await findingOf(t, 'DocumentsRejected');
    const { stdout } = await t.command(['rejected', 'logs', '--elasticsearch', es.url, '-o', 'json']);
    expect(JSON.parse(stdout).causes.map(({ count }) => count)).to.eql([2, 1]);
  });

  scenario('are told from indexed and dropped ones, and age with the lifecycle', async (t) => {
    const { es, topic, apply, operator, rejected } = await oneTopic(t);
    await es.request('PUT', `/_index_template/${topic}`, { index_patterns: [`${topic}-*`], template: numbers });
    await apply({
      logstash: { filter: 'if [skip] { drop {} } if [parts] { split { field => parts } }' },
      elasticsearch: { lifecycle: { deleteAfter: '7d' } },
    });
    const out = await waitFor(
      'three rates',
      async () => {
        await send(t, topic, [{ n: 1, parts: [1, 2, 3, 4] }, { n: 'many' }, { skip: true }]);
        return /^\S+ indexed, \S+ rejected, \S+ dropped$/.exec((await t.status()).summary.out);
      },
      180_000,
    );
    expect(out[0]).not.to.match(/(^| )0\/s/);
    const metrics = await (await fetch(`${operator.url}/metrics`)).text();
    for (const outcome of ['indexed', 'rejected', 'dropped'])
      expect(metrics).to.include(`syncpipeline_group_${outcome}_per_second{`);
    const [{ status }] = await t.list('Pod');
    await waitFor('a split not to count as a drop', async () => {
      const { inputs, outputs } = (await (await fetch(`http://${status.podIP}:9600/_node/stats`)).json()).pipelines.main
        .plugins;
      return expect([outputs[0].indexed, outputs[0].rejected]).to.eql([4 * inputs[0].dropped, inputs[0].dropped]);
    });
    await waitFor('the policy', async () =>
      expect(JSON.stringify(await es.request('GET', `/${rejected}/_settings`))).to.include(
        `"syncpipeline.${t.namespace}.logs"`,
      ),
    );
  });

  scenario('are none where the whole index is at fault, and are dropped only on request', async (t) => {
    const { es, topic, apply, rejected } = await oneTopic(t);
    const index = `${t.prefix}closed`;
    await es.request('PUT', `/${index}`, numbers);
    await es.request('POST', `/${index}/_close`);
    await send(t, topic, [{ n: 1 }, { n: 'many' }]);
    await apply({ elasticsearch: { index, rejected: { drop: true } } });
    await waitFor(
      'the cause',
      async () => expect((await t.status()).bottleneck.message).to.include('index_closed_exception'),
      180_000,
    );
    await committed(t, topic, 0);
    await es.request('POST', `/${index}/_open`);
    await committed(t, topic, 2);
    await holds(es, index, 1);
    expect((await findingOf(t, 'DocumentsDropped')).message).to.include('1 document ');
    expect(await es.documents(rejected)).to.be.empty;
  });

  scenario("are counted in a data stream's failure store", async (t) => {
    const { es, topic, apply } = await oneTopic(t);
    const dataStream = `logs-${t.namespace}-default`;
    const template = { ...numbers, data_stream_options: { failure_store: { enabled: true } } };
    await es.request('PUT', `/_index_template/${topic}`, { index_patterns: [dataStream], data_stream: {}, template });
    await send(t, topic, [{ n: 1 }, { n: 'many' }]);
    await apply({ elasticsearch: { dataStream } });
    await waitFor(
      'the count',
      async () => expect((await t.status()).rejected).to.include({ kept: 0, failureStore: 1 }),
      180_000,
    );
    expect((await t.command(['rejected', 'logs'])).stdout).to.include(
      "1 × document_parsing_exception (in Elasticsearch's failure store)",
    );
  });

  scenario('need a privilege, without which no new pod replaces an old one', async (t) => {
    const { es, topic, apply } = await oneTopic(t, { search: securedElasticsearch });
    const withoutRejected = (role) => ({ ...role, indices: role.indices.slice(0, 1) });
    await es.login(t, 'password', withoutRejected);
    await t.secret('writer', { password: 'password' });
    const login = { username: t.namespace, passwordSecretRef: { name: 'writer' } };
    await apply({ elasticsearch: { ...login, rejected: { drop: true } } });
    await t.waitForCondition('Settled', { status: 'True' }, 'logs', 180_000);
    const [old] = await t.list('Pod');
    await apply({ elasticsearch: login });
    expect((await findingOf(t, 'ElasticsearchForbidden')).message).to.include(
      `syncpipeline-rejected-${t.namespace}.logs_*`,
    );
    await send(t, topic, [{ n: 1 }]);
    await committed(t, topic, 1);
    expect((await t.get('Pod', old.metadata.name)).metadata).not.to.have.property('deletionTimestamp');

    await t.secret('writer', { password: 'wrong' });
    await findingOf(t, 'ElasticsearchUnauthorized');
    await es.login(t, 'wrong');
    await waitFor('the old pod to go', async () => !(await t.get('Pod', old.metadata.name)), 180_000);
    const restarts = (await t.list('Pod')).map(({ status }) => status.containerStatuses[0].restartCount);
    expect(Math.max(...restarts)).to.equal(0);
  });
});
