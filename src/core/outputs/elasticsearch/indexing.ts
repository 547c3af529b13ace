import { type ElasticsearchSpec, idFormatOf } from '../../../api/elasticsearch.js';
import type { Spec } from '../../../api/pipeline.js';
import { indexFormatOf, streamPatternsOf, TOPIC_PLACEHOLDER, TOPIC_REPAIRS, topicInIndex } from './index-names.js';
import { connectionOptions } from './output.js';
import { type Options, plugin } from '../../pods/logstash-syntax.js';

const TOPIC = '[@metadata][syncpipeline][topic]';

/** What `spec.elasticsearch` adds to the configuration of the group that reads these topics. */
export interface Indexing {
  /** Before the user's. */
  filter?: string;
  output?: string;
}

export function renderIndexing({ elasticsearch: es }: Spec, topics: string[]): Indexing {
  if (!es) return {};
  const target = es.dataStream ? streamOptions(es.dataStream) : indexOptions(es, topics);
  return {
    filter: topicFilters(es, topics).join('\n') || undefined,
    output: plugin('elasticsearch', {
      id: 'elasticsearch',
      ...connectionOptions(es),
      ...target,
      document_id: idFormatOf(es),
    }),
  };
}

/** Elasticsearch refuses an index name with a capital. */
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
  return {
    index: indexFormatOf(es).replaceAll(TOPIC_PLACEHOLDER, `%{${TOPIC}}`),
    // A login for data streams may have no right but to create. Under an id format, though, a later record must win.
    action: streamPatternsOf(es, topics).length > 0 && !idFormatOf(es) ? 'create' : undefined,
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
