import { type Pipeline, SUSPEND_ANNOTATION } from '../../api/pipeline.js';
import { UNREAD } from '../model/codes.js';
import { type Finding, plural } from '../model/findings.js';
import type { Observation } from '../model/observation.js';
import type { Pending } from '../model/writes.js';
import { conditionOf, type Moment, type Progress } from './conditions.js';

export const isSuspended = ({ spec, metadata }: Pipeline) =>
  spec.suspend || metadata.annotations?.[SUSPEND_ANNOTATION]?.toLowerCase() === 'true';

/** Why nothing is written, if that is so. */
export function heldBy(pipeline: Pipeline): string | undefined {
  if (pipeline.spec.mode === 'Observe') return 'mode: Apply';
  if (!isSuspended(pipeline)) return undefined;
  return pipeline.spec.suspend ? 'suspend: false' : `the removal of the annotation ${SUSPEND_ANNOTATION}`;
}

/** Deployments that Kubernetes is still bringing to what we asked, and what holds them up. */
export function rollouts({ workloads, pods }: Observation): Pending[] {
  return [...workloads.values()].flatMap(({ name, group, replicas, readyReplicas, rolledOut, failure }) => {
    if (rolledOut) return [];
    const own = pods.filter((pod) => pod.group === group && !pod.terminating);
    const broken = own.find((pod) => pod.failure);
    const early = own.find((pod) => !pod.ready && pod.stats?.outputFault);
    const cause =
      failure ??
      (broken && `pod ${broken.name} is in ${broken.failure}`) ??
      (early && `pod ${early.name} cannot write to Elasticsearch yet`);
    const waitingFor = `its pods, ${Math.min(readyReplicas, replicas)} of ${replicas} ready${cause ? `: ${cause}` : ''}`;
    return [{ step: `roll out Deployment ${name}`, waitingFor }];
  });
}

export const waitingText = ([first, ...more]: Pending[]) =>
  `${first?.step}: waiting for ${first?.waitingFor}${more.length > 0 ? ` (and ${plural(more.length, 'more step')})` : ''}`;

interface Situation {
  pipeline: Pipeline;
  observation: Observation;
  pending: Pending[];
  findings: Finding[];
}

export function progressOf({ pipeline, observation, pending, findings }: Situation, moment: Moment): Progress {
  const steps = plural(pending.length, 'step');
  if (pipeline.spec.mode === 'Observe')
    return { state: 'Ready', reason: 'Observing', message: `Nothing is changed; mode: Apply would take ${steps}.` };
  if (isSuspended(pipeline)) {
    const message = `Nothing is changed until ${heldBy(pipeline)}; ${steps} pending.`;
    return { state: pending.length > 0 ? 'Suspended' : 'Ready', reason: 'Suspended', message };
  }
  const stalling = findings.find(({ stalls }) => stalls);
  if (stalling) return { state: 'Stalled', reason: stalling.code, message: stalling.message };
  const unmet = findings.find(
    ({ code }) => UNREAD.has(code) || observation.refusals?.some((refusal) => refusal.code === code),
  );
  if (unmet) return { state: 'Reconciling', reason: unmet.code, message: unmet.message };
  if (pending.length === 0 || isRoutine(observation, moment))
    return { state: 'Ready', reason: 'InForce', message: 'The spec is in force.' };
  const request = findings.find(({ code }) => code === 'StopOldConsumers');
  return {
    state: 'Reconciling',
    reason: request?.code ?? 'Progressing',
    message: request?.message ?? waitingText(pending),
  };
}

/** Once a spec has come into force, following the traffic must not fail a GitOps sync. Broken pods still do. */
function isRoutine({ workloads, pods, canal }: Observation, { previous, generation }: Moment): boolean {
  const ready = conditionOf(previous, 'Ready');
  return (
    ready?.reason === 'InForce' &&
    ready.observedGeneration === generation &&
    !canal?.pod?.failure &&
    [...workloads.values()].some(({ readyReplicas, pausedFrom }) => readyReplicas > 0 || pausedFrom !== undefined) &&
    ![...workloads.values(), ...pods].some(({ failure }) => failure && failure !== 'Unschedulable')
  );
}
