import type { Pipeline } from '../../api/pipeline.js';
import { type Status, STATUS_CAPS } from '../../api/status.js';
import { canalStatusOf } from '../canal/source.js';
import { CONFLICTS } from '../model/codes.js';
import type { Decision } from '../decide.js';
import { type Finding, plural } from '../model/findings.js';
import type { LifecycleResult } from '../outputs/elasticsearch/lifecycle/types.js';
import type { Observation } from '../model/observation.js';
import type { Change, Pending } from '../model/writes.js';
import { firstSeenOffsets } from '../groups/first-start.js';
import { recordedClusterId } from '../parts.js';
import { preview } from '../preview.js';
import { conditionOf, conditionsOf, type Moment, type Progress, type Verdict } from './conditions.js';
import { groupStatus, producerLimit, summaryOf } from './figures.js';
import { heldBy, progressOf, rollouts, waitingText } from './progress.js';

export interface Outcome {
  pipeline: Pipeline;
  observation: Observation;
  decision: Decision;
  /** From work that runs beside the pass. */
  moreFindings?: Finding[];
  lifecycle?: LifecycleResult;
  rejected?: Status['rejected'];
  /** A write that failed. */
  failure?: Progress;
}

const GRAVITY = { error: 0, warning: 1, info: 2 };

/** Every finding of a decision, the gravest first. */
export function findingsOf({ steps, plan, diagnosis }: Decision, more: Finding[] = []): Finding[] {
  const all = [...steps.findings, ...plan.findings, ...diagnosis.findings, ...more];
  const distinct = [...new Map(all.map((finding) => [finding.message, finding])).values()];
  return distinct.sort((a, b) => Number(!a.stalls) - Number(!b.stalls) || GRAVITY[a.severity] - GRAVITY[b.severity]);
}

function pendingOf({ pipeline, observation, decision, failure, lifecycle }: Outcome): Pending[] {
  const held = heldBy(pipeline);
  const waiting = (changes: Change[], waitingFor: string) =>
    changes.map(({ message }) => ({ step: message, waitingFor }));
  const aging = (lifecycle?.pending ?? []).map((message) => ({ reason: '', message }));
  if (held) return waiting([...preview(pipeline, decision.plan, observation), ...aging], held);
  const { steps, pending } = decision.steps;
  const changes = steps.flatMap((step) => step.changes);
  const underWay = steps.length > 0 && changes.length === 0 ? [{ reason: '', message: 'update our objects' }] : changes;
  return [
    ...waiting(underWay, failure ? 'a failed write to succeed' : 'the next pass'),
    ...pending,
    ...rollouts(observation),
  ];
}

function capped(pending: Pending[]): Pending[] {
  const rest = pending.length - STATUS_CAPS.pending;
  if (rest <= 0) return pending;
  return [...pending.slice(0, STATUS_CAPS.pending), { step: plural(rest, 'more step'), waitingFor: 'those above' }];
}

export function computeStatus(outcome: Outcome, moment: Moment): Status {
  const { pipeline, observation, decision, failure } = outcome;
  const { plan, diagnosis, losses } = decision;
  const findings = findingsOf(decision, outcome.moreFindings);
  const pending = pendingOf(outcome);
  const progress = failure ?? progressOf({ pipeline, observation, pending, findings }, moment);
  const conflicts = findings.filter(({ code }) => CONFLICTS.has(code));
  const conflict: Verdict | undefined = conflicts[0] && {
    status: 'True',
    reason: conflicts[0].code,
    message: conflicts
      .slice(0, 3)
      .map(({ message }) => message)
      .join(' '),
  };
  const settled: Verdict =
    pending.length > 0 || progress.state !== 'Ready'
      ? { status: 'False', reason: 'StepsPending', message: pending.length > 0 ? waitingText(pending) : 'See Ready.' }
      : { status: 'True', reason: 'AsPlanned', message: 'Topics and pods are as planned.' };
  return {
    observedGeneration: moment.generation,
    conditions: conditionsOf(
      progress,
      { Settled: settled, KeepingUp: diagnosis.keepingUp, Intact: losses.intact, Conflict: conflict },
      moment,
    ),
    bottleneck: diagnosis.bottleneck,
    summary: summaryOf(decision, observation),
    groups: plan.groups.slice(0, STATUS_CAPS.groups).map((group) => groupStatus(group, observation, decision)),
    pending: capped(pending),
    findings: findings
      .slice(0, STATUS_CAPS.findings)
      .map(({ code, severity, message }) => ({ code, severity, message })),
    losses: losses.open.slice(0, STATUS_CAPS.losses),
    acknowledgedLosses: losses.acknowledged.length > 0 ? losses.acknowledged.slice(0, STATUS_CAPS.losses) : undefined,
    rejected: outcome.rejected,
    firstSeenOffsets: firstSeenOffsets(observation),
    canal: canalStatusOf(pipeline.spec, observation),
    lifecycle: outcome.lifecycle?.status,
    clusterId: recordedClusterId(observation) ?? observation.clusterId,
    producerMaxMessageBytes: producerLimit(pipeline.spec, observation),
  };
}

/** When nothing could be observed: the last plan and the losses stay, and every figure goes, as it is no longer known. */
export function blindStatus(failure: Progress, moment: Moment): Status {
  const { previous } = moment;
  const unknown: Verdict = {
    status: 'Unknown',
    reason: failure.reason,
    message: 'Nothing could be measured; see Ready.',
  };
  const intact = conditionOf(previous, 'Intact');
  const others = { Settled: unknown, KeepingUp: unknown, Intact: intact?.status === 'False' ? intact : unknown };
  return {
    observedGeneration: moment.generation,
    conditions: conditionsOf(failure, others, moment),
    bottleneck: { stage: 'Unknown', message: unknown.message },
    summary: previous?.summary && {
      groups: previous.summary.groups,
      pods: previous.summary.pods,
      lost: previous.summary.lost,
    },
    groups: previous?.groups?.map(
      ({ name, groupId, topics, topicCount, partitions, replicas, threadsPerPod, reason }) => {
        return { name, groupId, topics, topicCount, partitions, replicas, threadsPerPod, reason };
      },
    ),
    losses: previous?.losses,
    acknowledgedLosses: previous?.acknowledgedLosses,
    rejected: previous?.rejected,
    firstSeenOffsets: previous?.firstSeenOffsets,
    canal: previous?.canal && { position: previous.canal.position },
    lifecycle: previous?.lifecycle,
    clusterId: previous?.clusterId,
  };
}
