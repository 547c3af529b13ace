import { formatCount } from '../../api/units.js';
import { listOf, plural } from './findings.js';
import type { Observation, TopicState } from './observation.js';
import type { GroupPlan, TopicPlan } from '../sizing/plan/types.js';
import type { Change } from './writes.js';

/** The sentences of Events, which `plan` also shows in advance. */

export const change = (reason: string, message: string): Change => ({ reason, message });

function bySentence(lines: Iterable<readonly [topic: string, sentence: string]>) {
  const topics = new Map<string, string[]>();
  for (const [topic, sentence] of lines) if (!topics.get(sentence)?.push(topic)) topics.set(sentence, [topic]);
  return [...topics];
}

/** Topic names by the sentence that they share. */
export const alike = (lines: Iterable<readonly [topic: string, sentence: string]>) =>
  bySentence(lines).map(([sentence, names]): [string, string] => [listOf(names), sentence]);

const about = (reason: string, topics: string[], sentence: string): Change => ({
  ...change(reason, `${listOf(topics)}: ${sentence}`),
  about: { topics, sentence },
});

const perTopic = (reason: string, lines: (readonly [string, string])[]) =>
  bySentence(lines).map(([sentence, topics]) => about(reason, topics, sentence));

/** What is left to tell of a write that failed for these topics. */
export const without = (changes: Change[], failed: Set<string>) =>
  changes.flatMap(({ reason, about: { topics = [], sentence = '' } = {} }) => {
    const made = topics.filter((topic) => !failed.has(topic));
    return made.length > 0 ? about(reason, made, sentence) : [];
  });

export const created = (topics: TopicPlan[]) =>
  perTopic(
    'TopicCreated',
    topics.map((t) => [t.name, `new, with ${plural(t.partitions, 'partition')}: ${t.partitionsReason}`]),
  );

export const grown = (topics: TopicPlan[], observation: Observation) =>
  perTopic(
    'PartitionsAdded',
    topics.map((t) => [
      t.name,
      `${observation.topics.get(t.name)?.end.length} → ${t.partitions} partitions: ${t.partitionsReason}`,
    ]),
  );

export const configured = (topics: { name: string; config: Record<string, string> }[], observation: Observation) =>
  perTopic(
    'TopicConfigured',
    topics.map(({ name, config }) => [
      name,
      Object.entries(config)
        .map(([key, value]) => `${key} ${observation.topics.get(name)?.config[key] ?? 'unset'} → ${value}`)
        .join(', '),
    ]),
  );

export const moved = (reason: string, topics: TopicPlan[], verb: (topic: TopicPlan) => string) =>
  perTopic(
    reason,
    topics.map((topic) => [topic.name, `${verb(topic)}: ${topic.groupReason}`]),
  );

interface Size {
  replicas: number;
  threadsPerPod: number;
}

export const sizeText = ({ replicas, threadsPerPod }: Size) =>
  `${plural(replicas, 'pod')} × ${plural(threadsPerPod, 'thread')}`;

export const sameSize = (a: Size, b: Size) => a.replicas === b.replicas && a.threadsPerPod === b.threadsPerPod;

export const started = (group: GroupPlan, topics: string[]) =>
  change('GroupStarted', `${group.name}: ${sizeText(group)} for ${listOf(topics)}: ${group.reason}`);

export const resized = (group: GroupPlan, before: Size) =>
  change('GroupResized', `${group.name}: ${sizeText(before)} → ${sizeText(group)}: ${group.reason}`);

/** Records from `offsets` to the end of the log. */
export const recordsFrom = (topic: TopicState, offsets: bigint[]) =>
  topic.end.reduce((sum, end, partition) => sum + Math.max(0, Number(end - (offsets[partition] ?? end))), 0);

export const records = (count: number) => `${formatCount(count)} record${count === 1 ? '' : 's'}`;

export const storedIn = (topics: TopicState[]) =>
  topics.reduce((sum, topic) => sum + recordsFrom(topic, topic.start), 0);
