import { LABELS, RECORDS } from '../../model/names.js';
import type { KubeObject } from '../../model/objects.js';
import type {
  Child,
  ConfigCheck,
  ConsumerPod,
  Listing,
  Observation,
  RecordedIds,
  Workload,
} from '../../model/observation.js';
import { LOGSTASH } from '../../logstash/pod.js';
import { CHECK_COMPONENT } from '../../logstash/workloads.js';
import { parseTopicIds, TOPIC_IDS } from '../topic-ids.js';
import { podFailure, podState, type Reading, replicaSetState, topicList, workloadState } from '../../pods/state.js';
import type { LiveDeployment, LivePod, LivePodSpec, LiveReplicaSet } from '../../pods/live.js';

/** All that we need of one object with our labels. Caches keep this, and not the object. */
export interface ParsedChild {
  /** Absent for what Kubernetes makes from our children: ReplicaSets and their pods. */
  child?: Child;
  configMaps?: string[];
  workload?: Workload;
  replicaSet?: Listing;
  pod?: ConsumerPod;
  configCheck?: ConfigCheck;
  topicIds?: RecordedIds;
}

export type Children = Pick<
  Observation,
  'workloads' | 'replicaSets' | 'pods' | 'children' | 'configCheck' | 'topicIds'
>;

const optionalNumber = (text: string | undefined) => (text === undefined ? undefined : Number(text));

const readingOf = (records: Record<string, string> = {}): Reading => ({
  group: records[RECORDS.group] ?? '',
  topics: topicList(records[RECORDS.topics]),
  threads: Number(records[RECORDS.threads] ?? 1),
});

const configMapsOf = ({ volumes = [] }: LivePodSpec) => [
  ...new Set(volumes.flatMap(({ configMap }) => configMap?.name ?? [])),
];

function childOf({ kind, metadata }: KubeObject): Child {
  const [digest, generation] = metadata.annotations?.[RECORDS.digest]?.split('@') ?? [];
  const untouched = generation === undefined || Number(generation) === metadata.generation;
  return {
    kind,
    name: metadata.name,
    uid: metadata.uid,
    component: metadata.labels?.[LABELS.component],
    digest: untouched ? digest : undefined,
    // Deleting it again would be a write in every pass.
    inUse: metadata.deletionTimestamp !== undefined,
  };
}

function seeDeployment(deployment: LiveDeployment): ParsedChild {
  const { template } = deployment.spec;
  const records = deployment.metadata.annotations ?? {};
  const workload: Workload = {
    ...workloadState(deployment, readingOf(template.metadata?.annotations)),
    pausedFrom: deployment.spec.replicas === 0 ? optionalNumber(records[RECORDS.pausedFrom]) : undefined,
    maxMessageSize: optionalNumber(template.metadata?.annotations?.[RECORDS.maxMessageSize]),
    clusterId: records[RECORDS.clusterId],
    template: records[RECORDS.template],
  };
  return { child: childOf(deployment), workload, configMaps: configMapsOf(template.spec) };
}

function seeCheck(pod: LivePod): ParsedChild {
  const ended = pod.status?.containerStatuses?.find(({ name }) => name === LOGSTASH)?.state?.terminated;
  // The container's own end counts, since an injected sidecar keeps the pod running.
  const passed = ended ? ended.exitCode === 0 : pod.status?.phase === 'Succeeded';
  const result = passed ? 'Passed' : ended || pod.status?.phase === 'Failed' ? 'Failed' : 'Running';
  const configCheck = {
    name: pod.metadata.name,
    result,
    failure: podFailure(pod),
    message: ended?.message?.slice(0, 500),
  } satisfies ConfigCheck;
  return { child: childOf(pod), configCheck, configMaps: configMapsOf(pod.spec) };
}

export function parseChild(object: KubeObject): ParsedChild {
  const component = object.metadata.labels?.[LABELS.component];
  if (object.kind === 'Pod') {
    const pod = object as LivePod;
    if (component === CHECK_COMPONENT) return seeCheck(pod);
    const reader = component === LOGSTASH ? podState(pod, readingOf(pod.metadata.annotations)) : undefined;
    return { pod: reader, configMaps: configMapsOf(pod.spec) };
  }
  if (object.kind === 'ReplicaSet') {
    const { template } = (object as LiveReplicaSet).spec;
    const replicaSet = replicaSetState(object as LiveReplicaSet, readingOf(template.metadata?.annotations));
    return { replicaSet, configMaps: configMapsOf(template.spec) };
  }
  if (component === TOPIC_IDS) return { child: childOf(object), topicIds: parseTopicIds(object) };
  return object.kind === 'Deployment' ? seeDeployment(object as LiveDeployment) : { child: childOf(object) };
}

/** The result is the caller's own to add to. */
export function childrenOf(seen: ParsedChild[]): Children {
  const mounted = new Set(seen.flatMap(({ configMaps = [] }) => configMaps));
  const checks = seen.filter(({ configCheck, child }) => configCheck && !child?.inUse);
  return {
    workloads: new Map(seen.flatMap(({ workload }) => (workload ? [[workload.group, { ...workload }] as const] : []))),
    replicaSets: seen.flatMap(({ replicaSet }) => replicaSet ?? []),
    pods: seen.flatMap(({ pod }) => (pod ? { ...pod } : [])),
    children: seen.flatMap(({ child }) =>
      child?.kind === 'ConfigMap' && mounted.has(child.name) ? { ...child, inUse: true } : (child ?? []),
    ),
    configCheck: checks.at(-1)?.configCheck,
    topicIds: seen.find(({ topicIds }) => topicIds)?.topicIds,
  };
}
