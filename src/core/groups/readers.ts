import { finding } from '../model/findings.js';
import { hasStrangers } from '../model/members.js';
import { groupIdOf, RECORDS } from '../model/names.js';
import { type Manifest, MOST_CONFIG_MAP_BYTES } from '../model/objects.js';
import type { Workload } from '../model/observation.js';
import type { GroupPlan } from '../sizing/plan/types.js';
import type { Reader } from '../logstash/config.js';
import { sealOf } from '../model/metadata.js';
import { targetOf, renderWorkload } from '../logstash/workloads.js';
import type { Change } from '../model/writes.js';
import { targetFaults, targetRefOf } from '../model/targets.js';
import { change, resized, sameSize, started } from '../model/changes.js';
import { type Context, ensure, isApplied, stall, wait } from '../model/step-context.js';
import { type Membership, membershipOf } from './membership.js';
import { Moves } from './moves.js';
import { rewindRecreated } from './recreated.js';

/** Kubernetes takes 256 KiB of annotations on a pod. */
const LIMIT = { topicList: 250_000, config: MOST_CONFIG_MAP_BYTES };

/** Brings every group's Deployment as near to the plan as is safe now. Returns the names of the children to keep. */
export function readers(context: Context): string[] {
  const { observation, plan, pipeline } = context;
  const planned = new Map(plan.groups.map((group) => [group.name, group]));
  const topics = new Map(plan.topics.map((topic) => [topic.name, topic]));
  const moves = new Moves(context);
  const { held, paused } = rewindRecreated(context, moves);
  for (const { name } of plan.topics.filter(({ group }) => group === undefined))
    wait(context, `${name}: choose its group`, 'a first measurement of its rate');

  return [...new Set([...planned.keys(), ...observation.workloads.keys()])].flatMap((group) => {
    const workload = observation.workloads.get(group);
    if (!checkRunnable(context, group, workload)) return workload ? [workload.name] : [];
    const membership = membershipOf(context, moves, group, { plans: topics, held });
    membership.paused ||= paused.has(group);
    const next = nextOf(group, membership, workload, planned.get(group));
    if (!next) return [];
    if (membership.commit) context.out.steps.push(membership.commit);
    if (!workload?.target) return applyOurs(context, next, workload);
    context.out.findings.push(...targetFaults(pipeline, observation, group));
    applyTheirs(context, next, workload, workload.target);
    return [];
  });
}

function checkRunnable(context: Context, group: string, workload: Workload | undefined): boolean {
  const { observation, pipeline } = context;
  const { elasticsearch, logstash } = pipeline.spec;
  const ref = targetRefOf(pipeline.spec, group);
  if (workload?.scaledBy) {
    const message = `${workload.scaledBy} scales Deployment ${workload.name}, so its size is left alone. Remove it to have group ${group} sized here.`;
    context.out.findings.push(finding('ScaledByAnother', 'warning', message));
  }
  if (ref && !workload?.target) {
    const container = ref.container ? `container ${ref.container}` : 'only container, or one named logstash';
    const message = `There is no Deployment ${ref.name} with its ${container}. Create it, or correct scaleTargetRef of group ${group}.`;
    stall(context, finding('TargetMissing', 'error', message));
  } else if (!ref && !elasticsearch && !logstash.output?.trim()) {
    const message = `Group ${group} has nowhere to write. Give it a scaleTargetRef, or set elasticsearch or logstash.output.`;
    stall(context, finding('NoOutput', 'error', message));
  } else if (!workload && hasStrangers(pipeline, observation, group)) {
    wait(context, `start group ${group}`, 'the members that are not ours to stop');
  } else return true;
  return false;
}

interface Next {
  reader: Reader;
  changes: Change[];
}

function nextOf(group: string, membership: Membership, workload?: Workload, plan?: GroupPlan): Next | undefined {
  const { topics, paused } = membership;
  const changes = [...membership.changes];
  if (!workload) {
    if (!plan || topics.length === 0) return undefined;
    const { replicas, threadsPerPod } = plan;
    return { reader: { group, topics, replicas, threadsPerPod }, changes: [started(plan, topics)] };
  }
  const present = { replicas: workload.pausedFrom ?? workload.replicas, threadsPerPod: workload.threadsPerPod };
  // A size is planned for a topic list. In mid-move the list is another, and only more pods are sure to be right.
  const asPlanned = plan?.topics.length === topics.length && plan.topics.toSorted().every((t, i) => t === topics[i]);
  const follows = plan && (asPlanned || plan.replicas > present.replicas || plan.replicas === 0);
  // A group that the plan has no use for still reads a topic that has come back to it.
  const unplanned = { ...present, replicas: plan ? present.replicas : Math.max(present.replicas, 1) };
  const { replicas, threadsPerPod } = follows ? plan : unplanned;
  if (paused) {
    if (workload.replicas > 0)
      changes.push(change('GroupPaused', `${group}: paused, as Kafka takes offsets only for an empty group`));
    return { reader: { group, topics, ...present, replicas: 0, pausedFrom: present.replicas }, changes };
  }
  if (topics.length === 0) return { reader: { group, topics, ...present, replicas: 0 }, changes };
  if (follows && !sameSize(present, plan)) changes.push(resized(plan, present));
  if (workload.pausedFrom !== undefined) changes.push(change('GroupResumed', `${group}: resumed`));
  return {
    reader: { group, topics, replicas: workload.scaledBy ? present.replicas : replicas, threadsPerPod },
    changes,
  };
}

/** Fails unless the Deployment is still as we saw it, so that no decision is made over a change we missed. */
const unlessChanged = (object: Manifest, workload: Workload | undefined): Manifest => ({
  ...object,
  metadata: { ...object.metadata, resourceVersion: workload?.resourceVersion },
});

/** Whether to go ahead with a change that stops pods. */
function checkSafeToStop(context: Context, { group, name }: Workload): boolean {
  if (!context.unsafeToStop.has(group)) return true;
  const waitingFor =
    'its output to take writes, as a pod stopped now loses its queue; delete the pods to go on regardless';
  wait(context, `update Deployment ${name}`, waitingFor);
  return false;
}

function applyTheirs(context: Context, next: Next, workload: Workload, target: NonNullable<Workload['target']>): void {
  const { reader, changes } = next;
  const groupId = groupIdOf(context.pipeline.spec.logstash.groupId, reader.group);
  const rollsOut =
    reader.topics.join() !== workload.topics.toSorted().join() ||
    reader.threadsPerPod !== workload.threadsPerPod ||
    target.groupId !== groupId;
  // Their pods may read through defaults of their own until we have a list to give them.
  if (reader.topics.length === 0 && workload.topics.length === 0 && reader.pausedFrom === undefined) return;
  if (!rollsOut && reader.replicas === workload.replicas) return;
  if ((rollsOut || reader.replicas < workload.replicas) && !checkSafeToStop(context, workload)) return;
  const object = targetOf(context.pipeline, reader, workload.name, target.container);
  context.out.steps.push({ action: 'apply', object: unlessChanged(object, workload), changes });
}

function applyOurs(context: Context, next: Next, workload: Workload | undefined): string[] {
  const { observation, pipeline, out } = context;
  const { reader, changes } = next;
  const running = [...observation.pods, ...observation.replicaSets].some(({ group }) => group === reader.group);
  if (workload?.topics.length === 0 && reader.topics.length === 0 && workload.replicas === 0)
    return running || !workload.observed ? [workload.name] : [];

  const { configMap, deployment, templateDigest } = renderWorkload(pipeline, reader, observation);
  const keep = [deployment.metadata.name, configMap.metadata.name];
  const rollsOut = workload !== undefined && workload.template !== templateDigest;
  if (isApplied(context, deployment)) ensure(context, configMap);
  else if (checkSize(context, reader, configMap)) {
    const stopsPods = workload && workload.replicas > 0 && (rollsOut || reader.replicas < workload.replicas);
    if (stopsPods && !checkSafeToStop(context, workload)) return keep;
    if (rollsOut && changes.length === 0)
      changes.push(change('GroupUpdated', `${reader.group}: new pods, as their configuration or a Secret changed`));
    ensure(context, configMap);
    out.steps.push({ action: 'apply', object: unlessChanged(withGeneration(deployment, workload), workload), changes });
  }
  return keep;
}

/** Our write raises the generation by one. Any other generation shows that someone has edited the Deployment since. */
function withGeneration(deployment: Manifest, workload: Workload | undefined): Manifest {
  const seal = `${sealOf(deployment)}@${(workload?.generation ?? 0) + 1}`;
  const annotations = { ...deployment.metadata.annotations, [RECORDS.digest]: seal };
  return { ...deployment, metadata: { ...deployment.metadata, annotations } };
}

function checkSize(context: Context, { group, topics }: Reader, configMap: Manifest): boolean {
  const config = Object.values(configMap['data'] as Record<string, string>).join('');
  if (topics.join().length <= LIMIT.topicList && Buffer.byteLength(config) <= LIMIT.config) return true;
  const message =
    `Group ${group} is too large for Kubernetes, which takes 250 kB of topic names and 1 MB of configuration. ` +
    `Spread the topics over more groups with group, or shorten filter and output.`;
  stall(context, finding('GroupTooLarge', 'error', message));
  return false;
}
