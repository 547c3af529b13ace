import { canalTopicsOf } from '../../api/canal.js';
import type { Spec } from '../../api/pipeline.js';
import { listOf } from '../model/findings.js';
import type { Observation, TopicState } from '../model/observation.js';
import { furthestOf } from '../model/offsets.js';
import { records, recordsFrom } from '../model/changes.js';
import type { CanalState } from './state.js';

/** Canal's topics that have more partitions than it hashes over. */
export const grownTopics = (spec: Spec, { topics }: Observation, inForce: Record<string, number> = {}) =>
  canalTopicsOf(spec)
    .flatMap((name) => topics.get(name) ?? [])
    .filter(({ name, end }) => end.length > (inForce[name] ?? Infinity));

const lists = (topics: TopicState[]) => (listing: { topics: string[] }) =>
  topics.some(({ name }) => listing.topics.includes(name));

/** Whether Logstash is settled on every partition, old and new, so that the flow stops for the drain alone. */
export function isReadyToDrain({ groups, workloads }: Observation, topics: TopicState[]): boolean {
  const members = [...groups.values()].flatMap((group) => (group.state === 'Stable' ? group.members : []));
  const owned = (name: string) => new Set(members.flatMap(({ assignment }) => assignment.get(name) ?? [])).size;
  return (
    topics.every(({ name, end }) => owned(name) === end.length) &&
    [...workloads.values()].filter(lists(topics)).every(({ rolledOut }) => rolledOut)
  );
}

const isStopped = ({ set, pod }: CanalState) => !pod && (!set || (set.replicas === 0 && set.observed));

const unreadOf = (observation: Observation, topics: TopicState[]) =>
  topics.reduce((sum, topic) => sum + recordsFrom(topic, furthestOf(observation, topic)), 0);

/**
 * Without our input, a commit says only that a record was taken in, and a pod that also reads logs is never empty.
 * So each such pod is marked with its count of events, from the pass after the one that saw the last commit.
 */
export function nextMarks(spec: Spec, observation: Observation, state: CanalState, before: CanalState['marks']) {
  const topics = grownTopics(spec, observation, state.claim?.record.partitions);
  if (topics.length === 0 || !isStopped(state) || unreadOf(observation, topics) > 0) return undefined;
  const marks = new Map(before);
  for (const { stats, commitsIndexed } of before ? observation.pods : [])
    if (stats && !commitsIndexed && !marks.has(stats.run)) marks.set(stats.run, stats.taken);
  return marks;
}

export interface Obstacle {
  waitingFor: string;
  /** Only a second reading is missing, as after a restart of the operator. */
  passing?: boolean;
}

/** What still stands between a stopped Canal and its start with more partitions. */
export function obstacleTo(observation: Observation, state: CanalState, topics: TopicState[]): Obstacle | undefined {
  if (!isStopped(state)) return { waitingFor: "Canal's pod to stop" };
  const unread = unreadOf(observation, topics);
  if (unread > 0) return { waitingFor: `Logstash to read ${records(unread)}` };

  if (!state.otherReaders) return { waitingFor: 'the offsets of the other groups that read them' };
  for (const { groupId, commits } of state.otherReaders) {
    const positions = (topic: TopicState) =>
      topic.start.map((start, partition) => {
        const commit = commits.get(topic.name)?.[partition] ?? start;
        return commit > start ? commit : start;
      });
    const theirs = topics.filter(({ otherReaders }) => otherReaders?.includes(groupId));
    const behind = theirs.reduce((sum, topic) => sum + recordsFrom(topic, positions(topic)), 0);
    if (behind > 0) return { waitingFor: `group ${groupId} to read ${records(behind)}` };
  }

  const pods = observation.pods.filter(lists(topics)).filter(({ commitsIndexed }) => !commitsIndexed);
  const holding = pods.filter(
    ({ stats }) => !stats || stats.taken - stats.inMemory < (state.marks?.get(stats.run) ?? Infinity),
  );
  if (holding.length === 0) return undefined;
  return {
    waitingFor: `${listOf(holding.map(({ name }) => name))} to send on all that it took in`,
    passing: state.marks?.size === 0 && holding.every(({ stats }) => stats),
  };
}
