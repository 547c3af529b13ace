import { z } from 'zod';
import { cel, plainText, secretRef } from './fields.js';
import { lifecycle } from './lifecycle.js';
import { checkCodec } from './logstash-syntax/index.js';
import { RECORD_CODECS, recordCodecOf } from './record-codec.js';

const LOGIN = 'give username with passwordSecretRef, or apiKeySecretRef, or neither';
const TARGET = 'give either index or dataStream';
const STREAM_LIFECYCLE = "a data stream's own template sets its lifecycle: remove lifecycle, or use index";
const STREAM_ID = 'a data stream never overwrites a document: remove documentId, or use index';

const host = z
  .string()
  .max(512)
  .regex(
    /^https?:\/\/([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(\/[a-zA-Z0-9._~/-]*)?$/,
    'must be a URL with no password in it, such as https://elasticsearch:9200',
  );

/** Elasticsearch refuses each document for an index with a bad name, and Logstash drops it. */
const index = plainText(255).refine(
  (text) => !/^[-_+]|[\p{Lu}\\/*?<>|\s,#:]/u.test(text.replace(/%\{[^{}]*\}|%\{\{[^{}]*\}\}/g, 'x')),
  'must be in lower case, start with none of - _ + and hold no space or \\ / * ? < > | , # :, such as app-%{+YYYY-MM-dd}',
);

const dataStream = z
  .string()
  .max(255)
  .regex(
    /^(logs|metrics|synthetics|traces)-[a-z0-9_.]{1,100}-[a-z0-9_.-]{1,100}$/,
    'must be type-dataset-namespace in lower case, such as logs-shop-default',
  );

const hosts = z
  .array(host)
  .min(1)
  .max(32)
  .refine((urls) => new Set(urls.map((url) => url.startsWith('https:'))).size < 2, 'must be all https or all http');

export const elasticsearch = z
  .strictObject({
    hosts: hosts.describe('URLs of Elasticsearch.'),
    username: plainText(256).optional().describe('The user that writes.'),
    passwordSecretRef: secretRef('password').optional().describe("That user's password."),
    apiKeySecretRef: secretRef('api-key').optional().describe('An API key, as id:key, in place of a user.'),
    caSecretRef: secretRef('ca.crt').optional().describe("Its CA, as PEM. Default: the system's roots."),
    index: index.optional().describe('The index. Default: the topic in lower case, then -%{+YYYY-MM-dd}.'),
    dataStream: dataStream.optional().describe('A data stream to write to, as type-dataset-namespace.'),
    documentId: z
      .enum(['Auto', 'Record'])
      .default('Auto')
      .describe('Record derives the id from the Kafka record, so that a replay overwrites instead of duplicating.'),
    lifecycle: lifecycle.optional().describe("An ILM policy for this pipeline's indices."),
  })
  .refine((es) => !es.username === !es.passwordSecretRef && !(es.username && es.apiKeySecretRef), LOGIN)
  .refine((es) => !(es.index && es.dataStream), TARGET)
  .refine((es) => !(es.dataStream && es.lifecycle), STREAM_LIFECYCLE)
  .refine((es) => !(es.dataStream && es.documentId === 'Record'), STREAM_ID)
  .meta(
    cel(
      {
        rule: 'has(self.username) == has(self.passwordSecretRef) && !(has(self.username) && has(self.apiKeySecretRef))',
        message: LOGIN,
      },
      { rule: '!(has(self.index) && has(self.dataStream))', message: TARGET },
      { rule: '!(has(self.dataStream) && has(self.lifecycle))', message: STREAM_LIFECYCLE },
    ),
  );
export type ElasticsearchSpec = z.output<typeof elasticsearch>;

export function checkDocumentId(
  { elasticsearch, logstash }: { elasticsearch?: ElasticsearchSpec; logstash: { codec: string } },
  context: z.RefinementCtx,
): void {
  if (elasticsearch?.documentId !== 'Record' || checkCodec(logstash.codec) || recordCodecOf(logstash.codec)) return;
  const message = `Record cannot tell this codec's events apart: use Auto, or set logstash.codec to ${RECORD_CODECS}`;
  context.addIssue({ code: 'custom', path: ['elasticsearch', 'documentId'], message });
}
