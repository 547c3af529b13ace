import type { ElasticsearchSpec } from '../../../api/elasticsearch.js';
import type { Pipeline } from '../../../api/pipeline.js';
import { labelValue } from '../../model/names.js';
import { overlap } from './globs.js';

export const TOPIC_PLACEHOLDER = '%{[@metadata][kafka][topic]}';
const DEFAULT_INDEX = `${TOPIC_PLACEHOLDER}-%{+YYYY-MM-dd}`;
const PLACEHOLDER = /(%\{\{[^{}]*\}\}|%\{[^{}]*\})/;

export const indexFormatOf = (es: ElasticsearchSpec) => es.index ?? DEFAULT_INDEX;

/** Mends topics that are no start of an index name, or leave no room for the date, in the default format. */
export const TOPIC_REPAIRS = [
  { pattern: '^([-_.])', prefix: 'topic' },
  { pattern: '^(.{244}).+', prefix: '' },
];

/** A topic as it stands in an index name. */
export function topicInIndex(es: ElasticsearchSpec, topic: string): string {
  const repairs = indexFormatOf(es) === DEFAULT_INDEX ? TOPIC_REPAIRS : [];
  return repairs.reduce(
    (name, { pattern, prefix }) => name.replace(RegExp(pattern), `${prefix}$1`),
    topic.toLowerCase(),
  );
}

/** A pattern that every index of this topic matches, and others may too. */
const roughPatternOf = (es: ElasticsearchSpec, topic: string) =>
  indexFormatOf(es)
    .replaceAll(TOPIC_PLACEHOLDER, topicInIndex(es, topic))
    .replace(RegExp(PLACEHOLDER, 'g'), (text) => dateFormatOf(text)?.replace(/[a-zA-Z]+/g, '*') ?? '*');

/** Elasticsearch's own templates make data streams of these names. */
const STREAM_PATTERNS = ['logs-*-*', 'metrics-*-*', 'synthetics-*-*', 'traces-*-*'];

/** Patterns for those of these topics' indices that may be data streams. */
export function streamPatternsOf(es: ElasticsearchSpec, topics: string[]): string[] {
  if (es.dataStream) return [es.dataStream];
  const patterns = new Set(topics.map((topic) => roughPatternOf(es, topic)));
  return [...patterns].filter((pattern) => STREAM_PATTERNS.some((known) => overlap(known, pattern)));
}

/** Where refused documents are kept, unless they are dropped. No Kubernetes name holds the `_` that ends the pipeline's. */
export function rejectedFormatOf({ metadata, spec }: Pipeline): string | undefined {
  const { index, drop } = spec.elasticsearch?.rejected ?? {};
  if (drop) return undefined;
  return index ?? `syncpipeline-rejected-${metadata.namespace}.${labelValue(metadata.name)}_%{+YYYY-MM-dd}`;
}

export const rejectedPatternOf = (pipeline: Pipeline) => rejectedFormatOf(pipeline)?.replace(PLACEHOLDER, '*');

/** The indices that a pipeline writes. */
export interface IndexNames {
  /** Exact, unlike the patterns. */
  includes(index: string): boolean;
  /** The narrowest that an index template can say. */
  patterns: string[];
  /** For how long one index is written to, in milliseconds. */
  period: number;
}

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const YEAR = /^(YYYY|yyyy|xxxx|uuuu|YY|yy)$/;
const PERIODS = new Map(Object.entries({ MM: 31 * DAY, ww: 7 * DAY, dd: DAY, DDD: DAY, HH: HOUR }));

const dateFormatOf = (placeholder: string) => /^%\{[+{](.*?)\}+$/.exec(placeholder)?.[1];
const escaped = (text: string) => text.replace(/\W/g, '\\$&');

/** One index name of a format, for a topic as it stands there. */
export function sampleIndexName(format: string): (topic: string) => string {
  const digits = (token: string) => (token.length === 4 ? '2000' : '1'.padStart(token.length, '0'));
  const dated = format.replace(
    RegExp(PLACEHOLDER, 'g'),
    (text) => dateFormatOf(text)?.replace(/([a-zA-Z])\1*/g, digits) ?? text,
  );
  return (topic) => dated.replaceAll(TOPIC_PLACEHOLDER, topic);
}

/** The names that a format of text, the topic and a date gives, or why it is not such a one. */
export function parseIndexFormat(text: string) {
  let [exact, pattern, period, hasYear] = ['', '', 366 * DAY, false];
  for (const [i, part] of text.split(PLACEHOLDER).entries()) {
    if (i % 2 === 0 || part === TOPIC_PLACEHOLDER) {
      exact += i % 2 === 0 ? escaped(part) : exact.includes('(.+)') ? '\\1' : '(.+)';
      pattern += part;
      continue;
    }
    const format = dateFormatOf(part);
    if (format === undefined) return `${part} could stand for another team's index too`;
    for (const [token] of format.matchAll(/([a-zA-Z])\1*|[^a-zA-Z]+/g)) {
      const isNumber = YEAR.test(token) || PERIODS.has(token);
      if (!isNumber && /[a-zA-Z']/.test(token)) return `"${token}" in ${part} is not one of YYYY, MM, ww, dd and HH`;
      exact += isNumber ? `\\d{${token.length}}` : escaped(token);
      pattern += !isNumber ? token : token.length === 4 ? '20*' : '*';
      period = Math.min(period, PERIODS.get(token) ?? period);
      hasYear ||= YEAR.test(token);
    }
  }
  return { expression: RegExp(`^${exact}$`), pattern, period, hasYear };
}

/** The names of these topics' indices, or why they cannot be told. */
export function indexNamesOf(es: ElasticsearchSpec, topics: string[]): IndexNames | string {
  const format = parseIndexFormat(indexFormatOf(es));
  if (typeof format === 'string') return format;
  const { expression, pattern, period, hasYear } = format;
  if (!hasYear) return 'it has no date with a year, so an old index still gets new documents';
  const names = new Set(topics.map((topic) => topicInIndex(es, topic)));
  return {
    includes(index: string) {
      const match = expression.exec(index);
      return match !== null && (match[1] === undefined ? names.size > 0 : names.has(match[1]));
    },
    patterns: [
      ...new Set([...names].map((name) => pattern.replaceAll(TOPIC_PLACEHOLDER, name).replace(/\*+/g, '*'))),
    ].sort(),
    period,
  };
}
