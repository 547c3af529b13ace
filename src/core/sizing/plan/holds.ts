import type { TopicRule } from '../../../api/topics.js';
import type { FindingCode } from '../../model/codes.js';
import { listOf } from '../../model/findings.js';
import { hasStrangers } from '../../model/members.js';
import type { TopicState } from '../../model/observation.js';
import { targetFaults, targetObeys } from '../../model/targets.js';
import { type Context, sinkOf } from './context.js';

/** Why a topic does not get the partitions that it needs. */
export interface Hold {
  code: FindingCode;
  /** Completes "…, but", and says what to edit. */
  why: string;
  /** It passes by itself. */
  passing?: boolean;
}

/** Our groups that have strangers, once we run pods. Before that it is a takeover, and the plan shows its end. */
function invadedGroups({ observation, pipeline }: Context): string[] {
  if (observation.workloads.size === 0) return [];
  return [...observation.groups].flatMap(([name, { groupId }]) =>
    hasStrangers(pipeline, observation, name) ? [groupId] : [],
  );
}

/** What holds even a raised `partitions.min`. */
export function firmHold(topic: TopicState, context: Context): Hold | undefined {
  if (topic.managedBy)
    return {
      code: 'PartitionsManagedElsewhere',
      why: `the KafkaTopic ${topic.managedBy} manages it: raise spec.partitions there`,
    };
  if (context.pipeline.spec.kafka.manage.partitions === 'Recommend')
    return {
      code: 'PartitionsRecommended',
      why: 'kafka.manage.partitions is Recommend: have them added, or set it to Apply',
    };
  if (
    context.observation.refusals?.some(({ action, topic: name }) => action === 'addPartitions' && name === topic.name)
  )
    return { code: 'PartitionsRefused', why: 'Kafka has not added them: see the finding that gives its answer' };
  const strangers = invadedGroups(context);
  if (strangers.length > 0)
    return {
      code: 'PartitionsHeldByStrangers',
      why: `consumers that are not ours are in ${listOf(strangers)}, and may skip the start of a new partition: stop them`,
    };
  return targetHold(context);
}

/** Any of the user's Deployments may be reading the topic, whatever the plan says, until Kafka shows otherwise. */
function targetHold({ pipeline, observation }: Context): Hold | undefined {
  const targets = [...observation.workloads.values()].filter(({ target }) => target);
  const faults = targets.flatMap(({ group }) => targetFaults(pipeline, observation, group)).map(({ code }) => code);
  const code = 'PartitionsHeldByTarget';
  if (faults.length > 0)
    return { code, why: `your Deployment may skip the start of a new partition: see the finding ${listOf(faults)}` };
  const unproven = targets.find((workload) => !targetObeys(pipeline, observation, workload));
  if (!unproven || pipeline.spec.mode === 'Observe') return undefined;
  return { code, why: `Kafka has yet to show that Deployment ${unproven.name} obeys its variables`, passing: true };
}

const isCompacted = (config?: Record<string, string>) => /compact/i.test(config?.['cleanup.policy'] ?? '');

function orderedBecause(topic: TopicState, rule: TopicRule, { observation }: Context): string | undefined {
  if (isCompacted(topic.config) || isCompacted(rule.config)) return 'it is compacted';
  const neighbour = observation.neighbours.find(({ keyOrdered }) => keyOrdered.includes(topic.name));
  if (neighbour) return `the pipeline ${neighbour.key} needs it in key order`;
  // Our own Canal is stopped and drained before it writes to new partitions.
  return rule.ordering === 'Key' && !rule.canal ? 'it has ordering: Key' : undefined;
}

export const READERS_UNKNOWN: Hold = {
  code: 'OtherReadersUnknown',
  why: 'it is not yet known who else reads it: if this lasts, let the operator list groups, or set partitions.allowOtherReaders',
  passing: true,
};

/** What holds the growth that we would choose ourselves. */
export function ownHold(topic: TopicState, rule: TopicRule, group: string, context: Context): Hold | undefined {
  const ordered = orderedBecause(topic, rule, context);
  if (ordered)
    return {
      code: 'PartitionsHeldByOrder',
      why: `${ordered}, and new partitions would reorder keys: raise partitions.min to that at a quiet moment`,
    };
  if (sinkOf(context, group))
    return { code: 'PartitionsHeldBySink', why: 'the output is not keeping up: see to that first', passing: true };
  if (rule.partitions?.allowOtherReaders) return undefined;
  if (topic.otherReaders === undefined) return READERS_UNKNOWN;
  if (topic.otherReaders.length === 0) return undefined;
  return {
    code: 'PartitionsHeldByReaders',
    why:
      `it is also read by ${listOf(topic.otherReaders)}, and a reader set to latest loses the first records of a new ` +
      'partition: check them, then set partitions.allowOtherReaders: true or raise partitions.min',
  };
}
