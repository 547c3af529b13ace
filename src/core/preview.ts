import type { Pipeline } from '../api/pipeline.js';
import { previewCanal } from './canal/preview.js';
import { listOf } from './model/findings.js';
import { MAIN } from './model/names.js';
import type { Observation } from './model/observation.js';
import { hasCommits } from './model/offsets.js';
import type { Plan } from './sizing/plan/types.js';
import type { Change } from './model/writes.js';
import { change, configured, created, grown, moved, resized, sameSize, started } from './model/changes.js';
import { isFirstStart } from './groups/first-start.js';
import { strangers } from './groups/takeover.js';
import { configChanges } from './topics/config.js';
import { topicsToCreate, topicsToGrow } from './topics/index.js';

/** Every change from the observation to the end state, in order, whether or not it is safe yet. */
export function preview(pipeline: Pipeline, plan: Plan, observation: Observation): Change[] {
  const { kafka, logstash } = pipeline.spec;
  const others = observation.workloads.size === 0 && strangers({ pipeline, observation });
  const configs = configChanges(pipeline.spec, observation, plan.topics).changes.filter(
    ({ name }) => kafka.manage.config === 'Apply' && !observation.topics.get(name)?.managedBy,
  );
  const start = `group ${logstash.groupId} starts from ${logstash.startFrom ?? 'the beginning, if the topics are empty'}`;
  return [
    ...(kafka.manage.partitions === 'Apply' ? created(topicsToCreate(plan, observation)) : []),
    ...configured(configs, observation),
    ...(others ? [change('StopOldConsumers', `check our configuration, then wait for you to stop ${others}`)] : []),
    ...(plan.topics.length > 0 && isFirstStart(observation) ? [change('StartCommitted', start)] : []),
    ...grown(topicsToGrow(plan, observation), observation),
    ...topicChanges(plan, observation),
    ...groupChanges(plan, observation),
    ...previewCanal(pipeline, plan, observation),
  ];
}

function topicChanges(plan: Plan, observation: Observation): Change[] {
  const listed = new Map(
    [...observation.workloads.values()].flatMap((w) => w.topics.map((t) => [t, w.group] as const)),
  );
  const shared = hasCommits(observation) ? observation.groups.get(MAIN)?.commits : undefined;
  const readerOf = (topic: string) => listed.get(topic) ?? (shared?.has(topic) ? MAIN : undefined);
  const placed = plan.topics.filter(({ name, group }) => group !== undefined && readerOf(name) !== group);
  const planned = new Set(plan.topics.map(({ name }) => name));
  const removed = [...listed.keys()].filter((name) => observation.topics.has(name) && !planned.has(name));
  return [
    ...moved(
      'MoveStarted',
      placed.filter(({ name }) => readerOf(name)),
      ({ name, group }) => `moves from group ${readerOf(name)} to ${group}, with its offsets`,
    ),
    ...moved(
      'TopicAdded',
      placed.filter(({ name, group = MAIN }) => !readerOf(name) && observation.workloads.has(group)),
      ({ group }) => `joins group ${group}`,
    ),
    ...(removed.length > 0 ? [change('TopicRemoved', `${listOf(removed)}: no longer in the spec`)] : []),
  ];
}

function groupChanges(plan: Plan, { workloads }: Observation): Change[] {
  const sized = plan.groups.flatMap((group) => {
    const workload = workloads.get(group.name);
    if (!workload) return [started(group, group.topics)];
    return sameSize(workload, group) ? [] : [resized(group, workload)];
  });
  const emptied = [...workloads.values()].filter(
    ({ group, replicas }) => replicas > 0 && !plan.groups.some(({ name }) => name === group),
  );
  return [...sized, ...emptied.map(({ name }) => change('GroupRemoved', `${name}: stops; its offsets stay`))];
}
