import { z } from 'zod';
import { groupCapacity } from './capacity.js';
import { cel, count, groupName, LIMITS, objectName, orderedBounds, plainText, podTemplate } from './fields.js';
import { logstashSettings } from './logstash-settings.js';
import { checkBlock, checkCodec, parseBody, pluginsOf, type Value } from './logstash-syntax/index.js';
import { parseTime } from './units.js';

export const DEFAULT_REPLICAS = { min: 1, max: 12 };

const replicas = z
  .strictObject({
    min: count(1000).optional().describe(`The least pods. Default: ${DEFAULT_REPLICAS.min}.`),
    max: count(1000).optional().describe(`The most pods. Default: ${DEFAULT_REPLICAS.max}, or min if that is higher.`),
  })
  .refine(orderedBounds.check, orderedBounds.issue)
  .meta(orderedBounds.cel);

const maxThreadsPerPod = count(256).describe('The most consumer threads in one pod.');
const threadsPerPod = count(256).optional().describe('Fixes consumer_threads, so that a resize needs no rollout.');

const checked = (check: (text: string) => string | undefined) =>
  z
    .string()
    .max(LIMITS.rawText)
    .superRefine((text, context) => {
      const fault = check(text);
      if (fault) context.addIssue(fault);
    });

const textsOf = (value: Value | undefined): string[] =>
  value?.type === 'array' ? value.items.flatMap(textsOf) : value && 'text' in value ? [value.text] : [];

/** Logstash finds this out only when the output starts, and so ends again and again. */
function checkApiKeys(output: string): string | undefined {
  const inClear = pluginsOf(parseBody(output)).some(({ name, attributes }) => {
    const option = (wanted: string) => textsOf(attributes.find((attribute) => attribute.name === wanted)?.value);
    return name === 'elasticsearch' && option('api_key')[0] && option('hosts').some((url) => /^http:/i.test(url));
  });
  return inClear ? 'has an api_key with http:// hosts, and Logstash sends one only over TLS: use https' : undefined;
}

const SPLIT_MARK = 'cannot contain ".sp.", which marks the groups split from it: use an id such as logstash';
const START = 'must be Earliest, Latest or a time such as 2027-01-02T00:00:00Z';

export const logstash = z.strictObject({
  groupId: plainText(200)
    .refine((id) => !`${id}.`.includes('.sp.'), SPLIT_MARK)
    .meta(
      cel(
        { rule: 'self == oldSelf', message: 'cannot change, since the offsets are stored under it: restore it' },
        { rule: "!self.contains('.sp.') && !self.endsWith('.sp')", message: SPLIT_MARK },
      ),
    )
    .describe('The consumer group of main; split groups are <groupId>.sp.<group>. Immutable.'),
  startFrom: z
    .string({ error: START })
    .max(40)
    .refine((text) => text === 'Earliest' || text === 'Latest' || parseTime(text) !== undefined, START)
    .meta(cel({ rule: "self.matches('^(Earliest|Latest|[0-9]{4}-[0-9]{2}-[0-9]{2}T.+)$')", message: START }))
    .optional()
    .describe(
      'Where to begin when no offset is stored: Earliest, Latest (the end of each topic when the operator first sees the pipeline) or a time.',
    ),
  image: z
    .string()
    .min(1)
    .max(512)
    .default('docker.elastic.co/logstash/logstash:8.19.20')
    .describe('An image of Logstash 8.19 or 9.'),
  replicas: replicas.optional().describe('Bounds on the pods of each group.'),
  maxThreadsPerPod: maxThreadsPerPod.default(48),
  threadsPerPod,
  codec: checked(checkCodec).default('json').describe("The kafka input's codec, with any options."),
  filter: checked((text) => checkBlock('filter', text))
    .optional()
    .describe('The inside of a filter block.'),
  output: checked((text) => checkBlock('output', text) ?? checkApiKeys(text))
    .optional()
    .describe('The inside of an output block, in place of or beside elasticsearch.'),
  settings: logstashSettings.optional().describe('Entries of logstash.yml, such as pipeline.batch.size.'),
  podTemplate: podTemplate.optional(),
});

export const groupOverride = z.strictObject({
  name: groupName.describe('main, a group given under topics, or a topic that gets a group of its own.'),
  replicas: replicas.optional().describe("Bounds on this group's pods."),
  maxThreadsPerPod: maxThreadsPerPod.optional(),
  threadsPerPod,
  capacity: groupCapacity.optional().describe("This group's capacity."),
  scaleTargetRef: z
    .strictObject({
      apiVersion: z.enum(['apps/v1']).default('apps/v1').describe("The workload's API version."),
      kind: z.enum(['Deployment']).default('Deployment').describe("The workload's kind."),
      name: objectName.describe("A Deployment in the pipeline's namespace."),
      container: objectName.optional().describe('Its Logstash container. Default: the only one, or logstash.'),
    })
    .optional()
    .describe('Size your own Deployment, through replicas and three SYNCPIPELINE_ variables, instead of ours.'),
});
export type GroupOverride = z.output<typeof groupOverride>;
