import { COMMITS_INDEXED, RECORDS } from '../model/names.js';
import type { ConsumerPod, Listing, Workload } from '../model/observation.js';
import type { LiveDeployment, LivePod, LiveReplicaSet } from './live.js';

/** What a pod template says that its pods read. */
export interface Reading {
  group: string;
  topics: string[];
  threads: number;
}

export const topicList = (text: string | undefined) =>
  (text ?? '')
    .split(',')
    .map((topic) => topic.trim())
    .filter(Boolean);

export function workloadState({ metadata, spec, status = {} }: LiveDeployment, reading: Reading): Workload {
  const replicas = spec.replicas ?? 1;
  const observed = (status.observedGeneration ?? 0) >= (metadata.generation ?? 1);
  const counts = [status.replicas, status.updatedReplicas, status.readyReplicas];
  const failure = status.conditions?.find(
    ({ type, status: value }) =>
      (type === 'ReplicaFailure' && value === 'True') || (type === 'Progressing' && value === 'False'),
  );
  return {
    name: metadata.name,
    uid: metadata.uid,
    resourceVersion: metadata.resourceVersion,
    generation: metadata.generation,
    group: reading.group,
    topics: reading.topics,
    threadsPerPod: reading.threads,
    replicas,
    readyReplicas: status.readyReplicas ?? 0,
    observed,
    rolledOut: observed && counts.every((count = 0) => count === replicas),
    rolloutPaused: spec.paused,
    failure: observed ? failure?.message?.slice(0, 500) : undefined,
  };
}

/** Nothing for a ReplicaSet that has no pod and will start none. */
export function replicaSetState({ metadata, spec, status }: LiveReplicaSet, reading: Reading): Listing | undefined {
  const observed = (status?.observedGeneration ?? 0) >= (metadata.generation ?? 1);
  if (spec.replicas === 0 && !status?.replicas && observed) return undefined;
  return { name: metadata.name, group: reading.group, topics: reading.topics };
}

const ORDINARY = new Set([undefined, 'ContainerCreating', 'PodInitializing']);

/** Why a pod does not run, if Kubernetes knows of a reason. */
export function podFailure({ status = {} }: LivePod): string | undefined {
  const { conditions, containerStatuses = [], initContainerStatuses = [] } = status;
  const unscheduled = conditions?.find(({ type, status: value }) => type === 'PodScheduled' && value === 'False');
  const reasons = [...initContainerStatuses, ...containerStatuses].map(({ state }) => state?.waiting?.reason);
  return unscheduled?.reason ?? reasons.find((reason) => !ORDINARY.has(reason));
}

/** Nothing for a pod whose containers have all ended for good. */
export function podState(pod: LivePod, reading: Reading): ConsumerPod | undefined {
  const { metadata, status = {} } = pod;
  if (status.phase === 'Succeeded' || status.phase === 'Failed') return undefined;
  return {
    ...reading,
    name: metadata.name,
    uid: metadata.uid,
    ip: status.podIP,
    createdAt: metadata.creationTimestamp ? Date.parse(metadata.creationTimestamp) : undefined,
    ready: status.conditions?.some(({ type, status: value }) => type === 'Ready' && value === 'True') ?? false,
    terminating: metadata.deletionTimestamp !== undefined,
    killedAt: metadata.deletionTimestamp ? Date.parse(metadata.deletionTimestamp) : undefined,
    commitsIndexed: metadata.annotations?.[RECORDS.commits] === COMMITS_INDEXED,
    failure: podFailure(pod),
  };
}
