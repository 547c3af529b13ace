import { z } from 'zod';
import { cel, plainText, secretRef } from './fields.js';
import { lifecycle } from './lifecycle.js';

const LOGIN = 'give username with passwordSecretRef, or apiKeySecretRef, or neither';
const TARGET = 'give either index or dataStream';
const STREAM_LIFECYCLE = "a data stream's own template sets its lifecycle: remove lifecycle, or use index";
const KEY_NEEDS_TLS = 'Logstash sends an API key only over TLS: use https hosts, or username and passwordSecretRef';
const ID_MODES = ['Auto', 'Record', 'None'];

export const elasticsearchUrl = z
  .string()
  .max(512)
  .regex(
    /^https?:\/\/([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(\/[a-zA-Z0-9._~/-]*)?$/,
    'must be a URL with no password in it, such as https://elasticsearch:9200',
  );

/** Elasticsearch refuses each document for an index with a bad name. */
const index = plainText(255).refine(
  (text) => !/^[-_+]|[\p{Lu}\\/*?<>|\s,#:]/u.test(text.replace(/%\{[^{}]*\}|%\{\{[^{}]*\}\}/g, 'x')),
  'must be in lower case, start with none of - _ + and hold no space or \\ / * ? < > | , # :, such as app-%{+YYYY-MM-dd}',
);

/** Nothing of a refused event may decide where it is kept, or keeping it could fail too. */
const rejectedIndex = z
  .string()
  .max(200)
  .regex(
    /^[a-z0-9][a-z0-9._-]*(%[{][+][YyMdw._-]+[}])?$/,
    'must be a name in lower case, which may end in a date, such as rejected-shop-%{+YYYY-MM-dd}',
  );

const rejected = z
  .strictObject({
    index: rejectedIndex
      .optional()
      .describe('Where they are kept. Default: syncpipeline-rejected-<namespace>.<name>_%{+YYYY-MM-dd}.'),
    drop: z.boolean().optional().describe('Count them, and keep none.'),
  })
  .refine(({ index, drop }) => !(index && drop), 'give either index or drop: true');

const documentId = plainText(512).refine(
  (text) => ID_MODES.includes(text) || /%\{[^{}+][^{}]*\}/.test(text),
  'must be Auto, None, or a format with a field in it, such as "%{order_id}"',
);

const dataStream = z
  .string()
  .max(255)
  .regex(
    /^(logs|metrics|synthetics|traces)-[a-z0-9_.]{1,100}-[a-z0-9_.-]{1,100}$/,
    'must be type-dataset-namespace in lower case, such as logs-shop-default',
  );

const hosts = z
  .array(elasticsearchUrl)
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
    documentId: documentId
      .default('Auto')
      .describe(
        "Auto (or Record): made from the Kafka record, so that reading it again adds no copy. None: Elasticsearch's own. Or a format, such as %{order_id}.",
      ),
    rejected: rejected.optional().describe('Documents that Elasticsearch refuses.'),
    lifecycle: lifecycle.optional().describe("An ILM policy for this pipeline's indices."),
  })
  .refine((es) => !es.username === !es.passwordSecretRef && !(es.username && es.apiKeySecretRef), LOGIN)
  .refine((es) => !(es.index && es.dataStream), TARGET)
  .refine((es) => !(es.dataStream && es.lifecycle), STREAM_LIFECYCLE)
  .refine((es) => !es.apiKeySecretRef || es.hosts.every((url) => url.startsWith('https:')), {
    path: ['apiKeySecretRef'],
    message: KEY_NEEDS_TLS,
  })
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

export const idFormatOf = (es: ElasticsearchSpec | undefined) =>
  es && !ID_MODES.includes(es.documentId) ? es.documentId : undefined;
