import { stringify } from 'yaml';
import type { Pipeline, Spec } from '../../api/pipeline.js';
import { rowTopicsOf, withRows } from '../outputs/elasticsearch/rows.js';
import { rejectedFormatOf } from '../outputs/elasticsearch/index-names.js';
import { needsOrder } from './guarantees.js';
import { ID_PLUGIN, INPUT_PLUGIN, PLUGIN_FOLDER, pluginFiles } from './plugins.js';
import { childName, clientIdOf, groupIdOf } from '../model/names.js';
import { keyOf } from '../model/neighbours.js';
import type { Manifest } from '../model/objects.js';
import { renderIndexing } from '../outputs/elasticsearch/indexing.js';
import { logstashKafkaSecurity } from '../pods/kafka-security.js';
import { childMetadata, sealed } from '../model/metadata.js';
import { plugin, section } from '../pods/logstash-syntax.js';

/** What one group's pods read, and how many there are. */
export interface Reader {
  group: string;
  topics: string[];
  replicas: number;
  threadsPerPod: number;
  pausedFrom?: number;
}

const MIB = 2 ** 20;

export const READY_PORT = 9601;
export const POD_IP_ENV = 'SYNCPIPELINE_POD_IP';

function settingsOf(spec: Spec, topics: string[]) {
  const { 'path.plugins': theirPlugins, ...theirs } = spec.logstash.settings ?? {};
  return {
    'api.http.host': '0.0.0.0',
    // Logstash's default is the node's processor count, whatever the pod asked for.
    'pipeline.workers': 4,
    'pipeline.batch.size': 125,
    ...theirs,
    ...(needsOrder(spec, topics) && { 'pipeline.workers': 1, 'pipeline.ordered': 'true' }),
    'path.plugins': [PLUGIN_FOLDER, ...(theirPlugins ? [theirPlugins] : [])],
  };
}

/**
 * By default the json codec copies each record into [event][original], and fails on one with its own `event`. The
 * plain codec makes that copy too, except under `documentId: Record`.
 */
function codecOf({ logstash: { codec }, elasticsearch }: Spec): string {
  const [, name, options] = /^\s*["']?(json|plain)["']?\s*(?:$|\{(.*))/s.exec(codec) ?? [];
  const keepsCopy = !name || (name === 'plain' && elasticsearch?.documentId !== 'Record');
  if (keepsCopy || options?.includes('ecs_compatibility')) return codec;
  return `${name} { ecs_compatibility => disabled ${options ?? '}'}`;
}

function kafkaInput(pipeline: Pipeline, reader: Reader): string {
  const { kafka, logstash, elasticsearch: es, maxMessageSize = 0 } = pipeline.spec;
  const rowTopics = rowTopicsOf(pipeline.spec, reader.topics);
  return plugin(INPUT_PLUGIN, {
    id: 'kafka',
    bootstrap_servers: kafka.bootstrapServers.join(','),
    topics: reader.topics,
    group_id: groupIdOf(logstash.groupId, reader.group),
    client_id: clientIdOf(pipeline),
    consumer_threads: reader.threadsPerPod,
    partition_assignment_strategy: 'round_robin',
    isolation_level: 'read_committed',
    auto_create_topics: false,
    metadata_max_age_ms: 15_000,
    max_partition_fetch_bytes: Math.max(maxMessageSize, MIB),
    // Each thread may hold this much, and the default of 50 MiB would let 20 of them fill the heap.
    fetch_max_bytes: Math.max(maxMessageSize, 8 * MIB),
    ...logstashKafkaSecurity(pipeline).options,
    codec: { raw: codecOf(pipeline.spec) },
    row_topics: rowTopics.length > 0 ? rowTopics : undefined,
    record_ids: es?.documentId !== 'None',
    record_time: es?.documentId !== 'None',
    rejected_index: rejectedFormatOf(pipeline),
    owner: keyOf(pipeline),
    ready_host: `\${${POD_IP_ENV}:127.0.0.1}`,
    ready_port: READY_PORT,
  });
}

export function pipelineConfig(pipeline: Pipeline, reader: Reader): string {
  const { logstash } = pipeline.spec;
  const indexing = withRows(pipeline.spec, reader.topics, (topics) => renderIndexing(pipeline.spec, topics));
  return [
    section('input', kafkaInput(pipeline, reader)),
    section('filter', indexing.filter),
    section('filter', logstash.filter),
    section('filter', logstash.filter && plugin(ID_PLUGIN, { id: 'syncpipeline-id' })),
    section('output', indexing.output),
    section('output', logstash.output),
  ].join('');
}

export const CONFIG_COMPONENT = 'logstash-config';
export const CONFIG_FILES = { settings: 'logstash.yml', pipeline: 'logstash.conf' };

/** Immutable and named after its content, so that a pod reads one topic list for life, restarts included. */
export function renderConfigMap(pipeline: Pipeline, reader: Reader): Manifest {
  const data = {
    [CONFIG_FILES.settings]: stringify(settingsOf(pipeline.spec, reader.topics), { version: '1.1', lineWidth: 0 }),
    [CONFIG_FILES.pipeline]: pipelineConfig(pipeline, reader),
    ...pluginFiles(),
  };
  const metadata = childMetadata(pipeline, childName(pipeline.metadata.name, reader.group, data), CONFIG_COMPONENT);
  return sealed({ apiVersion: 'v1', kind: 'ConfigMap', metadata, immutable: true, data });
}
