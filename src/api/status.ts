import { z } from 'zod';
import { canalStatus } from './canal-status.js';
import { lifecycleStatus } from './lifecycle.js';

/** Lists in status stop here, so that it stays small with thousands of topics. */
export const STATUS_CAPS = { groups: 100, topics: 30, pending: 20, findings: 20, losses: 50 };

const text = (description: string) => z.string().optional().describe(description);
const whole = (description: string) => z.int().optional().describe(description);

const condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string(),
  observedGeneration: z.int().optional(),
  lastTransitionTime: z.string(),
});
export type Condition = z.output<typeof condition>;

const finding = z.object({
  code: z.string().describe('A fixed word, explained in the troubleshooting page.'),
  severity: z.enum(['error', 'warning', 'info']),
  message: z.string().describe('The figures, and what to do.'),
});

export const STAGES = [
  'Source',
  'Partitions',
  'Skew',
  'StuckPartition',
  'Members',
  'Logstash',
  'Elasticsearch',
  'None',
  'Unknown',
] as const;

const bottleneck = z.object({
  stage: z.enum(STAGES).describe('The slow stage.'),
  reason: text('A fixed word for the cause, where a stage has several.'),
  message: z.string().describe('The evidence and the next step.'),
});
export type Bottleneck = z.output<typeof bottleneck>;

const loss = z.object({
  what: z
    .enum(['Erased', 'Cut'])
    .describe('Erased: Kafka removed the records unread. Cut: a refused document was too large to keep whole.'),
  when: z.string().describe('When it was noticed.'),
  topic: z.string(),
  partition: z.int(),
  offsets: z.object({ first: z.int(), last: z.int() }),
  count: z.int().describe('Records lost, at most: the markers of transactions have offsets too.'),
});
export type Loss = z.output<typeof loss>;

const group = z.object({
  name: z.string(),
  groupId: z.string().describe('Its consumer group in Kafka.'),
  topics: z.array(z.string()).describe(`Its first ${STATUS_CAPS.topics} topics.`),
  topicCount: z.int(),
  partitions: z.int().describe('Partitions of its widest topic.'),
  replicas: z.int().describe('Pods planned.'),
  threadsPerPod: z.int().describe('consumer_threads planned.'),
  members: whole('Members that Kafka shows.'),
  produceRate: text('Records arriving, as measured.'),
  consumeRate: text('Records committed, as measured.'),
  indexedRate: text('Documents that Elasticsearch took, as its pods count them.'),
  rejectedRate: text('Documents that Elasticsearch refused.'),
  droppedRate: text('Events that logstash.filter dropped.'),
  threadRate: text('What one thread can read, and whether that is assumed, declared or learned.'),
  podRate: text('What one pod can process, likewise.'),
  lag: whole('Unread records, rounded.'),
  lagSeconds: whole('The age of the oldest unread record.'),
  drainSeconds: whole('Time until the lag is gone at the present rates; absent if it is not falling.'),
  reason: z.string().describe('Why it has this size.'),
});
export type GroupStatus = z.output<typeof group>;

export const statusSchema = z.object({
  observedGeneration: z.int().default(-1).describe('The generation that this status describes.'),
  conditions: z
    .array(condition)
    .optional()
    .describe(
      'Ready, Reconciling and Stalled: whether the spec is in force. Settled: no step is pending. KeepingUp: lag. Intact: no loss awaits acknowledgement. Conflict: someone else manages a part.',
    ),
  bottleneck: bottleneck.optional().describe('What limits the pipeline now.'),
  summary: z
    .object({
      groups: z.int(),
      pods: z.string(),
      in: text('Records arriving.'),
      out: text('Records committed; or, while some are rejected or dropped, the rate of each outcome.'),
      lost: whole('Lost records that nobody has acknowledged.'),
      lag: text('Unread records.'),
    })
    .optional()
    .describe('The columns of kubectl get.'),
  groups: z.array(group).optional().describe('The consumer groups.'),
  pending: z
    .array(z.object({ step: z.string(), waitingFor: z.string() }))
    .optional()
    .describe('Steps not yet taken, each with what it waits for.'),
  findings: z.array(finding).optional().describe('What needs attention, the gravest first.'),
  losses: z
    .array(loss)
    .optional()
    .describe(
      `Up to ${STATUS_CAPS.losses} losses, until the annotation syncpipeline.dev/losses-seen acknowledges them.`,
    ),
  acknowledgedLosses: z
    .array(loss)
    .optional()
    .describe('Acknowledged losses that Kafka still shows, and that would otherwise be reported again.'),
  rejected: z
    .object({
      index: z.string().describe('The pattern of the indices that keep them.'),
      kept: z.int().describe('Documents in those indices.'),
      failureStore: whole("Documents in the failure stores of the pipeline's data streams."),
    })
    .optional()
    .describe('Documents that Elasticsearch refused, while there are any.'),
  firstSeenOffsets: text('Until the first start, the end offsets that startFrom: Latest stands for.'),
  canal: canalStatus.optional().describe("Canal's figures."),
  lifecycle: lifecycleStatus.optional().describe('Which indices have the lifecycle policy.'),
  clusterId: text('The Kafka cluster that the offsets belong to.'),
  producerMaxMessageBytes: whole("The size limit for other producers, such as Filebeat's max_message_bytes."),
});
export type Status = z.output<typeof statusSchema>;
