import { RE2JS } from 're2js';
import { z } from 'zod';
import { cel, count, groupName, LIMITS, orderedBounds, topicName } from './fields.js';
import { positiveDuration, rate } from './units.js';

export const DEFAULT_MAX_PARTITIONS = 48;

const pattern = z
  .string()
  .min(1)
  .max(512)
  .superRefine((text, context) => {
    try {
      RE2JS.compile(text);
    } catch (error) {
      context.addIssue(`must be an RE2 expression such as logs-.* (${(error as Error).message})`);
    }
  });

const partitions = z
  .strictObject({
    min: count(10_000).optional().describe('The least partitions. Raising it grows a topic whatever its ordering.'),
    max: count(10_000)
      .optional()
      .describe(`The most partitions. Default: ${DEFAULT_MAX_PARTITIONS}, or min if that is higher.`),
    allowOtherReaders: z
      .boolean()
      .optional()
      .describe('Grow although other groups read the topic. One set to latest loses the first records of a partition.'),
  })
  .refine(orderedBounds.check, orderedBounds.issue)
  .meta(orderedBounds.cel);

const NAME_OR_PATTERN = 'give either name or pattern, such as name: orders';
const EXCLUDE = 'exclude goes with pattern, not with name';
const FLAT = 'format CanalFlat needs ordering: Key';

const topicRule = z
  .strictObject({
    name: topicName.optional().describe('One topic, created when missing. A name beats a pattern.'),
    pattern: pattern.optional().describe('RE2, matched against whole names, never internal ones. The first wins.'),
    exclude: z.array(pattern).max(100).optional().describe('Names, or RE2 expressions, that the pattern leaves out.'),
    ordering: z.enum(['None', 'Key']).describe('Key: records of one key must stay in order, so partitions stay too.'),
    rate: rate
      .optional()
      .describe("The expected rate, a floor under the measured one. For a pattern, its topics' total."),
    partitions: partitions.optional().describe('Bounds on the partitions of each topic; min = max pins the count.'),
    replicationFactor: count(32).optional().describe("Used on creation. Default: the broker's."),
    config: z
      .record(
        z.string().regex(/^[a-z0-9.]+$/, 'must be a topic setting such as retention.ms'),
        z.string({ error: 'must be a quoted string, such as "259200000"' }).max(1024),
      )
      .optional()
      .describe('Topic settings. Those not given here stay as they are.'),
    allowDataRemoval: z.boolean().optional().describe('Apply settings in config that erase stored records.'),
    group: groupName.optional().describe('The group that reads it; main is the shared one. Default: chosen by rate.'),
    maxSilence: positiveDuration.optional().describe('No new record for this long is a finding.'),
    format: z.enum(['CanalFlat']).optional().describe('CanalFlat: rows from a Canal run elsewhere, indexed by key.'),
  })
  .superRefine((rule, context) => {
    if ((rule.name === undefined) === (rule.pattern === undefined)) context.addIssue(NAME_OR_PATTERN);
    if (rule.exclude && !rule.pattern) context.addIssue({ code: 'custom', path: ['exclude'], message: EXCLUDE });
    if (rule.format && rule.ordering !== 'Key') context.addIssue({ code: 'custom', path: ['ordering'], message: FLAT });
  })
  .meta(
    cel(
      { rule: 'has(self.name) != has(self.pattern)', message: NAME_OR_PATTERN },
      { rule: '!has(self.exclude) || has(self.pattern)', message: EXCLUDE },
      { rule: "!has(self.format) || self.ordering == 'Key'", message: FLAT },
    ),
  );
export type TopicRule = z.output<typeof topicRule> & {
  /** Our own Canal writes it, and is told of new partitions only after a drain. */
  canal?: true;
};

/** A check that no two items of a list share a name. In CEL it would cost too much. */
export function uniqueNames(items: { name?: string }[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  items.forEach(({ name }, index) => {
    if (name === undefined) return;
    if (seen.has(name))
      context.addIssue({ code: 'custom', path: [index, 'name'], message: `${name} is listed twice: keep one entry` });
    seen.add(name);
  });
}

export const topics = z.array(topicRule).max(LIMITS.topicRules).superRefine(uniqueNames);
