import type { ElasticsearchSpec } from '../../../api/elasticsearch.js';
import type { Spec } from '../../../api/pipeline.js';
import { connectionOptions } from './output.js';
import type { Indexing } from './indexing.js';
import { plugin } from '../../pods/logstash-syntax.js';
import { matcherOf } from '../../model/topic-rules.js';

const WRITE = '[@metadata][syncpipeline][write]';

/** The last word of the indices that hold what has no key, and what is no message of Canal's. */
export const UNKEYED = '_unkeyed';
export const UNREADABLE = '_unreadable';

/** What the names of a topic's row indices begin with, as rows.rb derives it. */
export const indexPrefixOf = (topic: string) =>
  `${topic
    .toLowerCase()
    .replace(/^[_.-]/, 't$&')
    .slice(0, 100)}.`;

/** Our input makes one event of each row of these topics: see plugins/syncpipeline/rows.rb. */
export const rowTopicsOf = (spec: Spec, topics: string[]) =>
  spec.elasticsearch ? topics.filter((topic) => matcherOf(spec).ruleOf(topic)?.format) : [];

/** The others, which go to `elasticsearch.index`. */
export const logTopicsOf = (spec: Spec, topics: string[]) =>
  topics.filter((topic) => !matcherOf(spec).ruleOf(topic)?.format);

const rowOutput = (es: ElasticsearchSpec) =>
  plugin('elasticsearch', {
    id: 'elasticsearch-rows',
    ...connectionOptions(es),
    action: `%{${WRITE}[action]}`,
    index: `%{${WRITE}[index]}`,
    document_id: `%{${WRITE}[id]}`,
    version: `%{${WRITE}[version]}`,
    version_type: 'external_gte',
    data_stream: 'false',
    ilm_enabled: 'false',
    manage_template: false,
  });

const either = (condition: string, yes: string, no?: string) =>
  `  if ${condition} {\n${yes}\n  }${no ? ` else {\n${no}\n  }` : ''}`;

/** A group's indexing, in which Canal's rows take their own way and `forLogs` serves the other topics. */
export function withRows(spec: Spec, topics: string[], forLogs: (topics: string[]) => Indexing): Indexing {
  const rowTopics = rowTopicsOf(spec, topics);
  if (!spec.elasticsearch || rowTopics.length === 0) return forLogs(topics);
  const output = rowOutput(spec.elasticsearch);
  if (rowTopics.length === topics.length) return { output };
  const logs = forLogs(logTopicsOf(spec, topics));
  return { filter: logs.filter && either(`!${WRITE}`, logs.filter), output: either(WRITE, output, logs.output) };
}
