import { createHash, type KeyObject, type X509Certificate } from 'node:crypto';
import { ownCanalOf } from '../../api/canal.js';
import type { ElasticsearchSpec } from '../../api/elasticsearch.js';
import type { KafkaSpec } from '../../api/kafka.js';
import type { Spec } from '../../api/pipeline.js';
import { DERIVED, STORE_PASSWORD } from '../../core/pods/kafka-security.js';
import { CLIENT, CLIENT_CERTIFICATE, readValues, type ReadSecret } from './references.js';
import { certificatesOf, invalid, privateKeyOf, textOf, type SecretValue } from './values.js';

export { CredentialsError } from './values.js';
export type { ReadSecret };

/** Certificates and keys are PEM. */
export interface KafkaCredentials {
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { mechanism: NonNullable<KafkaSpec['sasl']>['mechanism']; username: string; password: string };
}

export interface ElasticsearchCredentials {
  username?: string;
  password?: string;
  /** As id:key. */
  apiKey?: string;
  ca?: string;
}

export interface Credentials {
  kafka: KafkaCredentials;
  elasticsearch?: ElasticsearchCredentials;
  /** The base64 `data` of the Secret `derivedSecretName`, if the pods need one. Equal input gives equal bytes. */
  derived?: Record<string, string>;
  /** Digests that change with any referenced value, with those that Logstash uses, and with those that Canal uses. */
  version: string;
  logstashVersion: string;
  canalVersion: string;
}

type Values = Map<string, SecretValue>;

interface Tls {
  authorities?: X509Certificate[];
  identity?: { key: KeyObject; chain: X509Certificate[] };
}

/** Parsing keys in every pass would cost more than the rest of the pass. */
const resolved = new WeakMap<Spec, Credentials>();

/** Reads and checks every Secret that a spec refers to. A fault in one is a CredentialsError. */
export async function resolveCredentials(spec: Spec, readSecret: ReadSecret): Promise<Credentials> {
  const values = await readValues(spec, readSecret);
  const version = versionOf(values, () => true);
  const known = resolved.get(spec);
  if (known?.version === version) return known;

  for (const [field, value] of values) {
    if (field.endsWith('caSecretRef')) certificatesOf(value);
    else if (!field.startsWith(CLIENT)) textOf(value);
  }
  const tls = tlsOf(values);
  const kafka = kafkaOf(spec.kafka, tls, values);
  const credentials = {
    kafka,
    elasticsearch: spec.elasticsearch && elasticsearchOf(spec.elasticsearch, values),
    derived: await derive(spec, kafka, tls),
    version,
    logstashVersion: versionOf(values, (field) => !field.startsWith('canal.')),
    canalVersion: versionOf(values, (field) => field.startsWith('canal.') || field.startsWith('kafka.')),
  };
  resolved.set(spec, credentials);
  return credentials;
}

/** It goes into pod annotations. Salted with the Secret's uid, it gives their readers no way to test a guess. */
function versionOf(values: Values, concerns: (field: string) => boolean): string {
  const hash = createHash('sha256');
  for (const [field, { uid, bytes }] of values)
    if (concerns(field)) hash.update(JSON.stringify([field, uid, bytes.length])).update(bytes);
  return hash.digest('hex').slice(0, 16);
}

const pemOf = (certificates: X509Certificate[]) => certificates.map(String).join('');

function tlsOf(values: Values): Tls {
  const ca = values.get('kafka.tls.caSecretRef');
  const [certificate, privateKey] = [values.get(CLIENT_CERTIFICATE), values.get(CLIENT)];
  const authorities = ca && certificatesOf(ca);
  if (!certificate || !privateKey) return { authorities };
  const chain = certificatesOf(certificate);
  const key = privateKeyOf(privateKey);
  if (!chain[0]?.checkPrivateKey(key))
    throw invalid(privateKey, `is not the key of the first certificate in ${certificate.key}`);
  return { authorities, identity: { key, chain } };
}

function kafkaOf({ tls, sasl }: KafkaSpec, { authorities, identity }: Tls, values: Values): KafkaCredentials {
  const password = values.get('kafka.sasl.passwordSecretRef');
  return {
    tls: tls && {
      ca: authorities && pemOf(authorities),
      cert: identity && pemOf(identity.chain),
      // Java reads only PKCS#8, and cert-manager writes PKCS#1 and SEC 1.
      key: identity?.key.export({ type: 'pkcs8', format: 'pem' }).toString(),
    },
    sasl: sasl && password && { mechanism: sasl.mechanism, username: sasl.username, password: textOf(password) },
  };
}

function elasticsearchOf({ username }: ElasticsearchSpec, values: Values): ElasticsearchCredentials {
  const [password, apiKey, ca] = ['password', 'apiKey', 'ca'].map((name) =>
    values.get(`elasticsearch.${name}SecretRef`),
  );
  if (apiKey && !/^[^:]+:[^:]+$/.test(textOf(apiKey)))
    throw invalid(apiKey, 'must be id:key, as Logstash takes it, and not the encoded form');
  return {
    username,
    password: password && textOf(password),
    apiKey: apiKey && textOf(apiKey),
    ca: ca && pemOf(certificatesOf(ca)),
  };
}

function jaasOf({ mechanism, username, password }: NonNullable<KafkaCredentials['sasl']>): string {
  const module = mechanism === 'PLAIN' ? 'plain.PlainLoginModule' : 'scram.ScramLoginModule';
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;
  return `org.apache.kafka.common.security.${module} required username=${quoted(username)} password=${quoted(password)};`;
}

async function derive(spec: Spec, { tls, sasl }: KafkaCredentials, { authorities, identity }: Tls) {
  const files = new Map<string, Buffer>();
  if (sasl) files.set(DERIVED.jaas, Buffer.from(jaasOf(sasl)));
  if (tls?.key) files.set(DERIVED.pemKeyStore, Buffer.from(tls.key + tls.cert));
  if (tls && ownCanalOf(spec)) {
    // Its library is large, and few pipelines need it.
    const { keyStore, trustStore } = await import('./pkcs12.js');
    if (authorities) files.set(DERIVED.trustStore, trustStore(authorities, STORE_PASSWORD));
    if (identity) files.set(DERIVED.keyStore, keyStore(identity.key, identity.chain, STORE_PASSWORD));
  }
  return files.size > 0
    ? Object.fromEntries([...files].map(([key, bytes]) => [key, bytes.toString('base64')]))
    : undefined;
}
