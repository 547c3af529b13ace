import { z } from 'zod';
import { hostAndPort, objectName, plainText, secretKey, secretRef } from './fields.js';

const manage = (what: string) =>
  z
    .enum(['Apply', 'Recommend'])
    .default('Apply')
    .describe(`Recommend reports the ${what} and leaves the change to another team.`);

export const kafka = z.strictObject({
  bootstrapServers: z.array(hostAndPort).min(1).max(32).describe('Brokers, as host:port.'),
  tls: z
    .strictObject({
      caSecretRef: secretRef('ca.crt').optional().describe("The brokers' CA, as PEM. Default: the system's roots."),
      clientSecretRef: z
        .strictObject({
          name: objectName.describe("A Secret in the pipeline's namespace."),
          certificateKey: secretKey.optional().describe('Default: tls.crt (cert-manager) or user.crt (Strimzi).'),
          key: secretKey.optional().describe('The private key. Default: tls.key or user.key.'),
        })
        .optional()
        .describe('A client certificate and its key, as PEM, for mutual TLS.'),
    })
    .optional()
    .describe("Connect over TLS; {} trusts the system's roots."),
  sasl: z
    .strictObject({
      mechanism: z.enum(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']).describe('The SASL mechanism.'),
      username: plainText(256).describe('The Kafka user.'),
      passwordSecretRef: secretRef('password').describe("That user's password."),
    })
    .optional()
    .describe('Log in with SASL.'),
  manage: z
    .strictObject({ partitions: manage('topics and partitions needed'), config: manage('topic settings needed') })
    .prefault({})
    .describe('What the operator may change in Kafka.'),
});
export type KafkaSpec = z.output<typeof kafka>;
