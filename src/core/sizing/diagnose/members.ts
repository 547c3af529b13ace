import { formatCount, formatDuration } from '../../../api/units.js';
import { listOf, plural } from '../../model/findings.js';
import type { Member } from '../../model/observation.js';
import { spreadOf, spreadText } from './spread.js';
import type { Check, DiagnoseInputs, GroupView, PartitionView } from './types.js';
import { age, behindText } from './views.js';

/** Members join and commit within seconds, so this long without either is a fault. */
const patienceOf = ({ timing }: DiagnoseInputs) => Math.max(timing.scaled(30_000), 12_000);
const MANY_REBALANCES = 3;
const CALM_AGAIN = 120_000;

export const partitionName = ({ topic, index }: PartitionView) => `${topic}/${index}`;

export const ownerOf = ({ state }: GroupView, { topic, index }: PartitionView) =>
  state?.members.find(({ assignment }) => assignment.get(topic)?.includes(index));

export const partitionsOf = ({ assignment }: Member, { measured }: DiagnoseInputs) =>
  [...assignment].flatMap(([topic, indexes]) =>
    indexes.flatMap((i) => measured.topics.get(topic)?.partitions[i] ?? []),
  );

/** A blocked sink looks the same from Kafka, and only the pods' own figures rule that out. */
const sinkIsKnown = ({ pods }: GroupView) => pods.some(({ load }) => load !== undefined);

export const stuckPartition: Check = (group, inputs) => {
  const patience = patienceOf(inputs) / 1000;
  if (!sinkIsKnown(group) || (group.figures.stableSeconds ?? 0) < patience) return undefined;
  // A thread with several partitions serves them in turn, but one that serves none of them has stopped.
  const hangs = (owner: Member | undefined) =>
    owner !== undefined &&
    partitionsOf(owner, inputs).every(({ lag, stillSeconds }) => !lag || stillSeconds >= patience);
  const stuck = group.late.filter((p) => p.stuck || (p.stillSeconds >= patience && hangs(ownerOf(group, p))));
  const [first] = stuck;
  if (!first) return undefined;
  const offset = group.state?.commits.get(first.topic)?.[first.index];
  const host = ownerOf(group, first)?.host;
  // Behind NAT, Kafka sees another address than the pod's.
  const pod = group.pods.find(({ ip }) => ip === host || group.pods.length === 1);
  return {
    stage: 'StuckPartition',
    reason: 'CommitNotMoving',
    message:
      `The commit of ${listOf(stuck.map(partitionName), 3)} has not moved for ${age(first.stillSeconds)}` +
      `${offset === undefined ? '' : ` (offset ${offset})`}, with ${formatCount(first.lag ?? 0)} unread and an owner, so more pods ` +
      `would not help: look in the log of ${pod ? `pod ${pod.name}` : `the pod that Kafka sees at ${host}`} for a record or filter that hangs, then delete that pod.`,
  };
};

const noMembers: Check = ({ name, figures, struggling }) => {
  if (!struggling) return undefined;
  const message = `${name} is ${behindText(figures)} and has no consumer: status.pending and the findings say what its pods wait for.`;
  return { stage: 'Members', reason: 'NoMembers', message };
};

const failureOf = ({ workload, pods }: GroupView) => workload?.failure ?? pods.find((pod) => pod.failure)?.failure;

export const membersMissing: Check = (group, inputs) => {
  const { name, workload, state, shortFor, struggling } = group;
  const members = state?.members.length ?? 0;
  if (state?.state === 'Opaque' || workload?.pausedFrom !== undefined) return undefined;
  if (!workload?.replicas) return members > 0 ? undefined : noMembers(group, inputs);
  const wanted = workload.replicas * workload.threadsPerPod;
  const failure = failureOf(group);
  // Pods that are only starting limit nothing while the others keep up.
  const matters = struggling || failure !== undefined || workload.rolledOut;
  if (members >= wanted || shortFor < patienceOf(inputs) || !matters) return undefined;
  if (!failure && workload.rolledOut && !sinkIsKnown(group)) return undefined;
  const cause = failure ?? `${workload.readyReplicas} of ${plural(workload.replicas, 'pod')} ready`;
  return {
    stage: 'Members',
    reason: 'MembersMissing',
    message:
      `${name} has had ${members} of its ${plural(wanted, 'member')} for ${formatDuration(shortFor)} (${cause}): ` +
      `see the pods of Deployment ${workload.name}, their Events and their logs.`,
  };
};

export const membersChurn: Check = ({ name, figures, state, shortFor, workload }, inputs) => {
  const unsettled = (figures.stableSeconds ?? 0) * 1000 < inputs.timing.scaled(CALM_AGAIN);
  const often = figures.rebalances >= MANY_REBALANCES && unsettled;
  const long = state?.state === 'Rebalancing' && shortFor >= patienceOf(inputs) && (workload?.rolledOut ?? true);
  if (!often && !long) return undefined;
  const what = often
    ? `has rebalanced ${figures.rebalances} times lately`
    : `has been rebalancing for ${formatDuration(shortFor)}`;
  return {
    stage: 'Members',
    reason: 'Rebalancing',
    message: `${name} ${what}, and reads nothing meanwhile: look for pods that restart, a consumer that comes and goes, or a filter that takes minutes.`,
  };
};

export const membersIdle: Check = ({ name, state, struggling, figures, workload }) => {
  if (!struggling || state?.state !== 'Stable') return undefined;
  const spread = spreadOf(state.members);
  if (spread.busyThreads === spread.threads) return undefined;
  const advice = workload
    ? 'give its kafka input partition_assignment_strategy => round_robin, and no more threads than partitions'
    : 'let the operator take over, which matches threads to partitions';
  const message = `${name} is ${behindText(figures)} with ${spreadText(spread)}, so more pods would idle too: ${advice}.`;
  return { stage: 'Members', reason: 'MembersIdle', message };
};
