import type { KafkaSpec } from '../../api/kafka.js';
import type { Pipeline } from '../../api/pipeline.js';
import { childName } from '../model/names.js';
import { secretEnv } from './parts.js';

/** The owned Secret that holds the user's credentials in the forms that Java's Kafka clients read. */
export const derivedSecretName = ({ metadata }: Pipeline) => childName(metadata.name, 'kafka');

/** Its keys. Logstash reads PEM; the Kafka client in Canal is older than that, and needs PKCS#12. */
export const DERIVED = {
  jaas: 'sasl.jaas.config',
  pemKeyStore: 'keystore.pem',
  keyStore: 'keystore.p12',
  trustStore: 'truststore.p12',
};

/** The format demands one. It protects nothing: the Secret that holds the store does. */
export const STORE_PASSWORD = 'syncpipeline';

const FOLDER = '/etc/syncpipeline/kafka';
const JAAS_ENV = 'SYNCPIPELINE_KAFKA_JAAS';

function protocolOf({ tls, sasl }: KafkaSpec): string {
  const transport = tls ? 'SSL' : 'PLAINTEXT';
  return sasl ? `SASL_${transport}` : transport;
}

/** One key of a Secret as one file, and nothing else of that Secret. */
function mounted(store: 'truststore' | 'keystore', secretName: string, key: string, file: string) {
  const name = `kafka-${store}`;
  return {
    path: `${FOLDER}/${store}/${file}`,
    volume: { name, secret: { secretName, items: [{ key, path: file }], defaultMode: 0o440 } },
    volumeMount: { name, mountPath: `${FOLDER}/${store}`, readOnly: true },
  };
}

function podParts(pipeline: Pipeline, jaasEnv: string, stores: (ReturnType<typeof mounted> | undefined)[]) {
  const files = stores.filter((store) => store !== undefined);
  return {
    env: secretEnv(jaasEnv, pipeline.spec.kafka.sasl && { name: derivedSecretName(pipeline), key: DERIVED.jaas }),
    volumes: files.map(({ volume }) => volume),
    volumeMounts: files.map(({ volumeMount }) => volumeMount),
  };
}

/** Options of the kafka input, and what its container needs for them. */
export function logstashKafkaSecurity(pipeline: Pipeline) {
  const { kafka } = pipeline.spec;
  const { tls, sasl } = kafka;
  const trust = tls?.caSecretRef && mounted('truststore', tls.caSecretRef.name, tls.caSecretRef.key, 'ca.pem');
  const identity =
    tls?.clientSecretRef && mounted('keystore', derivedSecretName(pipeline), DERIVED.pemKeyStore, DERIVED.pemKeyStore);
  const options: Record<string, string> = {
    ...((tls ?? sasl) && { security_protocol: protocolOf(kafka) }),
    ...(trust && { ssl_truststore_type: 'PEM', ssl_truststore_location: trust.path }),
    ...(identity && { ssl_keystore_type: 'PEM', ssl_keystore_location: identity.path }),
    ...(sasl && { sasl_mechanism: sasl.mechanism, sasl_jaas_config: `\${${JAAS_ENV}}` }),
  };
  return { options, ...podParts(pipeline, JAAS_ENV, [trust, identity]) };
}

/** Lines of canal.properties, and what its container needs for them. One variable has dots, which sh would drop. */
export function canalKafkaSecurity(pipeline: Pipeline) {
  const { kafka } = pipeline.spec;
  const { tls, sasl } = kafka;
  const secret = derivedSecretName(pipeline);
  const trust = tls?.caSecretRef && mounted('truststore', secret, DERIVED.trustStore, DERIVED.trustStore);
  const identity = tls?.clientSecretRef && mounted('keystore', secret, DERIVED.keyStore, DERIVED.keyStore);
  const store = (kind: string, path: string) => ({
    [`kafka.ssl.${kind}.type`]: 'PKCS12',
    [`kafka.ssl.${kind}.location`]: path,
    [`kafka.ssl.${kind}.password`]: STORE_PASSWORD,
  });
  // An env var of a key's own name overrides it, provided that the file has the key too.
  const jaasKey = 'kafka.sasl.jaas.config';
  const properties: Record<string, string> = {
    ...((tls ?? sasl) && { 'kafka.security.protocol': protocolOf(kafka) }),
    ...(trust && store('truststore', trust.path)),
    ...(identity && store('keystore', identity.path)),
    ...(sasl && { 'kafka.sasl.mechanism': sasl.mechanism, [jaasKey]: '' }),
  };
  return { properties, ...podParts(pipeline, jaasKey, [trust, identity]) };
}
