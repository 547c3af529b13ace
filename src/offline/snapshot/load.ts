import type { Pipeline } from '../../api/pipeline.js';
import type { Snapshot, SnapshotTopic } from '../../api/snapshot.js';
import { parseTime } from '../../api/units.js';
import { groupIdOf, MAIN } from '../../core/model/names.js';
import type { GroupState, Neighbour, Observation, TopicState, Workload } from '../../core/model/observation.js';
import { LOGSTASH } from '../../core/logstash/pod.js';
import { targetRefOf } from '../../core/model/targets.js';
import { matcherOf } from '../../core/model/topic-rules.js';

/** Whole numbers that add up to `total`, in proportion to the shares. */
export function dealt(total: number, partitions: number, shares?: number[]): number[] {
  const whole = shares?.reduce((sum, share) => sum + share, 0);
  let [upTo, given] = [0, 0];
  return Array.from({ length: partitions }, (_, partition) => {
    upTo += whole ? shares![partition]! : 1;
    const part = Math.round(total * (upTo / (whole || partitions))) - given;
    given += part;
    return part;
  });
}

const listed = (counts: number | number[], { partitions }: SnapshotTopic) =>
  Array.isArray(counts) ? counts : dealt(counts, partitions);

function offsetsOf(topic: SnapshotTopic) {
  const lag = listed(topic.lag ?? 0, topic);
  // A sustained rate has left an hour of records at least.
  const stored = listed(topic.stored ?? Math.round(topic.rate * 3600), topic).map((n, p) => Math.max(n, lag[p]!));
  return { end: stored.map(BigInt), positions: stored.map((n, p) => BigInt(n - lag[p]!)) };
}

function groupsOf({ spec }: Pipeline, snapshot: Snapshot) {
  const groups = new Map<string, GroupState>();
  const workloads = new Map<string, Workload>();
  for (const { name, state, members, deployment } of snapshot.groups) {
    const groupId = groupIdOf(spec.logstash.groupId, name);
    groups.set(name, {
      groupId,
      state: state ?? (members.length > 0 ? 'Stable' : 'Empty'),
      members: members.map(({ host, clientId, reads }, index) => ({
        ...{ memberId: `${clientId}-${index}`, host, clientId },
        subscription: deployment?.topics ?? Object.keys(reads),
        assignment: new Map(Object.entries(reads)),
      })),
      commits: new Map(),
    });
    if (!deployment) continue;
    const { declaresEarliest, ...rest } = deployment;
    const ref = targetRefOf(spec, name);
    const target = ref && { container: ref.container ?? LOGSTASH, groupId, declaresEarliest };
    workloads.set(name, { ...rest, group: name, readyReplicas: rest.replicas, observed: true, target });
  }
  return { groups, workloads };
}

function findNeighbours(topics: SnapshotTopic[]): Neighbour[] {
  return [...new Set(topics.flatMap(({ keyOrderedBy }) => keyOrderedBy ?? []))].map((key) => ({
    key,
    keyOrdered: topics.filter(({ keyOrderedBy }) => keyOrderedBy === key).map(({ name }) => name),
    config: new Map(),
  }));
}

/** What the operator would see of this pipeline in the cluster that a snapshot describes. */
export function observeSnapshot(pipeline: Pipeline, snapshot: Snapshot, now: number): Observation {
  const { groups, workloads } = groupsOf(pipeline, snapshot);
  const read = new Set([...workloads.values()].flatMap(({ topics }) => topics));
  const matcher = matcherOf(pipeline.spec);
  const ours = snapshot.topics.filter(({ name }) => read.has(name) || matcher.ruleOf(name));

  const topics = new Map<string, TopicState>();
  for (const topic of ours) {
    const { name, replicationFactor, managedBy, group = MAIN } = topic;
    const { end, positions } = offsetsOf(topic);
    topics.set(name, {
      ...{ name, end, replicationFactor, managedBy },
      config: { ...snapshot.config, ...topic.config },
      start: end.map(() => 0n),
      otherReaders: topic.readersUnknown ? undefined : topic.readers,
      startOffsets: topic.committed || topic.lag === undefined ? undefined : positions,
    });
    if (!topic.committed) continue;
    const groupId = groupIdOf(pipeline.spec.logstash.groupId, group);
    if (!groups.has(group)) groups.set(group, { groupId, state: 'Empty', members: [], commits: new Map() });
    groups.get(group)!.commits.set(name, positions);
  }
  return {
    ...{ topics, groups, workloads, broker: snapshot.broker },
    ...{ pods: [], replicaSets: [], children: [] },
    now: parseTime(snapshot.at ?? '') ?? now,
    uncached: true,
    neighbours: findNeighbours(ours),
  };
}
