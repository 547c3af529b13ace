import { listOf } from '../model/findings.js';
import { groupIdOf } from '../model/names.js';
import type { GroupState, TopicState } from '../model/observation.js';
import { furthestOf } from '../model/offsets.js';
import type { TopicPlan } from '../sizing/plan/types.js';
import type { Change, Step } from '../model/writes.js';
import { matcherOf } from '../model/topic-rules.js';
import { alike, change, moved, records, recordsFrom } from '../model/changes.js';
import { type Context, requireUncached, wait } from '../model/step-context.js';
import type { Moves } from './moves.js';
import { isStuck } from './obstacles.js';

/** The topics that one group may list after this pass, and what must happen for that. */
export interface Membership {
  topics: string[];
  /** It must be at zero pods, for offsets that it is to take. */
  paused: boolean;
  /** To be made before the group lists `topics`. */
  commit?: Step;
  changes: Change[];
}

const NEW_MATCH_BATCH = 60_000;

/** `held` are topics that may neither leave nor join yet. */
export function membershipOf(
  context: Context,
  moves: Moves,
  group: string,
  { plans, held }: Omit<Work, 'waits'>,
): Membership {
  const listed = context.observation.workloads.get(group)?.topics ?? [];
  const waits: [topic: string, step: string, waitingFor: string][] = [];
  const { kept, changes } = drop(context, moves, group, listed, { plans, held, waits });
  const added = add(context, moves, group, new Set(listed), { plans, held, waits });
  for (const [topics, sentence] of alike(waits.map(([topic, ...rest]) => [topic, rest.join('\n')]))) {
    const [step = '', waitingFor = ''] = sentence.split('\n');
    wait(context, `${topics}: ${step}`, waitingFor);
  }
  return { ...added, topics: [...kept, ...added.topics].sort(), changes: [...changes, ...added.changes] };
}

interface Work {
  plans: Map<string, TopicPlan>;
  held: ReadonlySet<string>;
  waits: [topic: string, step: string, waitingFor: string][];
}

function drop(context: Context, moves: Moves, group: string, listed: string[], { plans, held, waits }: Work) {
  const { observation, pipeline } = context;
  const leaving: TopicPlan[] = [];
  const removed: string[] = [];
  const kept = listed.filter((name) => {
    const plan = plans.get(name);
    const topic = observation.topics.get(name);
    if (!matcherOf(pipeline.spec).ruleOf(name)) return !removed.push(name);
    if (held.has(name)) return true;
    if (!topic || plan?.group === undefined || plan.group === group || !requireUncached(context)) return true;
    const waitingFor = moves.beforeDrop(topic, group, plan.group);
    if (waitingFor) waits.push([name, `move from ${group} to ${plan.group}`, waitingFor]);
    else leaving.push(plan);
    return waitingFor !== undefined;
  });
  const changes = moved('MoveStarted', leaving, (topic) => `leaves group ${group} for ${topic.group}`);
  if (removed.length > 0)
    changes.push(change('TopicRemoved', `${listOf(removed)}: no longer in the spec; group ${group} keeps its offsets`));
  return { kept, changes };
}

/** Topics that have left this group, and cannot join the next because one of its pods never ends. */
function strandedIn(context: Context, group: string, plans: Work['plans']): Set<string> {
  const stuck = context.observation.pods.filter((pod) => pod.group === group && isStuck(pod, context));
  return new Set(stuck.flatMap(({ topics }) => topics).filter((topic) => (plans.get(topic)?.group ?? group) !== group));
}

/** Each new topic costs a rollout, so those that a pattern finds wait until the last one is a minute old. */
function batchesNewMatches({ observation, timing }: Context, group: string): boolean {
  const since = observation.now - timing.scaled(NEW_MATCH_BATCH);
  return observation.pods.some((pod) => pod.group === group && (pod.createdAt ?? 0) > since);
}

/** Whether a topic may join now, and with which offsets. A group takes offsets only while it is paused. */
function admission(moves: Moves, topic: TopicState, group: string) {
  const obstacle = moves.beforeAdd(topic, group);
  if (obstacle) return { waitingFor: obstacle };
  const copy = moves.offsetsToCopy(topic, group);
  if (!copy) return {};
  const cannotPause = moves.beforePause(group);
  if (cannotPause) return { waitingFor: cannotPause };
  const waitingFor = moves.beforeCopy(group);
  return waitingFor ? { waitingFor, pauses: true } : { copy };
}

function add(
  context: Context,
  moves: Moves,
  group: string,
  listed: Set<string>,
  { plans, held, waits }: Work,
): Membership {
  const { observation, plan } = context;
  const workload = observation.workloads.get(group);
  const planned = plan.groups.find(({ name }) => name === group)?.topics ?? [];
  const returning = strandedIn(context, group, plans);
  const incoming = [...planned, ...returning]
    .filter((name) => !listed.has(name) && !held.has(name))
    .flatMap((name) => observation.topics.get(name) ?? []);
  if (incoming.length === 0) return { topics: [], paused: false, changes: [] };
  if (moves.hasOthers(group) && !requireUncached(context))
    return { topics: [], paused: workload?.pausedFrom !== undefined, changes: [] };

  const ready: TopicState[] = [];
  const offsets = new Map<string, (bigint | undefined)[]>();
  let paused = false;
  const join = `join group ${group}`;
  for (const topic of incoming) {
    const { waitingFor, pauses = false, copy } = admission(moves, topic, group);
    paused ||= pauses;
    if (copy) offsets.set(topic.name, copy);
    if (waitingFor) waits.push([topic.name, join, waitingFor]);
    else ready.push(topic);
  }

  const isNewMatch = ({ name }: TopicState) =>
    plans.get(name)?.rule.pattern && ![...observation.groups.values()].some(({ commits }) => commits.has(name));
  if (listed.size > 0 && ready.every(isNewMatch) && batchesNewMatches(context, group))
    for (const { name } of ready.splice(0)) waits.push([name, join, 'the next batch of new topics']);

  const joining = ready.flatMap(({ name }) => (returning.has(name) ? [] : (plans.get(name) ?? [])));
  const back = ready.map(({ name }) => name).filter((name) => returning.has(name));
  const undone = `${listOf(back)}: back in group ${group}, since a pod that cannot end holds up the move`;
  return {
    topics: ready.map(({ name }) => name),
    paused,
    commit: commitOf(context, group, offsets),
    changes: [
      ...(workload ? moved('TopicAdded', joining, () => `joins group ${group}`) : []),
      ...(back.length > 0 ? [{ ...change('MoveUndone', undone), warning: true }] : []),
    ],
  };
}

function commitOf({ observation, pipeline }: Context, group: string, offsets: GroupState['commits']): Step | undefined {
  if (offsets.size === 0) return undefined;
  const groupId = groupIdOf(pipeline.spec.logstash.groupId, group);
  const names = [...offsets.keys()];
  const unread = names
    .flatMap((name) => observation.topics.get(name) ?? [])
    .reduce((sum, topic) => sum + recordsFrom(topic, furthestOf(observation, topic)), 0);
  const message = `${listOf(names)}: furthest offsets copied to group ${groupId}, with ${records(unread)} unread`;
  return { action: 'commit', groupId, offsets, changes: [change('OffsetsCopied', message)] };
}
