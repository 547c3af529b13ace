import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { specSchema } from '../../src/api/pipeline.js';
import { timingAt } from '../../src/core/model/timing.js';
import { KafkaError, KafkaPool } from '../../src/io/kafka/index.js';
import { Link } from '../../src/io/kafka/link.js';
import * as api from '../../src/io/kafka/messages.js';
import { java, smallJvm } from '../cluster/install.js';
import { startTap } from '../cluster/kafka-tap.js';
import { kafkaJars, startKafka } from '../cluster/kafka.js';
import { freePort, startProcess } from '../cluster/process.js';
import { waitFor } from '../cluster/wait.js';

const WRITES = [api.CreateTopics, api.CreatePartitions, api.IncrementalAlterConfigs, api.OffsetCommit].map(
  (a) => a.key,
);

describe('the Kafka client, on a real broker', function () {
  this.timeout(120_000);
  let kafka, tap, admin, producer, pool, client;
  let cleanups = [];

  before(async () => {
    // A broker of its own, which advertises the tap so that every request passes it, and would create any topic.
    const [port, target] = [await freePort(), await freePort()];
    tap = await startTap(port, target);
    kafka = await startKafka({
      properties: {
        listeners: `TAP://127.0.0.1:${target}`,
        'advertised.listeners': `TAP://${tap.address}`,
        'listener.security.protocol.map': 'TAP:PLAINTEXT',
        'auto.create.topics.enable': true,
      },
    });
    admin = kafka.client().admin();
    producer = kafka.client().producer({
      createPartitioner:
        () =>
        ({ message }) =>
          message.partition ?? 0,
      allowAutoTopicCreation: false,
    });
    await Promise.all([admin.connect(), producer.connect()]);
  });
  after(async () => {
    await Promise.all([admin.disconnect(), producer.disconnect()]);
    tap.stop();
    await kafka.kill();
  });
  beforeEach(() => {
    pool = newPool();
    client = connect();
  });
  afterEach(async () => {
    Object.assign(tap, { silent: false, before: undefined });
    for (const cleanup of cleanups) await cleanup();
    cleanups = [];
  });

  function newPool(options = {}) {
    // Slow time, so that no cache expires in a test.
    const made = new KafkaPool({ timing: timingAt(0.01), ...options });
    cleanups.push(() => made.close());
    return made;
  }
  const connect = (options = {}, from = pool) =>
    from.connection({ namespace: 'a', servers: [tap.address], credentials: {}, readOnly: false, ...options });
  const specOf = (groupId, ...rules) =>
    specSchema.parse({
      kafka: { bootstrapServers: [tap.address] },
      topics: rules.map((rule) => ({ ordering: 'None', ...(typeof rule === 'string' ? { name: rule } : rule) })),
      logstash: { groupId, output: 'null {}' },
    });
  const observe = (spec, options = {}, on = client) => on.observe({ spec, uncached: false, now: () => 42, ...options });
  const topic = (name, partitions = 1, config = {}) => ({ name, partitions, config });
  const send = (name, ...times) =>
    producer.send({ topic: name, messages: times.map((t) => ({ value: 'x', timestamp: `${t}` })) });
  const offsets = (byTopic) => new Map<string, bigint[]>(Object.entries(byTopic));
  const failureOf = (promise) =>
    promise.then(
      () => expect.fail('it succeeded'),
      (error) => {
        expect(error).to.be.instanceOf(KafkaError);
        return `${error.reason}: ${error.message}`;
      },
    );
  async function requestsOf(work) {
    const from = tap.keys.length;
    await work();
    return tap.keys.slice(from);
  }

  it('observes topics, settings and our groups, and creates nothing', async () => {
    await client.createTopics([topic('o-a', 2, { 'segment.ms': '700000' }), topic('o-skip'), topic('listed')]);
    await send('o-a', Date.now(), Date.now(), Date.now());
    await admin.fetchTopicOffsets('o-a');
    await admin.deleteTopicRecords({ topic: 'o-a', partitions: [{ partition: 0, offset: '1' }] });
    await client.commit('o.sp.hot', offsets({ 'o-a': [undefined, 2n ** 53n + 1n] }));
    await client.commit('o-other', offsets({ 'o-a': [1n] }));
    const rule = { pattern: 'o-.*', exclude: ['o-skip'], config: { 'segment.ms': '1' } };
    const seen = await observe(specOf('o', rule, 'absent'), {
      alsoTopics: ['listed', 'gone'],
      alsoGroups: ['none'],
      uncached: true,
    });

    expect(seen).to.include({ now: 42, clusterId: kafka.clusterId });
    expect([...seen.topics.keys()]).to.eql(['listed', 'o-a']);
    expect(seen.topics.get('o-a')).to.deep.include({
      start: [1n, 0n],
      end: [3n, 0n],
      replicationFactor: 1,
      otherReaders: ['o-other'],
    });
    expect(seen.topics.get('o-a').config).to.include({
      'segment.ms': '700000',
      'retention.ms': '604800000',
      'cleanup.policy': 'delete',
    });
    expect([...seen.groups]).to.eql([
      [
        'hot',
        { groupId: 'o.sp.hot', state: 'Empty', members: [], commits: offsets({ 'o-a': [undefined, 2n ** 53n + 1n] }) },
      ],
    ]);
    expect(seen.broker.count).to.equal(1);
    expect(seen.broker.config).to.include({ 'message.max.bytes': '1048588', 'log.retention.hours': '168' });
    expect(await admin.listTopics()).to.not.include.oneOf(['absent', 'gone']);
  });

  it('tells a topic from one made anew, and does without ids where the broker has none', async () => {
    const seen = async () => (await observe(specOf('anew', 'anew'))).topics.get('anew');
    const create = () => client.createTopics([{ name: 'anew', partitions: 2, config: {} }]);
    await create();
    const { id } = await seen();
    expect(id).to.match(/^[\w-]{8}$/);
    expect(await seen()).to.include({ id });
    await admin.deleteTopics({ topics: ['anew'] });
    await waitFor('the deletion', async () => (await seen()) === undefined);
    await create();
    expect((await seen()).id)
      .to.match(/^[\w-]{8}$/)
      .and.not.equal(id);

    const { offers } = Link.prototype;
    Link.prototype.offers = function (wanted) {
      return wanted !== api.MetadataWithIds && offers.call(this, wanted);
    };
    const old = await seen().finally(() => (Link.prototype.offers = offers));
    expect(old).to.deep.include({ id: undefined, end: [0n, 0n] });
  });

  it('reads members, then commits, then ends', async () => {
    await client.createTopics([topic('order')]);
    await client.commit('order', offsets({ order: [0n] }));
    let raced;
    // A record is written and committed while the request for commits is on its way.
    tap.before = (key) =>
      key === api.OffsetFetch.key &&
      (raced ??= send('order', Date.now()).then(() =>
        connect({ servers: [kafka.address] }).commit('order', offsets({ order: [1n] })),
      ));
    let seen;
    const keys = await requestsOf(async () => (seen = await observe(specOf('order', 'order'))));
    expect(keys.lastIndexOf(api.DescribeGroups.key)).to.be.within(0, keys.indexOf(api.OffsetFetch.key));
    expect(seen.groups.get('main').commits.get('order')).to.eql([1n]);
    expect(seen.topics.get('order').end).to.eql([1n]);
  });

  it('shows what members read, and refuses to commit over them', async () => {
    await client.createTopics([topic('live', 2)]);
    const consumer = kafka.client().consumer({ groupId: 'live', maxWaitTimeInMs: 50, allowAutoTopicCreation: false });
    cleanups.push(() => consumer.disconnect());
    await consumer.subscribe({ topics: ['live'] });
    await consumer.run({ eachMessage: async () => {}, autoCommit: false });
    const group = (await observe(specOf('live', 'live'))).groups.get('main');
    expect(group.state).to.equal('Stable');
    expect(group.members[0]).to.deep.include({
      clientId: 'harness',
      host: '127.0.0.1',
      subscription: ['live'],
      assignment: new Map([['live', [0, 1]]]),
    });
    expect(await failureOf(client.commit('live', offsets({ live: [0n] })))).to.match(
      /^Refused.*group live: it has members/,
    );
    expect((await observe(specOf('x', 'live'), { uncached: true })).topics.get('live').otherReaders).to.eql(['live']);
  });

  it('tells a live KIP-848 group from an empty and a missing one', async () => {
    await client.createTopics([topic('new-protocol')]);
    const consumer = startProcess(await java(), [
      ...[...smallJvm, '-cp', `${await kafkaJars()}/*`, 'org.apache.kafka.tools.consumer.ConsoleConsumer'],
      ...[
        '--bootstrap-server',
        kafka.address,
        '--topic',
        'new-protocol',
        '--group',
        'kip',
        '--consumer-property',
        'group.protocol=consumer',
      ],
    ]);
    cleanups.push(consumer.kill);
    const group = async () => (await observe(specOf('kip', 'new-protocol'))).groups.get('main');
    await consumer.waitFor('it to join', async () =>
      expect((await group()).members[0].assignment.get('new-protocol')).to.eql([0]),
    );
    expect((await group()).state).to.equal('Opaque');
    await consumer.stop();
    await waitFor('it to leave', async () => expect(await group()).to.deep.include({ state: 'Empty', members: [] }));
  });

  it('caches lists and settings until uncached or until we write, but never existence', async () => {
    await client.createTopics([topic('c-1'), topic('c-2')]);
    const spec = specOf('c', { pattern: 'c-.*' });
    const summary = async (options = {}) => {
      const { topics, groups } = await observe(spec, options);
      return [[...topics.keys()].join(), [...groups.keys()].join(), topics.get('c-1').config['retention.ms']];
    };
    await summary();
    const stranger = connect({ namespace: 'b' });
    await stranger.createTopics([topic('c-3')]);
    await stranger.setConfigs([{ name: 'c-1', config: { 'retention.ms': '5000000' } }]);
    await stranger.commit('c.sp.x', offsets({ 'c-1': [0n] }));
    await admin.deleteTopics({ topics: ['c-2'] });
    await waitFor('the deletion', async () => expect(await summary()).to.eql(['c-1', '', '604800000']));
    expect(await summary({ alsoGroups: ['x'] })).to.eql(['c-1', 'x', '604800000']);
    expect(await summary({ uncached: true })).to.eql(['c-1,c-3', 'x', '5000000']);
    await client.createTopics([topic('c-4')]);
    await client.setConfigs([{ name: 'c-1', config: { 'retention.ms': '6000000' } }]);
    await client.commit('c.sp.y', offsets({ 'c-1': [0n] }));
    expect((await summary()).map((text) => text.split(',').sort().join())).to.eql(['c-1,c-3,c-4', 'x,y', '6000000']);
  });

  it('finds offsets by time, and skips no record that arrives during the search', async () => {
    await client.createTopics([topic('timed', 2)]);
    const t = Date.now() - 60_000;
    await send('timed', t, t + 1000, t + 2000);
    expect(await client.offsetsAt(['timed'], t + 500)).to.eql(offsets({ timed: [1n, 0n] }));
    const { topics } = await observe(specOf('timed', 'timed'), { past: [t - 1, t + 2000, t + 9000] });
    expect(topics.get('timed').past.map((point) => point.offsets)).to.eql([
      [0n, 0n],
      [2n, 0n],
      [3n, 0n],
    ]);
    let searches = 0;
    tap.before = (key) => key === api.ListOffsets.key && ++searches === 2 && send('timed', t);
    expect(await client.offsetsAt(['timed'], t + 9000)).to.eql(offsets({ timed: [3n, 0n] }));
  });

  it('grows topics, and changes settings without disturbing others', async () => {
    await client.createTopics([topic('grown', 1, { 'retention.ms': '9000000' })]);
    await client.addPartitions([{ name: 'grown', partitions: 3 }]);
    await client.setConfigs([
      { name: 'grown', config: { 'cleanup.policy': 'compact, delete', 'min.cleanable.dirty.ratio': '1' } },
    ]);
    const { end, config } = (await observe(specOf('grown', 'grown'))).topics.get('grown');
    expect(end).to.have.length(3);
    expect(config).to.include({ 'retention.ms': '9000000', 'cleanup.policy': 'compact,delete' });
    expect(await failureOf(client.addPartitions([{ name: 'grown', partitions: 2 }]))).to.match(/^Refused.*topic grown/);
  });

  it('fails only the caller whose change is refused, in our own words', async () => {
    const create = (...args: Parameters<typeof topic>) => connect().createTopics([topic(...args)]);
    const [, twice, bad, wide] = await Promise.all([
      create('fine'),
      failureOf(create('fine')),
      failureOf(create('bad', 1, { 'retention.ms': 'echo-me', 'segment.ms': '700000' })),
      failureOf(client.createTopics([{ ...topic('wide'), replicationFactor: 3 }])),
    ]);
    expect(twice).to.match(/^Refused.*topic fine: it exists already/);
    expect(bad)
      .to.match(/^Refused.*topic bad: .*objects to retention.ms$/)
      .and.not.include('echo-me');
    expect(wide).to.include('lower replicationFactor');
  });

  it('throws when a commit does not read back', async () => {
    await client.createTopics([topic('raced')]);
    tap.before = (key) =>
      key === api.OffsetFetch.key && connect({ servers: [kafka.address] }).commit('raced', offsets({ raced: [7n] }));
    expect(await failureOf(client.commit('raced', offsets({ raced: [0n] })))).to.include(
      'shows 7 for raced/0 just after we committed 0',
    );
  });

  it('sends no write when read-only, or once it has stopped leading', async () => {
    await client.createTopics([topic('kept')]);
    const writes = [
      (on) => on.createTopics([topic('never')]),
      (on) => on.addPartitions([{ name: 'kept', partitions: 2 }]),
      (on) => on.setConfigs([{ name: 'kept', config: { 'retention.ms': '1' } }]),
      (on) => on.commit('kept', offsets({ kept: [0n] })),
    ];
    const keys = await requestsOf(async () => {
      for (const write of writes) {
        expect(await failureOf(write(connect({ readOnly: true })))).to.match(/^ReadOnly/);
        let leading = true;
        const begun = write(connect({ mayWrite: () => leading }));
        leading = false;
        expect(await failureOf(begun)).to.match(/^ReadOnly/);
      }
    });
    expect(keys.filter((key) => WRITES.includes(key))).to.eql([]);
  });

  it('serves 50 pipelines with as many requests as one, plus one for each group', async () => {
    const names = Array.from({ length: 50 }, (_, i) => [`many-${i}-a`, `many-${i}-b`]);
    const created = await requestsOf(() =>
      Promise.all(names.map((own) => connect().createTopics(own.map((name) => topic(name))))),
    );
    expect(created.filter((key) => WRITES.includes(key))).to.eql([api.CreateTopics.key]);
    await Promise.all(names.map(([name], i) => client.commit(`many-${i}`, offsets({ [name]: [0n] }))));
    const specs = names.map((own, i) => specOf(`many-${i}`, ...own));
    const sample = (some) => requestsOf(() => Promise.all(some.map((spec) => observe(spec, {}, connect()))));
    await sample(specs);
    const [one, all] = [await sample(specs.slice(0, 1)), await sample(specs)];
    const shared = (keys) => keys.filter((key) => key !== api.OffsetFetch.key).length;
    expect(all.length - shared(all)).to.equal(50);
    // Commits come back one by one, so on a slow machine the ends take a few requests.
    expect(shared(all)).to.be.at.most(shared(one) + 20);
  });

  it('shares a socket within a namespace only, and closes idle ones', async () => {
    const spec = specOf('idle', 'absent');
    const socketsFor = async (options) => {
      const before = tap.accepted;
      await observe(spec, {}, connect(options));
      return tap.accepted - before;
    };
    expect([await socketsFor({}), await socketsFor({}), await socketsFor({ namespace: 'b' })]).to.eql([1, 0, 1]);
    pool.close();
    const brief = connect({}, newPool({ timing: timingAt(200) }));
    await observe(spec, {}, brief);
    await waitFor('the socket to close', () => tap.open() === 0);
    expect((await observe(spec, {}, brief)).clusterId).to.equal(kafka.clusterId);
  });

  it('arms no timer while it waits', async () => {
    await observe(specOf('quiet', 'absent'));
    const original = globalThis.setTimeout;
    let armed = 0;
    // The test's own kafkajs clients do spin.
    await Promise.all([admin.disconnect(), producer.disconnect()]);
    globalThis.setTimeout = ((...args: Parameters<typeof original>) => (armed++, original(...args))) as typeof original;
    await sleep(100).finally(() => (globalThis.setTimeout = original));
    await Promise.all([admin.connect(), producer.connect()]);
    expect(armed).to.equal(0);
  });

  it('gives up on a silent broker, and recovers from that and from a dropped socket', async () => {
    const impatient = connect({ servers: [`127.0.0.1:${await freePort()}`, tap.address] }, newPool({ deadline: 2000 }));
    const spec = specOf('silent', 'absent');
    await waitFor('a first answer', () => observe(spec, {}, impatient));
    tap.silent = true;
    expect(await failureOf(observe(spec, {}, impatient))).to.equal(
      `Unreachable: Kafka at ${tap.address} gave no answer for 2 s`,
    );
    tap.silent = false;
    await waitFor('it to recover', () => observe(spec, {}, impatient));

    await observe(spec);
    tap.before = () => {
      tap.before = undefined;
      tap.hangUp();
    };
    expect((await observe(spec)).clusterId).to.equal(kafka.clusterId);
  });
});
