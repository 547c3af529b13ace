import { finding, listOf } from '../model/findings.js';
import type { Observation } from '../model/observation.js';
import { hasCommits } from '../model/offsets.js';
import type { TopicPlan } from '../sizing/plan/types.js';
import { hasOwnDeployment } from './ownership.js';
import { replacedTopics } from './topic-ids.js';
import { change, records, recordsFrom, storedIn } from '../model/changes.js';
import { type Context, requireUncached, stall } from '../model/step-context.js';

/** Nothing of ours has read yet. Pods that have not committed so far read from the start, which is safe. */
export const isFirstStart = (observation: Observation) =>
  !hasCommits(observation) &&
  ![...observation.groups.values()].some(({ state }) => state !== 'Empty') &&
  !hasOwnDeployment(observation) &&
  // A deleted topic takes its commits with it.
  replacedTopics(observation).length === 0;

/** It must fit in status. Past this, `Latest` is the end of each topic at the first start. */
const LONGEST_RECORD = 500_000;

/**
 * What `Latest` stands for, kept in status until the first start: a word for each topic that held records when we first
 * saw it, `name:id:end,end,…`. A record's timestamp is its producer's to choose, so no time can stand in for this.
 */
export function firstSeenOffsets(observation: Observation): string | undefined {
  if (!isFirstStart(observation)) return undefined;
  if (observation.firstSeenOffsets !== undefined) return observation.firstSeenOffsets;
  const filled = [...observation.topics.values()].filter(({ end }) => end.some((offset) => offset > 0n));
  const text = filled.map(({ name, id = '', end }) => `${name}:${id}:${end.join()}`).join(' ');
  return text.length > LONGEST_RECORD ? undefined : text;
}

/** By topic, where `Latest` begins. Whatever has appeared since we first looked is read from its start. */
export function latestOffsets({ topics, firstSeenOffsets: text }: Observation): Map<string, bigint[]> {
  const words = [...(text ?? '').matchAll(/(\S+:\S*):([\d,]+)/g)];
  const seen = new Map(words.map(([, topic, ends = '']) => [topic, ends.split(',').map(BigInt)]));
  return new Map(
    [...topics.values()].map(({ name, id = '', start, end }) => {
      const then = text === undefined ? end : (seen.get(`${name}:${id}`) ?? []);
      const isStored = (offset = -1n, partition: number) => offset > start[partition]! && offset <= end[partition]!;
      return [name, start.map((first, partition) => (isStored(then[partition], partition) ? then[partition]! : first))];
    }),
  );
}

/** Commits the start of every topic to `groupId`, which must come before any pod or split. */
export function firstStart(context: Context, justCreated: TopicPlan[]): void {
  const { observation, pipeline, plan } = context;
  const { groupId, startFrom } = pipeline.spec.logstash;
  const topics = plan.topics.flatMap(({ name }) => observation.topics.get(name) ?? []);
  const stored = storedIn(topics);
  const fromStart = stored === 0 || startFrom === 'Earliest';
  if (!fromStart && !requireUncached(context)) return;
  if (!fromStart && startFrom === undefined) {
    const readers = [...new Set(topics.flatMap(({ otherReaders }) => otherReaders ?? []))].sort();
    const hint =
      readers.length > 0 ? `These groups do: ${listOf(readers, 10)}; if one is yours, use it as groupId` : '';
    const message =
      `The topics hold ${records(stored)}, and group ${groupId} has no offsets on them. ${hint || 'Nor has any other'}. ` +
      `Set logstash.startFrom to Earliest (index them all), Latest (those that came after this pipeline) or a time.`;
    return stall(context, finding('StartFromNeeded', 'warning', message));
  }

  const offsets = new Map<string, bigint[]>();
  let toRead = 0;
  for (const topic of topics) {
    const start = fromStart ? topic.start : topic.startOffsets;
    if (!start) return;
    offsets.set(topic.name, start);
    toRead += recordsFrom(topic, start);
  }
  // In this same pass, or a quick producer would leave a new topic waiting for `startFrom`.
  for (const { name, partitions } of justCreated) offsets.set(name, Array<bigint>(partitions).fill(0n));
  if (offsets.size === 0) return;
  const message =
    stored === 0
      ? `group ${groupId} starts at the beginning, as the topics hold no records`
      : `group ${groupId} starts from ${startFrom}: ${records(toRead)} to read, of ${records(stored)} stored`;
  context.out.steps.push({ action: 'commit', groupId, offsets, changes: [change('StartCommitted', message)] });
}
