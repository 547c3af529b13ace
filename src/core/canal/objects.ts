import { CANAL_DEFAULTS, type OwnCanal } from '../../api/canal.js';
import type { Pipeline } from '../../api/pipeline.js';
import { formatSize } from '../../api/units.js';
import { childName, digestOf, RECORDS } from '../model/names.js';
import type { Manifest } from '../model/objects.js';
import { canalKafkaSecurity } from '../pods/kafka-security.js';
import { mergeTemplate } from '../pods/merge.js';
import { childMetadata, labelsOf, sealed } from '../model/metadata.js';
import { CONTAINER_SECURITY, POD_SECURITY, type PodTemplate, secretEnv } from '../pods/parts.js';
import { configFilesOf, DATA_FOLDER, DESTINATION, METRICS_PORT, PASSWORD_ENV } from './config.js';
import { START_LINE } from './log.js';
import { CANAL_RECORDS, type CanalClaim, type ClaimRecord, EXIT_VOLUME_EMPTIED, type Run } from './state.js';

export const CANAL = 'canal';
export const CANAL_CONFIG = 'canal-config';
const HOME = '/home/admin/canal-server';
const CONFIG_FOLDER = '/etc/canal';
const MARKER = `${DATA_FOLDER}/${DESTINATION}/started`;

/** Of the StatefulSet and of the claim. The last word keeps it apart from a group that is named canal. */
export const canalNameOf = ({ metadata }: Pipeline) => childName(metadata.name, CANAL, 'source');

/**
 * Runs at every start of the container, which an init container would not. It must be bash, since sh drops variables
 * with a dot in their name.
 */
const startScript = (pinned: boolean) => `echo '${START_LINE}'
${
  pinned
    ? `[ -e ${MARKER} ] || { echo 'The volume has been emptied'; exit ${EXIT_VOLUME_EMPTIED}; }`
    : `mkdir -p ${DATA_FOLDER}/${DESTINATION} && touch ${MARKER} || exit`
}
exec "$@"
`;

/** The image's entry point runs as root and outlives a dead JVM. */
function javaCommand(heap: number, { start }: Run): string[] {
  const pin = Object.entries({ 'journal.name': start.file, position: start.offset, timestamp: start.time });
  return [
    '/usr/java/latest/bin/java',
    `-Xmx${Math.floor(heap / 2 ** 20)}m`,
    '-XX:+ExitOnOutOfMemoryError',
    '-Dfile.encoding=UTF-8',
    '-Duser.timezone=UTC',
    `-Dlogback.configurationFile=${CONFIG_FOLDER}/logback.xml`,
    ...pin.flatMap(([key, value]) => (value === undefined ? [] : `-Dcanal.instance.master.${key}=${value}`)),
    // Canal looks for its Kafka connector beside the first of these.
    ...['-cp', `${HOME}/bin:${CONFIG_FOLDER}:${HOME}/conf:${HOME}/lib/*`],
    'com.alibaba.otter.canal.deployer.CanalLauncher',
  ];
}

/** The port answers even when the instance has failed to start, so look for the instance itself. */
const PROBE = `exec 3<>"/dev/tcp/$SYNCPIPELINE_POD_IP/${METRICS_PORT}" && printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3 && grep -F 'canal_instance{' <&3`;
const probe = (periodSeconds: number, failureThreshold: number) => ({
  exec: { command: ['bash', '-c', PROBE] },
  periodSeconds,
  failureThreshold,
  timeoutSeconds: 10,
});

function podOf(pipeline: Pipeline, canal: OwnCanal, run: Run, configMap: Manifest): PodTemplate['spec'] {
  const kafka = canalKafkaSecurity(pipeline);
  const heap = canal.heap ?? CANAL_DEFAULTS.heap;
  const memory = `${Math.ceil((1.25 * heap) / 2 ** 20) + 256}Mi`;
  const items = Object.keys(configMap['data'] as object).map((key) => ({
    key,
    path: key === 'instance.properties' ? `${DESTINATION}/${key}` : key,
  }));
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: POD_SECURITY,
    containers: [
      {
        name: CANAL,
        image: canal.image ?? CANAL_DEFAULTS.image,
        command: ['bash', '-c', startScript(run.pinned), CANAL],
        args: javaCommand(heap, run),
        env: [
          { name: 'SYNCPIPELINE_POD_IP', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } } },
          ...secretEnv(PASSWORD_ENV, canal.mysql.passwordSecretRef),
          ...kafka.env,
        ],
        ports: [{ name: 'metrics', containerPort: METRICS_PORT }],
        // The request for memory follows the limit, so a podTemplate that lowers the limit stays valid.
        resources: { requests: { cpu: '500m' }, limits: { memory } },
        securityContext: CONTAINER_SECURITY,
        startupProbe: probe(2, 150),
        readinessProbe: probe(10, 3),
        livenessProbe: probe(30, 4),
        volumeMounts: [
          { name: 'config', mountPath: CONFIG_FOLDER, readOnly: true },
          { name: 'data', mountPath: DATA_FOLDER },
          ...kafka.volumeMounts,
        ],
      },
    ],
    volumes: [
      { name: 'config', configMap: { name: configMap.metadata.name, items } },
      { name: 'data', persistentVolumeClaim: { claimName: canalNameOf(pipeline) } },
      ...kafka.volumes,
    ],
  };
}

export interface SetOptions {
  run: Run;
  replicas: number;
  secretsVersion?: string;
  position?: string;
  spentStartFrom?: string;
}

/** Canal's configuration and StatefulSet, with a digest of its pod template. */
export function renderCanal(pipeline: Pipeline, canal: OwnCanal, options: SetOptions) {
  const { run, replicas, secretsVersion, position, spentStartFrom } = options;
  const data = configFilesOf(pipeline, canal, run);
  const configName = childName(pipeline.metadata.name, CANAL, data);
  const configMetadata = childMetadata(pipeline, configName, CANAL_CONFIG);
  const configMap = sealed({ apiVersion: 'v1', kind: 'ConfigMap', metadata: configMetadata, immutable: true, data });

  const labels = labelsOf(pipeline, CANAL);
  const ours: PodTemplate = { metadata: { labels: {} }, spec: podOf(pipeline, canal, run, configMap) };
  const annotations = { ...(secretsVersion && { [RECORDS.secrets]: secretsVersion }) };
  const merged = mergeTemplate(mergeTemplate(ours, canal.podTemplate), { metadata: { labels, annotations } });
  const templateDigest = digestOf(merged);
  const template = mergeTemplate(merged, {
    metadata: { annotations: { [CANAL_RECORDS.run]: JSON.stringify(run), [CANAL_RECORDS.template]: templateDigest } },
  });

  const metadata = childMetadata(pipeline, canalNameOf(pipeline), CANAL);
  metadata.annotations = {
    ...(position && { [CANAL_RECORDS.position]: position }),
    ...(spentStartFrom && { [CANAL_RECORDS.startFrom]: spentStartFrom }),
  };
  const spec = {
    replicas,
    serviceName: metadata.name,
    // With the ordered policy, a pod that never became ready is not replaced when its template is mended.
    podManagementPolicy: 'Parallel',
    revisionHistoryLimit: 1,
    selector: { matchLabels: labels },
    template,
  };
  return { configMap, set: sealed({ apiVersion: 'apps/v1', kind: 'StatefulSet', metadata, spec }), templateDigest };
}

/** It has no owner, so that a pipeline that is deleted and applied again resumes where it was. */
export function renderClaim(pipeline: Pipeline, canal: OwnCanal, record: ClaimRecord, existing?: CanalClaim): Manifest {
  const { className, size } = existing?.storage ?? {
    className: canal.storage?.className,
    size: formatSize(canal.storage?.size ?? CANAL_DEFAULTS.storage),
  };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: {
      name: canalNameOf(pipeline),
      namespace: pipeline.metadata.namespace,
      labels: labelsOf(pipeline, CANAL),
      annotations: { [CANAL_RECORDS.claim]: JSON.stringify(record) },
    },
    spec: {
      accessModes: ['ReadWriteOnce'],
      ...(className !== undefined && { storageClassName: className }),
      resources: { requests: { storage: size } },
    },
  };
}
