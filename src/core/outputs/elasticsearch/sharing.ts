import { canalTopicsOf } from '../../../api/canal.js';
import type { ElasticsearchSpec } from '../../../api/elasticsearch.js';
import type { Pipeline } from '../../../api/pipeline.js';
import { type Finding, finding } from '../../model/findings.js';
import { isSameServer, keyOf, type Peer, sharesCluster } from '../../model/neighbours.js';
import { literalStart } from '../../model/prefixes.js';
import { matcherOf } from '../../model/topic-rules.js';
import {
  indexFormatOf,
  parseIndexFormat,
  rejectedFormatOf,
  sampleIndexName,
  TOPIC_PLACEHOLDER,
  topicInIndex,
} from './index-names.js';
import { namesOf } from './lifecycle/wording.js';
import { logTopicsOf } from './rows.js';

/* Two pipelines that write one index. It is told from their specs, so that it holds before either has written. */

export interface SharedIndices {
  /** The other pipeline, as namespace/name. */
  key: string;
  /** Those of our topics whose indices it writes too, and the name of one such index. */
  topics: string[];
  example?: string;
  /** It keeps its refused documents where we do. */
  rejected: boolean;
}

/** A data stream is made to be shared, and has its own policy. */
const indexedBy = ({ spec: { elasticsearch } }: Pipeline) => (elasticsearch?.dataStream ? undefined : elasticsearch);

/** How the names of a pipeline's indices begin. */
export function indexPrefixes(pipeline: Pipeline): string[] {
  const es = indexedBy(pipeline);
  if (!es) return [];
  const format = indexFormatOf(es);
  const [head = ''] = format.split('%{');
  const starts = pipeline.spec.topics.map(({ name, pattern = '' }) => topicInIndex(es, name ?? literalStart(pattern)));
  const own = format.startsWith(head + TOPIC_PLACEHOLDER) ? starts.map((start) => head + start) : [head];
  return [...own, ...(es.rejected?.index?.split('%{', 1) ?? [])];
}

/** One name for each index that these topics are written to, day after day. */
export function sampleIndexNames(pipeline: Pipeline, topics: string[]): string[] {
  const es = indexedBy(pipeline);
  if (!es) return [];
  const name = sampleIndexName(indexFormatOf(es));
  return [
    ...logTopicsOf(pipeline.spec, topics).map((topic) => name(topicInIndex(es, topic))),
    es.rejected?.index ?? '',
  ];
}

/** Whether a pipeline writes an index. A pattern is evidence only for topics that exist in its Kafka. */
function writerOf({ spec }: Pipeline, es: ElasticsearchSpec, existing: string[]): (index: string) => boolean {
  const format = parseIndexFormat(indexFormatOf(es));
  if (typeof format === 'string') return () => false;
  const matcher = matcherOf(spec);
  const rows = new Set(canalTopicsOf(spec));
  const topics = [...matcher.named, ...existing.filter((name) => matcher.ruleOf(name))];
  const names = new Set(topics.flatMap((name) => (rows.has(name) ? [] : topicInIndex(es, name))));
  return (index) => {
    const match = format.expression.exec(index);
    return match !== null && (match[1] === undefined || names.has(match[1]));
  };
}

export function findSharedIndices(ours: Peer, topics: string[], peers: Iterable<Peer>): SharedIndices[] {
  const es = indexedBy(ours.pipeline);
  if (!es) return [];
  const name = sampleIndexName(indexFormatOf(es));
  const nameOf = (topic: string) => name(topicInIndex(es, topic));
  const rejectedFormat = rejectedFormatOf(ours.pipeline);
  const hostsOf = ({ hosts }: ElasticsearchSpec) => hosts.map((host) => host.toLowerCase().replace(/\/$/, ''));
  return [...peers].flatMap((peer) => {
    const { pipeline } = peer;
    const theirs = indexedBy(pipeline);
    if (!theirs || pipeline.spec.mode !== 'Apply' || keyOf(pipeline) === keyOf(ours.pipeline)) return [];
    if (!hostsOf(theirs).some((host) => hostsOf(es).includes(host) && isSameServer(host, ours, peer))) return [];
    const writes = writerOf(pipeline, theirs, sharesCluster(ours, peer) ? topics : []);
    const both = logTopicsOf(ours.pipeline.spec, topics).filter((topic) => writes(nameOf(topic)));
    const rejected = rejectedFormat !== undefined && rejectedFormat === rejectedFormatOf(pipeline);
    if (both.length === 0 && !rejected) return [];
    return { key: keyOf(pipeline), topics: both, example: both[0] && nameOf(both[0]), rejected };
  });
}

export function sharedIndexFindings({ spec }: Pipeline, shared: SharedIndices[] = []): Finding[] {
  const hasPolicy = spec.elasticsearch?.lifecycle !== undefined;
  return shared.flatMap(({ key, example }) => {
    if (!example && !hasPolicy) return [];
    const what = example ? `indices that this one writes, such as ${namesOf([example])}` : 'the same rejected indices';
    const message =
      `The SyncPipeline ${key} also writes ${what}, so they get the lifecycle policy of neither. ` +
      `Give one of the two another elasticsearch.${example ? 'index' : 'rejected.index'}${example ? ', or other topics' : ''}.`;
    return finding('IndexShared', 'warning', message);
  });
}
