import { finding, listOf } from '../model/findings.js';
import { groupIdOf } from '../model/names.js';
import { MOST_CONFIG_MAP_BYTES } from '../model/objects.js';
import type { GroupState, Observation, TopicState } from '../model/observation.js';
import { recordedIds, replacedTopics, renderTopicIds, topicIdsText } from './topic-ids.js';
import { isAbsent, matcherOf } from '../model/topic-rules.js';
import { alike, change, records, storedIn } from '../model/changes.js';
import { type Context, requireUncached, stall, wait } from '../model/step-context.js';
import type { Moves } from './moves.js';

/*
 * Kafka's consumer keeps its position in a topic that is deleted and created again before its group has rebalanced,
 * and so skips the first records of the new one. Nothing shows afterwards whether it did, so the group is rewound.
 */

export interface Rewinds {
  /** Topics that may neither leave nor join a group in this pass, as their offsets are not fit to go on from. */
  held: Set<string>;
  /** Groups that must be at zero pods. */
  paused: Set<string>;
}

/**
 * Rewinds re-created topics, and then records the ids; both must come before any pod starts. An old id stays on record
 * until its rewind is made, so a crash repeats that.
 */
export function rewindRecreated(context: Context, moves: Moves): Rewinds {
  const { observation, pipeline } = context;
  const ids = recordedIds(observation);
  const replaced = replacedTopics(observation, ids).filter(({ name }) => matcherOf(pipeline.spec).ruleOf(name));
  const { ready, paused } = stopReaders(context, moves, replaced);
  commitStarts(context, moves, ready);

  for (const { name } of ready) ids.delete(name);
  for (const name of ids.keys()) if (isReleased(observation, name)) ids.delete(name);
  for (const { name, id } of observation.topics.values()) if (id && !ids.has(name)) ids.set(name, id);
  record(context, topicIdsText(ids));
  return { held: new Set(replaced.map(({ name }) => name)), paused };
}

/** A topic is ready once every group that has to do with it is empty. None of them pauses unless all can. */
function stopReaders(context: Context, moves: Moves, replaced: TopicState[]) {
  const ready: TopicState[] = [];
  const paused = new Set<string>();
  const waits: [topic: string, waitingFor: string][] = [];
  for (const topic of replaced) {
    const groups = moves.groupsOn(topic.name);
    const cannotPause = groups.map((group) => moves.beforePause(group)).find(Boolean);
    const waitingFor = cannotPause ?? groups.map((group) => moves.beforeCopy(group)).find(Boolean);
    if (waitingFor) waits.push([topic.name, waitingFor]);
    if (cannotPause) continue;
    if (requireUncached(context) && !waitingFor) ready.push(topic);
    else for (const group of groups) paused.add(group);
  }
  for (const [topics, waitingFor] of alike(waits))
    wait(context, `${topics}: read from the start, as someone deleted it and created it again`, waitingFor);
  return { ready, paused };
}

function commitStarts({ pipeline, out }: Context, moves: Moves, ready: TopicState[]): void {
  const byGroup = new Map<string, TopicState[]>();
  for (const topic of ready)
    for (const group of moves.groupsOn(topic.name)) byGroup.set(group, [...(byGroup.get(group) ?? []), topic]);
  for (const [group, topics] of byGroup) {
    const groupId = groupIdOf(pipeline.spec.logstash.groupId, group);
    const stored = storedIn(topics);
    const message =
      `${listOf(topics.map(({ name }) => name))}: deleted and created again by someone else, which can make a running ` +
      `consumer skip its first records; group ${groupId} is set to the start, so all ${records(stored)} are read`;
    const offsets = new Map(topics.map(({ name, start }) => [name, start]));
    const changes = [{ ...change('TopicRecreated', message), warning: true }];
    out.steps.push({ action: 'commit', groupId, offsets, changes });
  }
}

const holdsNoPosition = ({ state, members }: GroupState, topic: string) =>
  state === 'Empty' || (state === 'Stable' && members.every(({ assignment }) => !assignment.get(topic)?.length));

/** A topic that is gone, and whose successor every reader would begin at its start without our help. */
const isReleased = (observation: Observation, name: string) =>
  isAbsent(observation, name) &&
  [...observation.groups.values()].every((group) => holdsNoPosition(group, name)) &&
  ![...observation.workloads.values()].some(
    ({ target, topics }) => target && !target.declaresEarliest && topics.includes(name),
  );

function record(context: Context, text: string): void {
  const { observation, pipeline, out } = context;
  if (text === (observation.topicIds?.text ?? '')) return;
  if (text.length > MOST_CONFIG_MAP_BYTES) {
    const message =
      'The names and ids of the topics come to more than the 1 MB that Kubernetes takes in a ConfigMap, so a topic ' +
      'that someone re-creates may go unnoticed. Spread the topics over more SyncPipelines.';
    return stall(context, finding('PipelineTooLarge', 'error', message));
  }
  out.steps.push({ action: 'apply', object: renderTopicIds(pipeline, text, observation.clusterId), changes: [] });
}
