import { canalTopicsOf } from '../../api/canal.js';
import type { Pipeline } from '../../api/pipeline.js';
import type { Neighbour } from './observation.js';
import { literalStart } from './prefixes.js';
import { matcherOf } from './topic-rules.js';

/** Another SyncPipeline, and its Kafka cluster if that has been seen. */
export interface Peer {
  pipeline: Pipeline;
  clusterId?: string;
}

export const keyOf = ({ metadata }: { metadata: { namespace?: string; name: string } }) =>
  `${metadata.namespace}/${metadata.name}`;

/** How the topics begin through which a pipeline can matter to one with another group id. */
export const claimedPrefixes = ({ spec }: Pipeline) => [
  ...canalTopicsOf(spec),
  ...spec.topics
    .filter(({ ordering, config }) => ordering === 'Key' || config)
    .map(({ name, pattern = '' }) => name ?? literalStart(pattern)),
];

function isOlder(a: Pipeline, b: Pipeline): boolean {
  const [first, second] = [a, b].map(({ metadata }) => Date.parse(metadata.creationTimestamp ?? '') || Infinity);
  return first === second ? keyOf(a) < keyOf(b) : (first ?? 0) < (second ?? 0);
}

/** `kafka:9092` is another server in each namespace. */
export const isSameServer = (address: string, ours: Peer, theirs: Peer) =>
  address.includes('.') || ours.pipeline.metadata.namespace === theirs.pipeline.metadata.namespace;

/** Until its Kafka cluster has answered, a shared address counts. */
export function sharesCluster(ours: Peer, theirs: Peer): boolean {
  if (theirs.clusterId) return theirs.clusterId === ours.clusterId;
  return theirs.pipeline.spec.kafka.bootstrapServers.some(
    (server) => ours.pipeline.spec.kafka.bootstrapServers.includes(server) && isSameServer(server, ours, theirs),
  );
}

/** Anyone can write our address into a spec. Another tenant counts once it has reached this Kafka, and reads from it. */
const mayClaimTopics = (ours: Peer, { pipeline, clusterId }: Peer) =>
  pipeline.metadata.namespace === ours.pipeline.metadata.namespace ||
  (clusterId !== undefined && pipeline.spec.mode === 'Apply');

export function findNeighbours(ours: Peer, topics: string[], peers: Iterable<Peer>): Neighbour[] {
  const neighbours: Neighbour[] = [];
  for (const peer of peers) {
    const { pipeline } = peer;
    if (keyOf(pipeline) === keyOf(ours.pipeline) || !sharesCluster(ours, peer)) continue;
    const applies = pipeline.spec.mode === 'Apply';
    const leads = applies && isOlder(pipeline, ours.pipeline);
    const matcher = matcherOf(pipeline.spec);
    const rules = (mayClaimTopics(ours, peer) ? topics : []).flatMap((topic) => {
      const rule = matcher.ruleOf(topic);
      return rule ? [{ topic, ...rule }] : [];
    });
    const isRival = applies && pipeline.spec.logstash.groupId === ours.pipeline.spec.logstash.groupId;
    if (!isRival && rules.length === 0) continue;
    neighbours.push({
      key: keyOf(pipeline),
      sameGroupId: isRival ? (leads ? 'Older' : 'Newer') : undefined,
      keyOrdered: rules.filter(({ ordering }) => ordering === 'Key').map(({ topic }) => topic),
      config: new Map(rules.flatMap(({ topic, config }) => (leads && config ? [[topic, config] as const] : []))),
    });
  }
  return neighbours;
}

/** A Strimzi KafkaTopic, as namespace/name, with the id of its topic once it has one. */
export interface Declaration {
  key: string;
  topicId?: string;
}

/**
 * Of the KafkaTopics of one name, that which manages our topic, given the start of its id. One with another id belongs
 * to another Kafka. Where there is no id to compare, as before a topic exists, the name must do.
 */
export function managerOf(declarations: Declaration[] = [], id?: string): string | undefined {
  const same = declarations.find(({ topicId }) => id && topicId?.startsWith(id));
  return (same ?? declarations.find(({ topicId }) => !id || !topicId))?.key;
}
