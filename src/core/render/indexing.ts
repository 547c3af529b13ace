import type { ElasticsearchSpec } from '../../api/elasticsearch.js';
import type { Spec } from '../../api/pipeline.js';
import { recordCodecOf } from '../../api/record-codec.js';
import { overlap } from '../lifecycle/globs.js';
import {
  indexFormatOf,
  roughPatternOf,
  TOPIC_PLACEHOLDER,
  TOPIC_REPAIRS,
  topicInIndex,
} from '../lifecycle/index-names.js';
import { connectionOptions } from './elasticsearch.js';
import { decodeFilter, DOCUMENT_ID, numberFilter, textCodec } from './record-id.js';
import { type Options, plugin } from './syntax.js';

const TOPIC = '[@metadata][syncpipeline][topic]';

/** Elasticsearch's own templates make data streams of these names. */
const STREAM_PATTERNS = ['logs-*-*', 'metrics-*-*', 'synthetics-*-*', 'traces-*-*'];

/** What `spec.elasticsearch` adds to the configuration of the group that reads these topics. */
export interface Indexing {
  /** In place of the spec's. */
  codec?: string;
  /** The filters before and after the user's. */
  first?: string;
  last?: string;
  output?: string;
}

export function indexingOf({ elasticsearch: es, logstash }: Spec, topics: string[]): Indexing {
  if (!es) return {};
  const codec = es.documentId === 'Record' ? recordCodecOf(logstash.codec) : undefined;
  const target = es.dataStream ? streamOptions(es.dataStream) : indexOptions(es, topics);
  return {
    codec: codec && textCodec(codec),
    first: [...(codec ? [decodeFilter(codec)] : []), ...topicFilters(es, topics)].join('\n') || undefined,
    last: codec && numberFilter(),
    output: plugin('elasticsearch', { id: 'elasticsearch', ...connectionOptions(es), ...target }),
  };
}

/** Elasticsearch refuses an index name with a capital, and Logstash then drops the event. */
function topicFilters(es: ElasticsearchSpec, topics: string[]): string[] {
  if (es.dataStream || !indexFormatOf(es).includes(TOPIC_PLACEHOLDER)) return [];
  const needsRepair = topics.some((topic) => topicInIndex(es, topic) !== topic.toLowerCase());
  const gsub = needsRepair
    ? TOPIC_REPAIRS.flatMap(({ pattern, prefix }) => [TOPIC, pattern, `${prefix}\\1`])
    : undefined;
  return [
    plugin('mutate', { id: 'syncpipeline-topic', copy: { raw: `{ "[@metadata][kafka][topic]" => "${TOPIC}" }` } }),
    plugin('mutate', { id: 'syncpipeline-lowercase', gsub, lowercase: [TOPIC] }),
  ];
}

function indexOptions(es: ElasticsearchSpec, topics: string[]): Options {
  const mayBeStream = topics.some((topic) =>
    STREAM_PATTERNS.some((known) => overlap(known, roughPatternOf(es, topic))),
  );
  return {
    index: indexFormatOf(es).replaceAll(TOPIC_PLACEHOLDER, `%{${TOPIC}}`),
    // A data stream refuses the usual action, and Logstash would drop every document. An index takes this one too.
    action: mayBeStream ? 'create' : undefined,
    document_id: es.documentId === 'Record' ? `%{${DOCUMENT_ID}}` : undefined,
    data_stream: 'false',
    ilm_enabled: 'false',
    manage_template: false,
  };
}

function streamOptions(name: string): Options {
  const [type, dataset, ...namespace] = name.split('-');
  return {
    data_stream: 'true',
    data_stream_type: type,
    data_stream_dataset: dataset,
    data_stream_namespace: namespace.join('-'),
    // Logstash refuses a data stream without it, whatever the pipeline's setting.
    ecs_compatibility: 'v8',
  };
}
