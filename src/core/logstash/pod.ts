import type { Pipeline, Spec } from '../../api/pipeline.js';
import { PLUGIN_FOLDER, PLUGIN_PATHS, pluginKey } from './plugins.js';
import { COMMITS_INDEXED, LABELS, labelValue, RECORDS } from '../model/names.js';
import { CONFIG_FILES, POD_IP_ENV, type Reader, READY_PORT } from './config.js';
import { elasticsearchAccess } from '../outputs/elasticsearch/output.js';
import { logstashKafkaSecurity } from '../pods/kafka-security.js';
import { mergeTemplate } from '../pods/merge.js';
import { labelsOf } from '../model/metadata.js';
import { type Container, CONTAINER_SECURITY, memoryOf, POD_SECURITY, type PodTemplate } from '../pods/parts.js';

export const LOGSTASH = 'logstash';
const HOME = '/usr/share/logstash';
const TERMINATION_LOG = `${HOME}/data/termination-log`;

export const selectorOf = (pipeline: Pipeline, group: string) => ({
  ...labelsOf(pipeline, LOGSTASH),
  [LABELS.group]: labelValue(group),
});

const probe = (path: string, periodSeconds: number, failureThreshold: number, port = 9600) => ({
  httpGet: { path, port },
  periodSeconds,
  failureThreshold,
  timeoutSeconds: 10,
});

function basePod(pipeline: Pipeline, configMap: string): PodTemplate['spec'] {
  const kafka = logstashKafkaSecurity(pipeline);
  const sink = elasticsearchAccess(pipeline.spec.elasticsearch);
  const items = (file: string) => ({ name: configMap, items: [{ key: file, path: file }] });
  return {
    // Our input ends within a minute. The user's own output may still have a buffer to upload.
    terminationGracePeriodSeconds: pipeline.spec.logstash.output ? 600 : 120,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: POD_SECURITY,
    containers: [
      {
        name: LOGSTASH,
        image: pipeline.spec.logstash.image,
        // The image's entry point would rewrite logstash.yml, and fail on a read-only mount.
        command: ['logstash'],
        env: [
          { name: POD_IP_ENV, valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
          { name: 'SYNCPIPELINE_TERMINATION_LOG', value: TERMINATION_LOG },
          ...kafka.env,
          ...sink.env,
        ],
        terminationMessagePath: TERMINATION_LOG,
        ports: [{ name: 'api', containerPort: 9600 }],
        resources: { requests: { cpu: '1', memory: '2Gi' }, limits: { memory: '2Gi' } },
        securityContext: CONTAINER_SECURITY,
        startupProbe: probe('/', 5, 120),
        // Our input answers once Elasticsearch takes its writes, so a rollout stops no pod for one that cannot write.
        readinessProbe: probe('/', 5, 6, READY_PORT),
        // The health report would call a busy pod dead.
        livenessProbe: probe('/', 30, 10),
        volumeMounts: [
          { name: 'settings', mountPath: `${HOME}/config/logstash.yml`, subPath: 'logstash.yml', readOnly: true },
          { name: 'pipeline', mountPath: `${HOME}/pipeline`, readOnly: true },
          { name: 'syncpipeline-plugins', mountPath: PLUGIN_FOLDER, readOnly: true },
          { name: 'data', mountPath: `${HOME}/data` },
          ...kafka.volumeMounts,
          ...sink.volumeMounts,
        ],
      },
    ],
    volumes: [
      { name: 'settings', configMap: items(CONFIG_FILES.settings) },
      { name: 'pipeline', configMap: items(CONFIG_FILES.pipeline) },
      {
        name: 'syncpipeline-plugins',
        configMap: { name: configMap, items: PLUGIN_PATHS.map((path) => ({ key: pluginKey(path), path })) },
      },
      { name: 'data', emptyDir: {} },
      ...kafka.volumes,
      ...sink.volumes,
    ],
  };
}

/** The user's memory replaces both of our figures, so that a request never ends up above the limit. */
function withTheirMemory(spec: Spec, container: Container): Container {
  const theirs = (spec.logstash.podTemplate as Partial<PodTemplate> | undefined)?.spec?.containers;
  const { limits, requests } = theirs?.find(({ name }) => name === LOGSTASH)?.resources ?? {};
  const memory = limits?.['memory'] ?? requests?.['memory'] ?? '2Gi';
  const cpu = limits?.['cpu'] ?? '1';
  return { ...container, resources: { requests: { cpu, memory }, limits: { memory } } };
}

/** Half of the memory, as direct buffers may take as much again. Options that the user gives come later and win. */
function withHeap(container: Container): Container {
  const heap = Math.floor((memoryOf(container) ?? 2 ** 31) / 2 ** 21);
  const theirs = container.env?.find(({ name }) => name === 'LS_JAVA_OPTS');
  if (theirs?.valueFrom || theirs?.value?.includes('-Xm')) return container;
  const ours = { name: 'LS_JAVA_OPTS', value: `-Xms${heap}m -Xmx${heap}m ${theirs?.value ?? ''}`.trim() };
  return { ...container, env: [ours, ...(container.env ?? []).filter((entry) => entry !== theirs)] };
}

export function renderPodTemplate(
  pipeline: Pipeline,
  reader: Reader,
  configMap: string,
  secrets?: string,
): PodTemplate {
  const { spec } = pipeline;
  const pod = basePod(pipeline, configMap);
  pod.containers = pod.containers.map((container) => withTheirMemory(spec, container));
  const merged = mergeTemplate<PodTemplate>({ metadata: { labels: {} }, spec: pod }, spec.logstash.podTemplate);
  merged.spec.containers = merged.spec.containers.map((c) => (c.name === LOGSTASH ? withHeap(c) : c));
  // Moves rest on these, so they are laid on last.
  return mergeTemplate(merged, {
    metadata: {
      labels: selectorOf(pipeline, reader.group),
      annotations: {
        [RECORDS.group]: reader.group,
        [RECORDS.topics]: reader.topics.join(','),
        [RECORDS.threads]: String(reader.threadsPerPod),
        [RECORDS.commits]: COMMITS_INDEXED,
        ...(spec.maxMessageSize && { [RECORDS.maxMessageSize]: String(spec.maxMessageSize) }),
        ...(secrets && { [RECORDS.secrets]: secrets }),
      },
    },
  });
}
