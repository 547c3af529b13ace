import { RE2JS } from 're2js';
import { topics } from '../../api/topics.js';
import { type Finding, finding } from '../../core/model/findings.js';
import { type Connection, readConnection } from './connection.js';
import type { Context } from './context.js';
import type { Options } from './options.js';
import { ImportError } from './source.js';

export interface KafkaInput {
  options: Options;
  connection: Connection;
  groupId: string;
  topics: ({ name: string } | { pattern: string })[];
  reads(topic: string): boolean;
}

/** Options that stay as text: the codec, and those that become a filter. */
export const TEXT_OPTIONS = ['codec', 'type', 'tags', 'add_field'];

const LEFT_OUT: [RegExp, Finding['severity'], string][] = [
  [/^(consumer_threads|partition_assignment_strategy)$/, 'info', 'the operator matches threads to partitions'],
  [/^(id|client_id|group_instance_id|decorate_events|auto_create_topics)$/, 'info', 'the operator sets its own'],
  [
    /^(auto_offset_reset|enable_auto_commit|auto_commit_interval_ms)$/,
    'info',
    'the operator sets it so that no record is skipped',
  ],
  [/^ssl(_(truststore|keystore|key)_(password|type))?$/, 'info', 'kafka.tls takes PEM from a Secret'],
  [/^(fetch_max_bytes|max_partition_fetch_bytes)$/, 'warning', 'set maxMessageSize to your largest record instead'],
  [/^(isolation_level)$/, 'error', 'records of aborted transactions would be read too'],
  [/^(schema_registry_\w+|value_deserializer_class)$/, 'error', 'records would reach the codec undecoded'],
];
/** Values that change nothing. */
const DEFAULTS: Record<string, string> = {
  isolation_level: 'read_uncommitted',
  key_deserializer_class: 'org.apache.kafka.common.serialization.StringDeserializer',
  value_deserializer_class: 'org.apache.kafka.common.serialization.StringDeserializer',
};

export function readKafkaInput(options: Options, context: Context): KafkaInput {
  if (options.peek('zk_connect') !== undefined || options.peek('topic_id') !== undefined) {
    const message = 'zk_connect and topic_id are from Logstash 2: replace them with bootstrap_servers and topics.';
    throw new ImportError(message, options.place('zk_connect'));
  }
  const input = {
    options,
    connection: readConnection(options, context),
    groupId: options.text('group_id') ?? 'logstash',
    ...readTopics(options, context),
  };
  reviewInput(options, context);
  TEXT_OPTIONS.forEach((name) => options.all(name));
  for (const { name, place } of options.rest()) {
    const known = LEFT_OUT.find(([pattern]) => pattern.test(name));
    if (options.peek(name) === DEFAULTS[name]) continue;
    context.report.notCarried(place, name, known?.[2] ?? 'a SyncPipeline has no field for it', known?.[1]);
  }
  return input;
}

function readTopics(options: Options, { report }: Context): Pick<KafkaInput, 'topics' | 'reads'> {
  const pattern = options.text('topics_pattern');
  if (!pattern) {
    const names = new Set(options.peek('topics') === undefined ? ['logstash'] : options.list('topics'));
    return { topics: [...names].map((name) => ({ name })), reads: (topic) => names.has(topic) };
  }
  for (const { start } of options.all('topics')) {
    report.notCarried(options.config.source.at(start), 'topics', 'Logstash ignores it beside topics_pattern');
  }
  const message =
    `topics_pattern ${pattern} also matches any topic that is given a group of its own, which would then be ` +
    'indexed twice. The operator lists the topics of each group instead.';
  report.add(options.place('topics_pattern'), finding('PatternReadsSplitTopics', 'info', message));
  // The schema says what is wrong with a pattern that is no RE2.
  const compiled = topics.safeParse([{ pattern, ordering: 'None' }]).success ? RE2JS.compile(pattern) : undefined;
  return { topics: [{ pattern }], reads: (topic) => compiled?.matches(topic) ?? false };
}

function reviewInput(options: Options, { report }: Context): void {
  const reset = options.peek('auto_offset_reset') ?? 'latest (the default)';
  if (/latest|largest/.test(reset)) {
    options.all('auto_offset_reset');
    const message =
      `auto_offset_reset ${reset} skips the backlog of a topic that moves to a new group, and the first records ` +
      'of a new partition. The operator copies the offsets first, and uses earliest.';
    report.add(options.place('auto_offset_reset'), finding('LatestSkipsRecords', 'warning', message));
  }

  const threads = Number(/(\d{1,9})\}?$/.exec(options.peek('consumer_threads') ?? '')?.[1]);
  if (threads > 1 && /^range$|RangeAssignor$/.test(options.peek('partition_assignment_strategy') ?? 'range')) {
    const message =
      `consumer_threads ${threads} with the range assignor: across all pods, only as many threads work as one ` +
      'topic has partitions, however many topics there are. `syncpipeline plan --live` counts the idle ones.';
    report.add(options.place('consumer_threads'), finding('RangeLeavesThreadsIdle', 'warning', message));
  }

  const decorate = options.peek('decorate_events');
  if (decorate === 'true' || decorate === 'false') {
    options.all('decorate_events');
    const message = `decorate_events => ${decorate} is deprecated. The operator uses "basic".`;
    report.add(options.place('decorate_events'), finding('DeprecatedOption', 'warning', message));
  }
}

const topicTest = (topic: KafkaInput['topics'][number]) =>
  'name' in topic
    ? `[@metadata][kafka][topic] == "${topic.name}"`
    : `[@metadata][kafka][topic] =~ /^(?:${topic.pattern.replace(/\\?\//g, '\\/')})$/`;

/**
 * Filters that do what the input's `type`, `tags` and `add_field` did. `written` gives an option's values as text.
 * Where several inputs become one, each marks only its own topics.
 */
export function markingFilter(input: KafkaInput, written: (option: string) => string[], shared: boolean): string {
  const lines = [
    ...written('type').map((type) => `if ![type] { mutate { add_field => { "type" => ${type} } } }`),
    ...written('add_field').map((fields) => `mutate { add_field => ${fields} }`),
    ...written('tags').map((tags) => `mutate { add_tag => ${tags} }`),
  ];
  if (lines.length === 0) return '';
  const body = shared
    ? [`if ${input.topics.map(topicTest).join(' or ')} {`, ...lines.map((line) => `  ${line}`), '}']
    : lines;
  return ['# From the kafka input.', ...body].join('\n');
}
