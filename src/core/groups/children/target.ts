import type { GroupOverride } from '../../../api/logstash.js';
import { ConfigSyntaxError, parseConfig, pluginsOf } from '../../../api/logstash-syntax/index.js';
import type { ConsumerPod, Listing, Workload } from '../../model/observation.js';
import { LOGSTASH } from '../../logstash/pod.js';
import { EARLIEST_ANNOTATION, TARGET_ENV } from '../../model/targets.js';
import { podState, type Reading, replicaSetState, topicList, workloadState } from '../../pods/state.js';
import type { LiveDeployment, LivePod, LivePodSpec, LiveReplicaSet } from '../../pods/live.js';

type TargetRef = NonNullable<GroupOverride['scaleTargetRef']>;

export function containerOf({ containers }: LivePodSpec, ref: TargetRef) {
  if (ref.container === undefined && containers.length === 1) return containers[0];
  return containers.find(({ name }) => name === (ref.container ?? LOGSTASH));
}

/** The ConfigMaps that its Logstash container mounts. */
export function mountedConfigMaps({ spec: { template } }: LiveDeployment, ref: TargetRef): string[] {
  const mounts = new Set(containerOf(template.spec, ref)?.volumeMounts?.map(({ name }) => name));
  return (template.spec.volumes ?? []).flatMap(({ name, configMap }) => (mounts.has(name) && configMap?.name) || []);
}

export function selectorText({ spec: { selector } }: LiveDeployment): string {
  const expressions = (selector.matchExpressions ?? []).map(({ key, operator, values = [] }) => {
    if (operator === 'Exists') return key;
    return operator === 'DoesNotExist' ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return [...Object.entries(selector.matchLabels ?? {}).map((label) => label.join('=')), ...expressions].join(',');
}

/** `auto_offset_reset` of each kafka input in a file; nothing for a file that is no pipeline. */
function offsetResets(text: string): (string | undefined)[] {
  try {
    return parseConfig(text)
      .flatMap(({ kind, body }) => (kind === 'input' ? pluginsOf(body) : []))
      .filter(({ name }) => name === 'kafka')
      .map(({ attributes }) => attributes.find(({ name }) => name === 'auto_offset_reset')?.value)
      .map((value) => (value && 'text' in value ? value.text : undefined));
  } catch (error) {
    if (error instanceof ConfigSyntaxError) return [];
    throw error;
  }
}

export interface LiveTarget {
  deployment: LiveDeployment;
  replicaSets: LiveReplicaSet[];
  pods: LivePod[];
  /** The contents of its mounted ConfigMaps. */
  files: string[];
}

/** A user's Deployment as a group's workload. Nothing if it lacks the container. */
export function parseTarget(
  group: string,
  ref: TargetRef,
  { deployment, replicaSets, pods, files }: LiveTarget,
): { workload: Workload; replicaSets: Listing[]; pods: ConsumerPod[] } | undefined {
  const container = containerOf(deployment.spec.template.spec, ref)?.name;
  if (container === undefined) return undefined;
  const variable = (spec: LivePodSpec, name: string) =>
    containerOf(spec, { ...ref, container })?.env?.find((entry) => entry.name === name)?.value;
  const readingOf = (spec: LivePodSpec): Reading => ({
    group,
    topics: topicList(variable(spec, TARGET_ENV.topics)),
    threads: Number(variable(spec, TARGET_ENV.threads)) || 1,
  });
  // What the configuration says counts for more than an annotation, unless it only names a variable.
  const resets = files.flatMap(offsetResets).filter((reset) => !reset?.includes('${'));
  const declaresEarliest =
    resets.length > 0
      ? resets.every((reset) => reset === 'earliest')
      : deployment.metadata.annotations?.[EARLIEST_ANNOTATION] === 'earliest';
  const { spec } = deployment.spec.template;
  const target = { container, groupId: variable(spec, TARGET_ENV.groupId), declaresEarliest };
  return {
    workload: { ...workloadState(deployment, readingOf(spec)), target },
    replicaSets: replicaSets.flatMap((set) => replicaSetState(set, readingOf(set.spec.template.spec)) ?? []),
    pods: pods.flatMap((pod) => podState(pod, readingOf(pod.spec)) ?? []),
  };
}
