import { z } from 'zod';
import { cel, plainText, secretRef } from './fields.js';
import { duration } from './units.js';

const LOGIN = 'give username with passwordSecretRef, or apiKeySecretRef, or neither';
const TARGET = 'give either index or dataStream';

const host = z
  .string()
  .max(512)
  .regex(
    /^https?:\/\/([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(\/[a-zA-Z0-9._~/-]*)?$/,
    'must be a URL with no password in it, such as https://elasticsearch:9200',
  );

export const elasticsearch = z
  .strictObject({
    hosts: z.array(host).min(1).max(32).describe('URLs of Elasticsearch.'),
    username: plainText(256).optional().describe('The user that writes.'),
    passwordSecretRef: secretRef('password').optional().describe("That user's password."),
    apiKeySecretRef: secretRef('api-key').optional().describe('An API key, as id:key, in place of a user.'),
    caSecretRef: secretRef('ca.crt').optional().describe("Its CA, as PEM. Default: the system's roots."),
    index: plainText(255).optional().describe('The index. Default: the topic in lower case, then -%{+YYYY-MM-dd}.'),
    dataStream: plainText(255).optional().describe('A data stream to write to, as type-dataset-namespace.'),
    documentId: z
      .enum(['Auto', 'Record'])
      .default('Auto')
      .describe('Record derives the id from the Kafka record, so that a replay overwrites instead of duplicating.'),
    lifecycle: z
      .strictObject({
        warmAfter: duration.optional().describe('The age at which an index moves to warm nodes.'),
        deleteAfter: duration.optional().describe('The age at which an index is deleted.'),
        applyToExisting: z.boolean().optional().describe('Attach the policy to existing indices too.'),
        allowDataRemoval: z.boolean().optional().describe('Attach it even to indices that it would delete at once.'),
      })
      .optional()
      .describe("An ILM policy for this pipeline's indices."),
  })
  .refine((es) => !es.username === !es.passwordSecretRef && !(es.username && es.apiKeySecretRef), LOGIN)
  .refine((es) => !(es.index && es.dataStream), TARGET)
  .meta(
    cel(
      {
        rule: 'has(self.username) == has(self.passwordSecretRef) && !(has(self.username) && has(self.apiKeySecretRef))',
        message: LOGIN,
      },
      { rule: '!(has(self.index) && has(self.dataStream))', message: TARGET },
    ),
  );
export type ElasticsearchSpec = z.output<typeof elasticsearch>;
