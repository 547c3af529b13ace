import { z } from 'zod';
import { count, groupName, LIMITS, settingValue, topicName } from './fields.js';
import { parserOf } from './parse.js';
import { uniqueNames } from './topics.js';
import { parseTime, positiveRate, rate } from './units.js';

const MOST_PARTITIONS = 500_000;
const COUNTS = 'must be a whole number such as 57000000, or a list with one for each partition';
const TIME = 'must be a time such as 2027-01-02T00:00:00Z';

const records = z.int({ error: COUNTS }).min(0, COUNTS).max(1e15, COUNTS);
const byPartition = z.union([records, z.array(records)], { error: COUNTS });
const flow = rate.refine((perSecond) => perSecond <= 1e10, 'must be at most 10G/s');
const text = z.string().max(512);
const settings = z.record(z.string(), settingValue.transform(String));

const topic = z
  .strictObject({
    name: topicName,
    partitions: count(10_000),
    rate: flow.default(0),
    /** How `rate` is spread over the partitions, in any unit. */
    shares: z.array(records).optional(),
    sustainedRate: flow.optional(),
    consumeRate: flow.optional(),
    lag: byPartition.optional(),
    stored: byPartition.optional(),
    /** The group whose commits `lag` is counted from. */
    group: groupName.optional(),
    committed: z.boolean().default(true),
    config: settings.default({}),
    replicationFactor: count(1000).optional(),
    readers: z.array(text).default([]),
    readersUnknown: z.boolean().optional(),
    managedBy: text.optional(),
    keyOrderedBy: text.optional(),
  })
  .superRefine((entry, context) => {
    for (const key of ['lag', 'stored', 'shares'] as const) {
      const list = entry[key];
      if (!Array.isArray(list) || list.length === entry.partitions) continue;
      const message = `has ${list.length} entries, and must have one for each of the ${entry.partitions} partitions`;
      context.addIssue({ code: 'custom', path: [key], message });
    }
  });

const member = z.strictObject({
  host: text,
  clientId: text,
  reads: z.record(z.string(), z.array(z.int().min(0))).default({}),
});

const group = z.strictObject({
  name: groupName,
  state: z.enum(['Empty', 'Stable', 'Rebalancing', 'Opaque']).optional(),
  members: z.array(member).max(100_000).default([]),
  learned: z.strictObject({ threadRate: positiveRate.optional(), podRate: positiveRate.optional() }).optional(),
  deployment: z
    .strictObject({
      name: text,
      replicas: z.int().min(0).max(10_000),
      threadsPerPod: z.int().min(0).max(10_000),
      topics: z.array(topicName),
      rolledOut: z.boolean().default(true),
      maxMessageSize: z.int().min(0).optional(),
      scaledBy: text.optional(),
      declaresEarliest: z.boolean().optional(),
    })
    .optional(),
});

export const snapshotSchema = z.strictObject({
  /** namespace/name, where a file holds the snapshots of several pipelines. */
  pipeline: text.optional(),
  at: z
    .string({ error: TIME })
    .refine((time) => parseTime(time) !== undefined, TIME)
    .optional(),
  broker: z.strictObject({ count: count(10_000), config: settings.optional() }).optional(),
  /** Settings of every topic, under its own. */
  config: settings.optional(),
  topics: z
    .array(topic)
    .max(LIMITS.topics)
    .superRefine(uniqueNames)
    .refine(
      (topics) => topics.reduce((sum, { partitions }) => sum + partitions, 0) <= MOST_PARTITIONS,
      `must have at most ${MOST_PARTITIONS} partitions in all`,
    ),
  groups: z.array(group).max(LIMITS.topics).superRefine(uniqueNames).default([]),
});

/** A cluster as a person can write it down, and as `plan --live --save` does. */
export type SnapshotFile = z.input<typeof snapshotSchema>;
export type Snapshot = z.output<typeof snapshotSchema>;
export type SnapshotTopic = Snapshot['topics'][number];

export const parseSnapshot = parserOf(snapshotSchema);
