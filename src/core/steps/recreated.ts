import { listOf } from '../finding.js';
import { groupIdOf } from '../names.js';
import type { GroupState, Observation, TopicState, Workload } from '../observation.js';
import type { Step } from '../step.js';
import { matcherOf } from '../topics.js';
import { change, records, recordsFrom } from './changes.js';
import { type Context, isThorough, wait } from './context.js';
import type { Moves } from './moves.js';

/*
 * Kafka's consumer keeps its position in a topic that is deleted and created again before its group has rebalanced,
 * and so skips the first records of the new one. Nothing shows afterwards whether it did, so the group is rewound.
 */

/** The listed topics that are no longer the ones that the Deployment was written for. */
function replacedIn({ topics, topicIds = [] }: Workload, observation: Observation): TopicState[] {
  return topics.flatMap((name, index) => {
    const [topic, recorded] = [observation.topics.get(name), topicIds[index]];
    return topic?.id && recorded && topic.id !== recorded && !topicIds.includes(topic.id) ? topic : [];
  });
}

const holdsNoPosition = (group: GroupState | undefined, topic: string) =>
  !group ||
  group.state === 'Empty' ||
  (group.state === 'Stable' && group.members.every(({ assignment }) => !assignment.get(topic)?.length));

/** Deleted topics that no consumer holds a position in, which need no rewind. To forget one costs only a replay. */
export function releasedTopics(observation: Observation, before?: ReadonlySet<string>): Set<string> {
  const released = new Set<string>();
  for (const workload of observation.workloads.values()) {
    const group = observation.groups.get(workload.group);
    for (const name of workload.topics)
      if (!observation.topics.has(name) && (before?.has(name) || holdsNoPosition(group, name))) released.add(name);
    for (const { name } of replacedIn(workload, observation)) if (before?.has(name)) released.add(name);
  }
  return released;
}

export interface Rewind {
  /** Those that the group must read from their start. */
  topics: string[];
  /** It must be at zero pods for that. */
  paused: boolean;
  commit?: Step;
  /** The id to record for a topic. The old one stays until the rewind is made, so a crash repeats it. */
  idOf(topic: string): string;
}

export function rewindOf(context: Context, moves: Moves, group: string): Rewind {
  const { observation, pipeline, released } = context;
  const workload = observation.workloads.get(group);
  const replaced = (workload ? replacedIn(workload, observation) : []).filter(
    ({ name }) => !released.has(name) && matcherOf(pipeline.spec).ruleOf(name),
  );
  const topics = replaced.map(({ name }) => name);
  const recorded = (name: string) => workload?.topicIds?.[workload.topics.indexOf(name)] ?? '';
  const present = (name: string) => observation.topics.get(name)?.id ?? recorded(name);
  if (topics.length === 0) return { topics, paused: false, idOf: present };

  const idOf = (name: string) => (topics.includes(name) ? recorded(name) : present(name));
  if (!isThorough(context)) return { topics, paused: workload?.pausedFrom !== undefined, idOf };
  const cannotPause = moves.beforePause(group);
  const waitingFor = cannotPause ?? moves.beforeCopy(group);
  if (waitingFor) {
    wait(context, `${listOf(topics)}: read from the start, as someone deleted it and created it again`, waitingFor);
    return { topics, paused: !cannotPause, idOf };
  }

  const groupId = groupIdOf(pipeline.spec.logstash.groupId, group);
  const stored = replaced.reduce((sum, topic) => sum + recordsFrom(topic, topic.start), 0);
  const message =
    `${listOf(topics)}: deleted and created again by someone else, which can make a running consumer skip its first ` +
    `records; group ${groupId} reads all ${records(stored)} from the start`;
  const offsets = new Map(replaced.map(({ name, start }) => [name, start]));
  const changes = [{ ...change('TopicRecreated', message), warning: true }];
  return { topics, paused: false, commit: { action: 'commit', groupId, offsets, changes }, idOf: present };
}
