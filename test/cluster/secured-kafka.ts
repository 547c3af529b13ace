import { pbkdf2Sync, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import kafkajs from 'kafkajs';
import { compactArray, compactString, flexible, int16, int32, int8, taggedStruct } from '../../src/io/kafka/codec.js';
import { Link } from '../../src/io/kafka/link.js';
import { startKafka } from './kafka.js';
import { freePort, lazy, repository, tempFolder } from './process.js';
import { issue } from './secured-kafka-certificates.js';
import { waitFor } from './wait.js';

/** Every test password holds this word, so that a leak is found however it is quoted. */
export const CANARY = 'c4nary7f3a';
/** With every character that JAAS, properties files, shells or Logstash treat specially and that we allow. */
export const passwordFor = (use: string) => `${CANARY} "\\'$%{é密;=#-${use}`;
export const PLAIN_USER = { username: 'plain', password: passwordFor('plain') };

const PROTOCOLS = { tls: 'SSL', mtls: 'SSL', sasl: 'SASL_PLAINTEXT', sasltls: 'SASL_SSL' };
const MODULES = 'org.apache.kafka.common.security';
const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

export interface Acl {
  resource: 'TOPIC' | 'GROUP' | 'CLUSTER';
  name: string;
  prefixed?: boolean;
  operation: string;
}

/** The rows of the table in docs/security.md for these purposes, so that tests run with exactly what it says. */
export function documentedAcls({ prefix, groupId }: { prefix: string; groupId: string }, ...purposes: string[]): Acl[] {
  const resources = {
    'the topics': { resource: 'TOPIC', name: prefix, prefixed: true },
    'group `<groupId>`': { resource: 'GROUP', name: groupId },
    'group prefix `<groupId>.sp.`': { resource: 'GROUP', name: `${groupId}.sp.`, prefixed: true },
    'group `*`': { resource: 'GROUP', name: '*' },
    'the cluster': { resource: 'CLUSTER', name: 'kafka-cluster' },
  };
  const rows = readFileSync(join(repository, 'docs/security.md'), 'utf8')
    .split('\n')
    .map((line) => line.split('|').map((cell) => cell.trim()))
    .filter(([, purpose]) => purposes.includes(purpose));
  expect(rows.map(([, purpose]) => purpose)).to.include.members(purposes);
  return rows.flatMap(([, , on, grant]) => grant.split(', ').map((operation) => ({ ...resources[on], operation })));
}

const signedBytes = compactArray(int8);
const AlterUserScramCredentials = {
  ...{ name: 'AlterUserScramCredentials', key: 51, version: 0 },
  request: flexible(
    taggedStruct({
      deletions: compactArray(int8),
      upsertions: compactArray(
        taggedStruct({
          username: compactString,
          mechanism: int8,
          rounds: int32,
          salt: signedBytes,
          salted: signedBytes,
        }),
      ),
    }),
  ),
  response: flexible(
    taggedStruct({
      throttle: int32,
      results: compactArray(taggedStruct({ username: compactString, error: int16, text: compactString })),
    }),
  ),
};

/** A properties file is Latin-1, with backslash escapes. */
const asProperty = (text: string) =>
  text.replace(/[^ -[\]-~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

/**
 * A real broker with ACLs and four more listeners. Its PLAINTEXT one stays open to tests, as a super user; so is a
 * client of `tls`, which has no name.
 */
export async function startSecuredKafka() {
  const ca = issue('ca');
  const broker = issue('broker', { by: ca });
  const folder = tempFolder('tls');
  writeFileSync(join(folder, 'broker.pem'), broker.key + broker.cert);
  writeFileSync(join(folder, 'ca.pem'), ca.cert);
  const listeners = { tls: '', mtls: '', sasl: '', sasltls: '' };
  for (const name in listeners) listeners[name] = `127.0.0.1:${await freePort()}`;

  const urls = Object.entries(listeners).map(([name, address]) => `${name.toUpperCase()}://${address}`);
  const properties = {
    listeners: urls.join(),
    'advertised.listeners': urls.join(),
    'listener.security.protocol.map': Object.entries(PROTOCOLS)
      .map(([name, kind]) => `${name.toUpperCase()}:${kind}`)
      .join(),
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': join(folder, 'broker.pem'),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': join(folder, 'ca.pem'),
    'listener.name.mtls.ssl.client.auth': 'required',
    'listener.name.sasl.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256',
    'listener.name.sasltls.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-512',
    'listener.name.sasl.scram-sha-256.sasl.jaas.config': `${MODULES}.scram.ScramLoginModule required;`,
    'listener.name.sasltls.scram-sha-512.sasl.jaas.config': `${MODULES}.scram.ScramLoginModule required;`,
    // Sessions end soon, so that every client has to log in again while it runs.
    'listener.name.sasltls.scram-sha-512.connections.max.reauth.ms': 12_000,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
  };
  const plain = `${MODULES}.plain.PlainLoginModule required user_${PLAIN_USER.username}=${JSON.stringify(PLAIN_USER.password)};`;
  for (const name of ['sasl', 'sasltls'])
    properties[`listener.name.${name}.plain.sasl.jaas.config`] = asProperty(plain);
  const kafka = await startKafka({ properties });

  async function withAdmin<T>(work: (admin: kafkajs.Admin) => Promise<T>) {
    const admin = kafka.client().admin();
    await admin.connect();
    return work(admin).finally(() => admin.disconnect());
  }
  const parseEntry = (user: string, { resource, name, prefixed, operation }: Acl) => ({
    resourceType: AclResourceTypes[resource],
    resourceName: name,
    resourcePatternType: prefixed ? ResourcePatternTypes.PREFIXED : ResourcePatternTypes.LITERAL,
    principal: `User:${user}`,
    host: '*',
    operation: AclOperationTypes[operation.replace(/\B[A-Z]/, '_$&').toUpperCase()],
    permissionType: AclPermissionTypes.ALLOW,
  });
  const change = (user: string, acls: Acl[], count: number, write: (admin, entries) => Promise<unknown>) =>
    withAdmin(async (admin) => {
      const entries = acls.map((acl) => parseEntry(user, acl));
      await write(admin, entries);
      for (const entry of entries)
        await waitFor('the broker to apply an ACL', async () =>
          expect((await admin.describeAcls(entry)).resources).to.have.length(count),
        );
    });

  return {
    kafka,
    ca,
    listeners,
    /** A certificate's user is `CN=<name>`. */
    grant: (user: string, acls: Acl[]) => change(user, acls, 1, (admin, acl) => admin.createAcls({ acl })),
    revoke: (user: string, acls: Acl[]) => change(user, acls, 0, (admin, filters) => admin.deleteAcls({ filters })),

    /** Creates a SCRAM user or changes its password: SHA-256 for the listener `sasl`, SHA-512 for `sasltls`. */
    async setPassword(username: string, password: string, bits: 256 | 512) {
      const salt = randomBytes(16);
      const salted = pbkdf2Sync(password, salt, 4096, bits / 8, `sha${bits}`);
      const user = {
        username,
        mechanism: bits / 256,
        rounds: 4096,
        salt: [...Int8Array.from(salt)],
        salted: [...Int8Array.from(salted)],
      };
      const link = new Link(kafka.address, {}, 60_000);
      const { results } = await link
        .send(AlterUserScramCredentials, () => ({ deletions: [], upsertions: [user] }))
        .finally(() => link.close());
      expect(results[0].error).to.equal(0);
      await waitFor('the broker to know the password', () => {
        const sasl = { mechanism: `SCRAM-SHA-${bits}` as const, username, password };
        const login =
          bits === 256
            ? new Link(listeners.sasl, { sasl }, 60_000)
            : new Link(listeners.sasltls, { sasl, tls: { ca: ca.cert } }, 60_000);
        return login.ready.then(() => true).finally(() => login.close());
      });
    },
  };
}

export const sharedSecuredKafka = lazy(startSecuredKafka);
