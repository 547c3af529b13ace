import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { specSchema } from '../../src/api/pipeline.js';
import { timingAt } from '../../src/core/model/timing.js';
import { KafkaPool } from '../../src/io/kafka/index.js';
import { issue } from '../cluster/secured-kafka-certificates.js';
import { CANARY, documentedAcls, passwordFor, PLAIN_USER, sharedSecuredKafka } from '../cluster/secured-kafka.js';

describe('the Kafka client, on secured listeners', function () {
  this.timeout(120_000);
  let secured, pool, root;
  let tenants = 0;

  before(async () => {
    secured = await sharedSecuredKafka();
    pool = new KafkaPool({ timing: timingAt() });
    root = connect(secured.kafka.address, {});
  });
  after(() => pool.close());

  const connect = (server, credentials) =>
    pool.connection({ namespace: 'a', servers: [server], credentials, readOnly: false });
  const specOf = (groupId, rule) =>
    specSchema.parse({
      kafka: { bootstrapServers: ['a:1'] },
      topics: [{ ordering: 'None', ...rule }],
      logstash: { groupId, output: 'null {}' },
    });
  const reach = (listener, credentials) =>
    connect(secured.listeners[listener], credentials).denials({ groupIds: [], topics: [] });
  const failureOf = (promise) =>
    promise.then(
      () => 'it succeeded',
      (error) => `${error.reason}: ${error.message}`,
    );

  /** A user with the documented ACLs but those that `lacks` picks, a topic, and a commit in a split group. */
  async function tenant(purposes: string[], lacks = (acl) => !acl) {
    const username = `acl${++tenants}`;
    const names = { prefix: `${username}-`, groupId: username };
    const topic = `${username}-a`;
    const password = passwordFor(username);
    await secured.setPassword(username, password, 256);
    await secured.grant(
      username,
      documentedAcls(names, ...purposes).filter((acl) => !lacks(acl)),
    );
    await root.createTopics([{ name: topic, partitions: 1, config: {} }]);
    await root.commit(`${username}.sp.hot`, new Map([[topic, [0n]]]));
    const client = connect(secured.listeners.sasl, { sasl: { mechanism: 'SCRAM-SHA-256', username, password } });
    const observe = (rule: object = { name: topic }, more = {}) =>
      client.observe({ spec: specOf(username, rule), uncached: true, now: Date.now, ...more });
    return { ...names, topic, client, observe };
  }

  it('logs in with TLS, mutual TLS, PLAIN and SCRAM, and again before a session ends', async () => {
    const tls = { ca: secured.ca.cert };
    const { cert, key } = issue('client', { by: secured.ca, format: 'sec1' });
    const sasl = { mechanism: 'SCRAM-SHA-512', username: 'a=b,c', password: passwordFor('scram') };
    await secured.setPassword(sasl.username, sasl.password, 512);
    expect(await reach('tls', { tls })).to.eql([]);
    expect(await reach('mtls', { tls: { ...tls, cert, key } })).to.eql([]);
    expect(await reach('sasl', { sasl: { mechanism: 'PLAIN', ...PLAIN_USER } })).to.eql([]);
    expect(await reach('sasltls', { tls, sasl })).to.eql([]);
    // The session lasts 12 s, and is renewed from 10 s before its end: only then is the changed password noticed.
    await secured.setPassword(sasl.username, 'another', 512);
    await sleep(2100);
    expect(await failureOf(reach('sasltls', { tls, sasl }))).to.match(/^AuthenticationFailed/);
  });

  it('says what to check when a login fails', async () => {
    const tls = { ca: secured.ca.cert };
    const other = issue('other');
    const sasl = { mechanism: 'PLAIN', ...PLAIN_USER };
    const cases = [
      ['tls', { tls: { ca: other.cert } }, /^AuthenticationFailed.*kafka.tls.caSecretRef/],
      ['tls', { tls: {} }, /^AuthenticationFailed.*kafka.tls.caSecretRef/],
      ['tls', {}, /^Unreachable.*kafka.tls and kafka.sasl match its listener/],
      ['mtls', { tls }, /kafka.tls/],
      ['mtls', { tls: { ...tls, cert: other.cert, key: other.key } }, /kafka.tls/],
      ['sasl', {}, /^Unreachable.*kafka.tls and kafka.sasl match its listener/],
      ['sasl', { tls, sasl }, /^Unreachable.*kafka.tls and kafka.sasl match its listener/],
      [
        'sasl',
        { sasl: { ...sasl, password: passwordFor('wrong') } },
        /^AuthenticationFailed.*rejected the PLAIN login of plain/,
      ],
      [
        'sasl',
        { sasl: { ...sasl, mechanism: 'SCRAM-SHA-256' } },
        /^AuthenticationFailed.*rejected the SCRAM-SHA-256 login/,
      ],
      [
        'sasl',
        { sasl: { ...sasl, mechanism: 'SCRAM-SHA-512' } },
        /^AuthenticationFailed.*does not offer SCRAM-SHA-512/,
      ],
      ['tls', { tls, sasl }, /^AuthenticationFailed.*does not offer PLAIN/],
    ] as const;
    for (const [listener, credentials, expected] of cases) {
      const failure = await failureOf(reach(listener, credentials));
      expect(failure).to.match(expected).and.not.include(CANARY);
    }
  });

  it('observes with the ACLs for Observe, and can write nothing with them', async () => {
    const { client, observe, topic, groupId } = await tenant(['Observe']);
    const seen = await observe();
    expect(seen.groups.get('hot').commits.get(topic)).to.eql([0n]);
    expect(seen.broker).to.eql({ count: 1 });
    expect(await client.denials({ groupIds: [groupId, 'foreign'], topics: [topic, 'foreign'] })).to.eql([
      { resource: 'group', name: groupId, operation: 'Read' },
      { resource: 'group', name: 'foreign', operation: 'Read' },
      { resource: 'topic', name: topic, operation: 'Read' },
      { resource: 'topic', name: 'foreign', operation: 'Read' },
    ]);
    const writes = [
      [client.createTopics([{ name: `${topic}2`, partitions: 1, config: {} }]), `Create on topic ${topic}2`],
      [client.addPartitions([{ name: topic, partitions: 2 }]), `Alter on topic ${topic}`],
      [client.setConfigs([{ name: topic, config: { 'retention.ms': '1' } }]), `AlterConfigs on topic ${topic}`],
      [client.commit(groupId, new Map([[topic, [0n]]])), `Read on group ${groupId}`],
    ].map(async ([write, acl]) => expect(await failureOf(write)).to.match(new RegExp(`^Denied.*grant ${acl}$`)));
    await Promise.all(writes);
  });

  it('finds nothing denied with the ACLs for Run, for a group and a topic that do not exist yet too', async () => {
    const { client, topic, groupId } = await tenant(['Run']);
    expect(await client.denials({ groupIds: [groupId, `${groupId}.sp.new`], topics: [topic, `${topic}2`] })).to.eql([]);
  });

  it('never takes a hidden topic, setting or group for absent', async () => {
    const without = (pick) => tenant(['Observe'], pick);
    const noTopic = await without(({ resource }) => resource === 'TOPIC');
    const hidden = new RegExp(`^Denied.*grant Describe on topic ${noTopic.topic}$`);
    expect(await failureOf(noTopic.observe())).to.match(hidden);
    expect(await failureOf(noTopic.observe({ pattern: '.*' }, { alsoTopics: [noTopic.topic] }))).to.match(hidden);
    const noConfig = await without(({ operation }) => operation === 'DescribeConfigs');
    expect(await failureOf(noConfig.observe())).to.match(/^Denied.*grant DescribeConfigs on topic/);
    const noMain = await without(({ resource, prefixed }) => resource === 'GROUP' && !prefixed);
    expect(await failureOf(noMain.observe())).to.match(
      new RegExp(`^Denied.*grant Describe on group ${noMain.groupId}$`),
    );
    const noSplit = await without(({ resource, prefixed }) => resource === 'GROUP' && prefixed);
    expect(await failureOf(noSplit.observe())).to.match(new RegExp(`^Denied.*group prefix ${noSplit.groupId}.sp.$`));
  });

  it('notices a group that becomes hidden while its list is cached', async () => {
    const { observe, groupId, prefix } = await tenant(['Observe']);
    await observe();
    await secured.revoke(
      groupId,
      documentedAcls({ groupId, prefix }, 'Observe').filter(({ name }) => name.endsWith('.sp.')),
    );
    expect(await failureOf(observe(undefined, { uncached: false }))).to.match(/^Denied/);
  });

  it('fails only the caller whose topic is hidden', async () => {
    const { observe, topic } = await tenant(['Observe']);
    const [failure, seen] = await Promise.all([failureOf(observe({ name: 'foreign' })), observe()]);
    expect(failure).to.match(/^Denied.*topic foreign/);
    expect([...seen.topics.keys()]).to.eql([topic]);
  });

  it("sees other readers and the brokers' limits with the optional ACLs", async () => {
    const { observe, topic } = await tenant(['Observe', 'See other readers', "Check the brokers' limits"]);
    await root.commit('another-team', new Map([[topic, [0n]]]));
    const seen = await observe();
    expect(seen.topics.get(topic).otherReaders).to.eql(['another-team']);
    expect(seen.broker.config).to.have.property('message.max.bytes');
  });
});
