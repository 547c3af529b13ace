import { expect } from 'chai';
import { stringify } from 'yaml';
import { sharedMysql } from '../cluster/mysql.js';
import { scenarios } from '../cluster/scenarios.js';
import { issue } from '../cluster/secured-kafka-certificates.js';
import { CANARY, documentedAcls, passwordFor, PLAIN_USER, sharedSecuredKafka } from '../cluster/secured-kafka.js';
import { waitFor } from '../cluster/wait.js';

const WITH_CANAL = ['Run', 'Create and grow topics', 'Change topic settings', 'Run Canal'];
const caSecretRef = { name: 'ca' };
const passwordSecretRef = { name: 'user' };

/** A table for Canal to follow. Its rows are numbered like the producer's records, so the sink counts them. */
async function database(t) {
  const mysql = await sharedMysql();
  const sql = await mysql.connect();
  t.defer(() => sql.end());
  const name = t.namespace;
  const password = passwordFor('mysql');
  await sql.query(
    `CREATE DATABASE ${name}; CREATE TABLE ${name}.items (id INT PRIMARY KEY, note TEXT);
     CREATE USER ${name} IDENTIFIED WITH mysql_native_password BY ?;
     GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${name}`,
    [password],
  );
  await t.secret('mysql', { password });
  const { produced } = t.producer;
  return {
    spec: {
      topics: [],
      canal: {
        mysql: { address: mysql.address, username: name, passwordSecretRef: { name: 'mysql' } },
        tables: [{ match: `${name}\\.items`, topic: `${t.prefix}items` }],
      },
      elasticsearch: null,
      logstash: { output: `elasticsearch { hosts => ["${t.sink.url}"] index => "items" manage_template => false }` },
    },
    async expectARowToArrive() {
      await t.waitForCondition('Ready', { status: 'True' }, 'logs', 180_000);
      const id = produced.get('items') ?? 0;
      await sql.query(`INSERT INTO ${name}.items VALUES (?, ?)`, [id, `serial:items:${id}`]);
      produced.set('items', id + 1);
      await t.expectAllDelivered(180_000);
    },
  };
}

const podsOf = async (t) => (await t.list('Pod')).map(({ metadata }) => metadata.uid);

async function expectEveryPodReplaced(t, rotate) {
  const old = await podsOf(t);
  expect(old, 'Canal and Logstash').to.have.length(2);
  await rotate();
  const replaced = async () =>
    expect(await podsOf(t))
      .to.have.length(2)
      .and.not.include.oneOf(old);
  await waitFor('both pods to be replaced', replaced, 180_000);
}

async function expectNoCanary(t, operator, manifest) {
  const input = stringify(manifest);
  const commands = [
    ['plan', '--live', '-f', '-'],
    ['plan', '--live', '-o', 'json', '-f', '-'],
    ['render', '--live', '-f', '-'],
    ['audit', '--namespace', t.namespace],
  ];
  const places = {
    'the log': t.operatorLog(),
    metrics: await (await fetch(`${operator.url}/metrics`)).text(),
    objects: await t.kubectl('get', 'sp,events,configmaps,deployments,statefulsets,pods,pvc', '-o', 'json'),
    "Secrets' metadata": JSON.stringify((await t.list('Secret')).map(({ metadata }) => metadata)),
  };
  for (const { metadata } of await t.list('Pod')) places[metadata.name] = await t.logs(metadata.name);
  for (const args of commands) {
    const { stdout, stderr } = await t.command(args, { input });
    expect(stdout, `${args.join(' ')}: ${stderr}`).to.include('logs');
    places[args.join(' ')] = stdout + stderr;
  }
  // In base64 it has three spellings, by where it starts.
  const encoded = ['', '.', '..'].map((pad) =>
    Buffer.from(pad + CANARY)
      .toString('base64')
      .slice(3, 12),
  );
  for (const [place, text] of Object.entries<string>(places)) {
    expect(text, place).to.not.equal('');
    expect(
      [CANARY, ...encoded].filter((form) => text.includes(form)),
      `the password in ${place}`,
    ).to.eql([]);
  }
}

const fixture = async () => ({ kafka: (await sharedSecuredKafka()).kafka });

scenarios(
  'pipelines on a secured Kafka, with the documented ACLs',
  { concurrency: 3, timeoutMs: 480_000, fixture },
  (scenario) => {
    scenario('runs over TLS with SCRAM, follows a new password, and shows none anywhere', async (t) => {
      const { ca, listeners, grant, setPassword } = await sharedSecuredKafka();
      const username = t.namespace;
      const { spec, expectARowToArrive } = await database(t);
      await setPassword(username, passwordFor('first'), 512);
      await grant(username, documentedAcls(t, ...WITH_CANAL));
      await t.secret('ca', { 'ca.crt': ca.cert });
      await t.secret('user', { password: `${passwordFor('first')}\n` });
      await t.secret('es', { password: passwordFor('es') });
      const manifest = t.manifest({
        ...spec,
        kafka: {
          bootstrapServers: [listeners.sasltls],
          tls: { caSecretRef },
          sasl: { mechanism: 'SCRAM-SHA-512', username, passwordSecretRef },
        },
        elasticsearch: { username: 'logstash', passwordSecretRef: { name: 'es' } },
        logstash: {},
      });
      const operator = await t.startOperator({ args: ['--log-level', 'debug'] });
      await t.apply(manifest);
      const refusal = await t.waitForCondition('Ready', { reason: 'SecretInvalid' });
      expect(refusal.message).to.include('line break').and.not.include(CANARY);
      await t.secret('user', { password: passwordFor('first') });
      await expectARowToArrive();

      await expectEveryPodReplaced(t, async () => {
        const running = await podsOf(t);
        await t.secret('user', { password: passwordFor('second') });
        const rejection = await t.waitForCondition('Ready', { reason: 'KafkaAuthenticationFailed' });
        expect(rejection.message).to.not.include(CANARY);
        expect(await podsOf(t), 'pods while Kafka rejects the new password').to.have.members(running);
        await setPassword(username, passwordFor('second'), 512);
      });
      await expectARowToArrive();
      await expectNoCanary(t, operator, manifest);
    });

    scenario("runs with mutual TLS, from cert-manager's EC key and then from Strimzi's RSA key", async (t) => {
      const { ca, listeners, grant, revoke } = await sharedSecuredKafka();
      const { spec, expectARowToArrive } = await database(t);
      const acls = documentedAcls(t, ...WITH_CANAL);
      const first = issue('first', { by: issue('intermediate', { by: ca, authority: true }), format: 'sec1' });
      await grant('CN=first', acls);
      await t.secret('ca', { 'ca.crt': issue('retired').cert + ca.cert });
      await t.secret('user', { 'tls.crt': first.cert, 'tls.key': first.key });
      await t.startOperator();
      await t.applyPipeline({
        ...spec,
        kafka: { bootstrapServers: [listeners.mtls], tls: { caSecretRef, clientSecretRef: { name: 'user' } } },
      });
      await expectARowToArrive();

      const second = issue('second', { by: ca });
      await grant('CN=second', acls);
      const data = { 'tls.crt': null, 'tls.key': null, 'user.crt': btoa(second.cert), 'user.key': btoa(second.key) };
      await expectEveryPodReplaced(t, () => t.patch('Secret', 'user', { data }));
      await revoke('CN=first', acls);
      await expectARowToArrive();
      const derivedWrites = (await t.operatorWrites()).filter((write) => JSON.stringify(write).includes('secrets'));
      expect(derivedWrites, 'one write of the converted Secret for each certificate').to.have.length(2);
    });

    scenario('runs with PLAIN', async (t) => {
      const { listeners, grant } = await sharedSecuredKafka();
      const { spec, expectARowToArrive } = await database(t);
      const { username, password } = PLAIN_USER;
      await grant(username, documentedAcls(t, ...WITH_CANAL));
      await t.secret('user', { password });
      await t.startOperator();
      await t.applyPipeline({
        ...spec,
        kafka: { bootstrapServers: [listeners.sasl], sasl: { mechanism: 'PLAIN', username, passwordSecretRef } },
      });
      await expectARowToArrive();
    });

    scenario('names a missing ACL before a move begins, and changes nothing while a topic is hidden', async (t) => {
      const { listeners, grant, revoke, setPassword } = await sharedSecuredKafka();
      const username = t.namespace;
      const [hot, cold] = [await t.createTopic('hot', 1), await t.createTopic('cold', 1)];
      const acls = documentedAcls(t, 'Run', 'Create and grow topics', 'Change topic settings');
      const [splits] = acls.filter(({ name }) => name.endsWith('.sp.'));
      await setPassword(username, passwordFor('moves'), 256);
      await grant(username, [...acls.filter((acl) => acl !== splits), { ...splits, operation: 'Describe' }]);
      await t.secret('user', { password: passwordFor('moves') });
      const rest = { pattern: `${t.prefix}.*`, ordering: 'None' };
      await t.startOperator();
      await t.applyPipeline({
        kafka: {
          bootstrapServers: [listeners.sasl],
          sasl: { mechanism: 'SCRAM-SHA-256', username, passwordSecretRef },
        },
        logstash: { startFrom: 'Earliest' },
      });
      await t.waitForCondition('Settled');
      for (const topic of [hot, cold]) t.producer.rate(topic, 20);
      const readers = async () => (await t.list('Deployment')).map(({ spec }) => spec);

      const beforeMove = await readers();
      const own = { name: hot, ordering: 'None', group: 'own' };
      await t.editPipeline({ topics: [own, rest] });
      const stalled = await t.waitForCondition('Stalled', { status: 'True', reason: 'MissingAcl' });
      expect(stalled.message).to.include(`Read on group ${t.groupId}.sp.own`);
      expect(await readers()).to.eql(beforeMove);

      await grant(username, [splits]);
      await revoke(username, [{ ...splits, operation: 'Describe' }]);
      await t.editPipeline({ topics: [{ ...own, partitions: { min: 2 }, config: { 'segment.ms': '700000' } }, rest] });
      await t.waitForCondition('Settled', { status: 'True' }, 'logs', 180_000);
      expect((await t.events()).map(({ reason }) => reason)).to.include.members([
        'OffsetsCopied',
        'PartitionsAdded',
        'TopicConfigured',
      ]);

      const beforeHiding = await readers();
      const onTopics = acls.filter(({ resource }) => resource === 'TOPIC');
      await revoke(username, onTopics);
      await waitFor('the hidden topic to be named', async () =>
        expect((await t.waitForCondition('Ready', { reason: 'KafkaDenied' })).message).to.include(
          `grant Describe on topic ${cold}`,
        ),
      );
      expect(await readers()).to.eql(beforeHiding);
      await grant(username, onTopics);
      await t.waitForCondition('Ready');
      expect(await readers()).to.eql(beforeHiding);
      await t.expectAllDelivered();
    });
  },
);
