import { z } from 'zod';
import { canal, checkCanal, ownCanalOf, withCanalDefaults } from './canal.js';
import { capacity } from './capacity.js';
import { elasticsearch } from './elasticsearch.js';
import { cel, LIMITS } from './fields.js';
import { kafka } from './kafka.js';
import { groupOverride, logstash } from './logstash.js';
import { topics, uniqueNames } from './topics.js';
import { size } from './units.js';

export const API = { group: 'syncpipeline.dev', version: 'v1alpha1', kind: 'SyncPipeline', plural: 'syncpipelines' };
export const API_VERSION = `${API.group}/${API.version}`;

/** Annotations that users may set on a SyncPipeline. */
export const SUSPEND_ANNOTATION = 'syncpipeline.dev/suspend';
export const REPLICAS_ANNOTATION = 'syncpipeline.dev/replicas';
export const TAKE_GROUP_ANNOTATION = 'syncpipeline.dev/take-group-from';
export const LOSSES_SEEN_ANNOTATION = 'syncpipeline.dev/losses-seen';

const SOURCE = 'give at least one entry under topics, such as {pattern: logs-.*, ordering: None}';
const SINK = 'give elasticsearch or logstash.output, or the records would be read and dropped';

export const specSchema = z
  .strictObject({
    mode: z
      .enum(['Apply', 'Observe'])
      .default('Apply')
      .describe('Observe measures, diagnoses and plans, and writes only status and Events.'),
    suspend: z
      .boolean()
      .default(false)
      .describe(`Change nothing for now, as does the annotation ${SUSPEND_ANNOTATION}.`),
    kafka: kafka.describe('The Kafka cluster.'),
    topics: topics.default([]).describe('The topics to read.'),
    maxMessageSize: size
      .refine((bytes) => bytes >= 1024 && bytes <= 2 ** 30, 'must lie between 1Ki and 1Gi, such as 10Mi')
      .optional()
      .describe('The largest record, applied to consumers, topics and Canal. With Canal the default is 10Mi.'),
    capacity: capacity.prefault({}).describe('What threads and pods can do, and how much lag is acceptable.'),
    logstash: logstash.describe('The consumers.'),
    groups: z
      .array(groupOverride)
      .max(LIMITS.groups)
      .superRefine(uniqueNames)
      .optional()
      .describe('Overrides by group.'),
    elasticsearch: elasticsearch.optional().describe('Where the records go.'),
    canal: canal.optional().describe('Rows from MySQL, through Canal.'),
  })
  .refine((spec) => spec.topics.length > 0 || ownCanalOf(spec), { path: ['topics'], message: SOURCE })
  .superRefine(checkCanal)
  .overwrite(withCanalDefaults)
  .refine(
    (spec) =>
      spec.elasticsearch !== undefined ||
      /^\s*[^#\s]/m.test(spec.logstash.output ?? '') ||
      spec.groups?.some((group) => group.scaleTargetRef),
    SINK,
  )
  .meta(cel({ rule: 'has(self.elasticsearch) || has(self.logstash.output) || has(self.groups)', message: SINK }));

/** The spec with its defaults filled in: rates in records a second, durations in milliseconds, sizes in bytes. */
export type Spec = z.output<typeof specSchema>;

export const pipelineSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal(API.kind),
  metadata: z.object({
    name: z
      .string()
      .max(253)
      .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be a Kubernetes name such as shop-logs'),
    namespace: z.string().default('default'),
    uid: z.string().optional(),
    generation: z.int().optional(),
    creationTimestamp: z.string().nullish(),
    annotations: z.record(z.string(), z.string()).nullish(),
  }),
  spec: specSchema,
  status: z.unknown().optional(),
});
export type Pipeline = Omit<z.output<typeof pipelineSchema>, 'status'>;
