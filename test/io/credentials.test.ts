import { expect } from 'chai';
import forge from 'node-forge';
import { pipelineSchema } from '../../src/api/pipeline.js';
import {
  canalKafkaSecurity,
  derivedSecretName,
  logstashKafkaSecurity,
  STORE_PASSWORD,
} from '../../src/core/pods/kafka-security.js';
import { CredentialsError, resolveCredentials } from '../../src/io/secrets/credentials.js';
import { issue } from '../cluster/secured-kafka-certificates.js';

const pipelineOf = (kafka = {}, more = {}) =>
  pipelineSchema.parse({
    apiVersion: 'syncpipeline.dev/v1alpha1',
    kind: 'SyncPipeline',
    metadata: { name: 'logs' },
    spec: {
      kafka: { bootstrapServers: ['kafka:9092'], ...kafka },
      topics: [{ name: 'a', ordering: 'None' }],
      logstash: { groupId: 'g', output: 'null {}' },
      ...more,
    },
  });
const resolve = ({ spec }, secrets, uid = 'uid') =>
  resolveCredentials(
    spec,
    async (name) =>
      secrets[name] && {
        uid,
        data: Object.fromEntries(Object.entries<string>(secrets[name]).map(([key, v]) => [key, Buffer.from(v)])),
      },
  );
const failureOf = (promise) =>
  promise.then(
    () => 'it succeeded',
    (error) => (error instanceof CredentialsError ? `${error.reason}: ${error.message}` : Promise.reject(error)),
  );
const text = (base64) => Buffer.from(base64, 'base64').toString();

const sasl = { mechanism: 'SCRAM-SHA-512', username: 'a\\b', passwordSecretRef: { name: 'user' } };
const tls = { caSecretRef: { name: 'ca' }, clientSecretRef: { name: 'user' } };
const canal = {
  mysql: { address: 'mysql:3306', username: 'canal', passwordSecretRef: { name: 'mysql' } },
  tables: [{ match: 'shop\\.orders', topic: 'orders' }],
};
const elasticsearch = { hosts: ['https://es:9200'], apiKeySecretRef: { name: 'es' } };

describe('credentials', () => {
  let ca, client, secrets;
  before(() => {
    ca = issue('ca');
    client = issue('client', { by: ca, format: 'pkcs1' });
    secrets = {
      ca: { 'ca.crt': ca.cert },
      user: { password: 'p"w\\', 'tls.crt': client.cert, 'tls.key': client.key },
      mysql: { password: 'm' },
      es: { 'api-key': 'id:key' },
    };
  });

  it("needs nothing for a plain cluster, whatever a pod template's fields are called", async () => {
    const volumes = [{ name: 'v', csi: { driver: 'd', nodePublishSecretRef: { name: 'theirs' } } }];
    const pipeline = pipelineOf(
      {},
      { logstash: { groupId: 'g', output: 'null {}', podTemplate: { spec: { volumes } } } },
    );
    expect(await resolve(pipeline, {})).to.include({ derived: undefined, elasticsearch: undefined });
    expect(logstashKafkaSecurity(pipeline)).to.eql({ options: {}, env: [], volumes: [], volumeMounts: [] });
  });

  it('quotes a login for JAAS', async () => {
    const { kafka, derived } = await resolve(pipelineOf({ sasl }), secrets);
    expect(kafka.sasl.password).to.equal('p"w\\');
    expect(text(derived['sasl.jaas.config'])).to.equal(
      'org.apache.kafka.common.security.scram.ScramLoginModule required username="a\\\\b" password="p\\"w\\\\";',
    );
  });

  it("gives the same result for Strimzi's keys, and for PEM with a BOM, CRLF and comments", async () => {
    const messy = (pem) => `\uFEFF${pem}\n# issued today\n`.replaceAll('\n', '\r\n');
    const clean = await resolve(pipelineOf({ tls }), secrets);
    const other = await resolve(pipelineOf({ tls }), {
      ca: { 'ca.crt': messy(ca.cert) },
      user: { 'user.crt': messy(client.cert), 'user.key': messy(client.key) },
    });
    expect([other.kafka, other.derived]).to.eql([clean.kafka, clean.derived]);
    expect(text(clean.derived['keystore.pem']))
      .to.match(/^-----BEGIN PRIVATE KEY-----\n/)
      .and.include(client.cert);
  });

  it('makes the same key stores every time', async () => {
    const { derived } = await resolve(pipelineOf({ tls }, { canal }), secrets);
    expect((await resolve(pipelineOf({ tls }, { canal }), secrets)).derived).to.eql(derived);
    const store = forge.pkcs12.pkcs12FromAsn1(
      forge.asn1.fromDer(forge.util.decode64(derived['keystore.p12'])),
      STORE_PASSWORD,
    );
    const [key, certificate] = store.safeContents[0].safeBags;
    expect(forge.pki.privateKeyToPem(key.key).replaceAll('\r', '')).to.equal(client.key);
    expect(certificate.cert.subject.getField('CN').value).to.equal('client');
  });

  it('derives exactly the keys that the pods refer to', async () => {
    for (const kafka of [{ tls: {} }, { sasl }, { tls }, { sasl, tls: { caSecretRef: tls.caSecretRef } }])
      for (const more of [{}, { canal }]) {
        const pipeline = pipelineOf(kafka, more);
        const pods = [logstashKafkaSecurity(pipeline), ...(more.canal ? [canalKafkaSecurity(pipeline)] : [])];
        const used = pods
          .flatMap(({ env, volumes }) => [
            ...env.map(({ valueFrom }) => valueFrom.secretKeyRef),
            ...volumes.map(({ secret }) => ({ name: secret.secretName, key: secret.items[0].key })),
          ])
          .flatMap(({ name, key }) => (name === derivedSecretName(pipeline) ? [key] : []));
        expect(Object.keys((await resolve(pipeline, secrets)).derived ?? {})).to.have.members([...new Set(used)]);
      }
  });

  it('changes a version only for the values that its pods use', async () => {
    const pipeline = pipelineOf({ sasl }, { canal, elasticsearch });
    const before = await resolve(pipeline, secrets);
    const changedBy = async (edit, uid?) => {
      const after = await resolve(pipeline, { ...secrets, ...edit }, uid);
      return ['version', 'logstashVersion', 'canalVersion'].filter((name) => after[name] !== before[name]).join();
    };
    expect(await changedBy({ user: { ...secrets.user, unused: 'x' } })).to.equal('');
    expect(await changedBy({ mysql: { password: 'new' } })).to.equal('version,canalVersion');
    expect(await changedBy({ es: { 'api-key': 'id:new' } })).to.equal('version,logstashVersion');
    expect(await changedBy({ user: { password: 'new' } })).to.equal('version,logstashVersion,canalVersion');
    expect(await changedBy({}, 'another uid')).to.equal('version,logstashVersion,canalVersion');
  });

  it('names the field, the Secret and the fault, and never the value', async () => {
    const pipeline = pipelineOf({ sasl, tls }, { canal, elasticsearch });
    const user = (edit) => ({ user: { ...secrets.user, ...edit } });
    const cases = [
      [{ mysql: undefined }, /^SecretMissing: spec.canal.mysql.passwordSecretRef: Secret mysql does not exist/],
      [{ user: { password: 'x' } }, /^SecretMissing: .*Secret user has no key tls.crt or user.crt/],
      [
        user({ password: 'hush\n' }),
        /^SecretInvalid: spec.kafka.sasl.passwordSecretRef: key password of Secret user ends in a line break/,
      ],
      [user({ password: 'hush${X}' }), /would expand/],
      [user({ password: '' }), /is empty/],
      [user({ password: '\uFEFFhush' }), /byte order mark/],
      [user({ password: Buffer.from('\uFEFFhush', 'utf16le') }), /not UTF-8/],
      [{ mysql: { password: 'hush#{' } }, /Canal would expand/],
      [{ mysql: { password: 'hush ' } }, /Canal would drop/],
      [{ es: { 'api-key': 'hush' } }, /must be id:key/],
      [{ ca: { 'ca.crt': 'hush' } }, /no PEM certificate/],
      [{ ca: { 'ca.crt': ca.cert.replace(/\n.*\n/, '\nhush\n') } }, /damaged certificate/],
      [user({ 'tls.key': 'hush' }), /no PEM private key/],
      [user({ 'tls.key': '-----BEGIN ENCRYPTED PRIVATE KEY-----\nhush' }), /without a passphrase/],
      [user({ 'tls.key': ca.key }), /is not the key of the first certificate in tls.crt/],
    ] as const;
    for (const [edit, expected] of cases)
      expect(await failureOf(resolve(pipeline, { ...secrets, ...edit })))
        .to.match(expected)
        .and.not.include('hush');
  });
});
