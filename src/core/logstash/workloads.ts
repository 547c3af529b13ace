import type { Pipeline } from '../../api/pipeline.js';
import { childName, digestOf, groupIdOf, RECORDS } from '../model/names.js';
import type { Manifest } from '../model/objects.js';
import type { Observation } from '../model/observation.js';
import { TARGET_ENV } from '../model/targets.js';
import { renderConfigMap, type Reader } from './config.js';
import { childMetadata, labelsOf, sealed } from '../model/metadata.js';
import { LOGSTASH, renderPodTemplate, selectorOf } from './pod.js';

type Context = Pick<Observation, 'clusterId' | 'secretsVersion'>;

export const CHECK_COMPONENT = 'config-check';

type Rendered = ReturnType<typeof renderAfresh>;

/** Rendering is most of the work of a settled pass, and an edit makes a new Pipeline object. */
const rendered = new WeakMap<Pipeline, Map<string, { given: string; workload: Rendered }>>();

/** One group's configuration and Deployment, with a digest of its pod template. Callers must not change them. */
export function renderWorkload(pipeline: Pipeline, reader: Reader, { clusterId, secretsVersion }: Context): Rendered {
  const given = JSON.stringify([reader, clusterId, secretsVersion]);
  const byGroup = rendered.get(pipeline);
  const last = byGroup?.get(reader.group);
  if (last?.given === given) return last.workload;
  const workload = renderAfresh(pipeline, reader, { clusterId, secretsVersion });
  rendered.set(pipeline, (byGroup ?? new Map()).set(reader.group, { given, workload }));
  return workload;
}

function renderAfresh(pipeline: Pipeline, reader: Reader, context: Context) {
  const configMap = renderConfigMap(pipeline, reader);
  const template = renderPodTemplate(pipeline, reader, configMap.metadata.name, context.secretsVersion);
  const templateDigest = digestOf(template);
  const metadata = childMetadata(pipeline, childName(pipeline.metadata.name, reader.group), LOGSTASH);
  metadata.labels = selectorOf(pipeline, reader.group);
  metadata.annotations = {
    [RECORDS.template]: templateDigest,
    ...(context.clusterId && { [RECORDS.clusterId]: context.clusterId }),
    ...(reader.pausedFrom !== undefined && { [RECORDS.pausedFrom]: String(reader.pausedFrom) }),
  };
  const spec = {
    replicas: reader.replicas,
    revisionHistoryLimit: 3,
    // Longer than the 10 minutes that a pod has to start.
    progressDeadlineSeconds: 900,
    // All new pods join at once, so a rollout costs two rebalances however many there are.
    strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '100%', maxUnavailable: 0 } },
    selector: { matchLabels: selectorOf(pipeline, reader.group) },
    template,
  };
  return {
    configMap,
    deployment: sealed({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec }),
    templateDigest,
  };
}

/** The fields that we own of a user's Deployment. */
export function targetOf(pipeline: Pipeline, reader: Reader, name: string, container: string): Manifest {
  const env = [
    { name: TARGET_ENV.topics, value: reader.topics.join(',') },
    { name: TARGET_ENV.groupId, value: groupIdOf(pipeline.spec.logstash.groupId, reader.group) },
    { name: TARGET_ENV.threads, value: String(reader.threadsPerPod) },
  ];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: pipeline.metadata.namespace },
    spec: { replicas: reader.replicas, template: { spec: { containers: [{ name: container, env }] } } },
  };
}

/** Node drains take one pod at a time, so the others keep reading. */
export const renderDisruptionBudget = (pipeline: Pipeline): Manifest =>
  sealed({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: childMetadata(pipeline, childName(pipeline.metadata.name, LOGSTASH), LOGSTASH),
    spec: {
      maxUnavailable: 1,
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
      selector: { matchLabels: labelsOf(pipeline, LOGSTASH) },
    },
  });

/** A pod that has Logstash check our configuration and exit. It joins no group. */
export function renderConfigCheck(pipeline: Pipeline, group: string, { secretsVersion }: Context) {
  // The topics and threads stay out of it, so that a plan that follows the traffic needs no new check.
  const reader = { group, topics: ['check'], replicas: 1, threadsPerPod: 1 };
  const configMap = renderConfigMap(pipeline, reader);
  const { spec } = renderPodTemplate(pipeline, reader, configMap.metadata.name);
  const containers = spec.containers
    .filter(({ name }) => name === LOGSTASH)
    .map((container) => ({
      ...container,
      args: ['--config.test_and_exit'],
      startupProbe: undefined,
      readinessProbe: undefined,
      livenessProbe: undefined,
    }));
  const podSpec = { ...spec, containers, restartPolicy: 'Never', terminationGracePeriodSeconds: 5 };
  const name = childName(pipeline.metadata.name, 'check', podSpec, secretsVersion);
  const metadata = childMetadata(pipeline, name, CHECK_COMPONENT);
  return { configMap, pod: sealed({ apiVersion: 'v1', kind: 'Pod', metadata, spec: podSpec }) };
}
