import { stringify } from 'yaml';
import type { Pipeline, Spec } from '../../api/pipeline.js';
import { withRows } from '../canal/rows.js';
import { childName, clientIdOf, groupIdOf } from '../names.js';
import type { Manifest } from '../objects.js';
import { indexingOf } from './indexing.js';
import { logstashKafkaSecurity } from './kafka-security.js';
import { childMetadata, sealed } from './meta.js';
import { plugin, section } from './syntax.js';

/** What one group's pods read, and how many there are. */
export interface Reader {
  group: string;
  topics: string[];
  replicas: number;
  threadsPerPod: number;
  pausedFrom?: number;
}

const MIB = 2 ** 20;

export const settingsOf = (spec: Spec) => ({
  'api.http.host': '0.0.0.0',
  // The image's own file turns monitoring on, towards a host named elasticsearch.
  'xpack.monitoring.enabled': false,
  // Logstash's default is the node's processor count, whatever the pod asked for.
  'pipeline.workers': 4,
  'pipeline.batch.size': 125,
  ...spec.logstash.settings,
});

/** The most events that a pod holds in memory: as many in its queue as in its workers. */
export function eventsInMemory(spec: Spec): number {
  const settings = settingsOf(spec);
  return 2 * Number(settings['pipeline.workers']) * Number(settings['pipeline.batch.size']);
}

/** By default the json codec copies each record into [event][original], and fails on one with its own `event`. */
function codecOf(codec: string): string {
  const [, options] = /^\s*["']?json["']?\s*(?:$|\{(.*))/s.exec(codec) ?? [undefined, null];
  if (options === null || options?.includes('ecs_compatibility')) return codec;
  return `json { ecs_compatibility => disabled ${options ?? '}'}`;
}

function kafkaInput(pipeline: Pipeline, reader: Reader, codec: string): string {
  const { kafka, logstash, maxMessageSize = 0 } = pipeline.spec;
  return plugin('kafka', {
    id: 'kafka',
    bootstrap_servers: kafka.bootstrapServers.join(','),
    topics: reader.topics,
    group_id: groupIdOf(logstash.groupId, reader.group),
    client_id: clientIdOf(pipeline),
    consumer_threads: reader.threadsPerPod,
    partition_assignment_strategy: 'round_robin',
    auto_offset_reset: 'earliest',
    auto_create_topics: false,
    metadata_max_age_ms: 15_000,
    max_partition_fetch_bytes: Math.max(maxMessageSize, MIB),
    // Each thread may hold this much, and the default of 50 MiB would let 20 of them fill the heap.
    fetch_max_bytes: Math.max(maxMessageSize, 8 * MIB),
    decorate_events: 'basic',
    ...logstashKafkaSecurity(pipeline).options,
    codec: { raw: codec },
  });
}

export function pipelineConfig(pipeline: Pipeline, reader: Reader): string {
  const { logstash } = pipeline.spec;
  const indexing = withRows(pipeline.spec, reader.topics, (topics) => indexingOf(pipeline.spec, topics));
  return [
    section('input', kafkaInput(pipeline, reader, indexing.codec ?? codecOf(logstash.codec))),
    section('filter', indexing.first),
    section('filter', logstash.filter),
    section('filter', indexing.last),
    section('output', indexing.output),
    section('output', logstash.output),
  ].join('');
}

export const CONFIG_COMPONENT = 'logstash-config';
export const CONFIG_FILES = { settings: 'logstash.yml', pipeline: 'logstash.conf' };

/** Immutable and named after its content, so that a pod reads one topic list for life, restarts included. */
export function configMapOf(pipeline: Pipeline, reader: Reader): Manifest {
  const data = {
    [CONFIG_FILES.settings]: stringify(settingsOf(pipeline.spec), { version: '1.1', lineWidth: 0 }),
    [CONFIG_FILES.pipeline]: pipelineConfig(pipeline, reader),
  };
  const metadata = childMetadata(pipeline, childName(pipeline.metadata.name, reader.group, data), CONFIG_COMPONENT);
  return sealed({ apiVersion: 'v1', kind: 'ConfigMap', metadata, immutable: true, data });
}
