import type { Pipeline } from '../api/pipeline.js';
import type { Neighbour } from './observation.js';
import { matcherOf } from './topics.js';

/** Another SyncPipeline, and its Kafka cluster if that has been seen. */
export interface Peer {
  pipeline: Pipeline;
  clusterId?: string;
}

export const keyOf = ({ metadata }: { metadata: { namespace?: string; name: string } }) =>
  `${metadata.namespace}/${metadata.name}`;

/** Whether a pipeline can matter to one with another group id. */
export const claimsTopics = ({ spec }: Pipeline) =>
  spec.canal !== undefined || spec.topics.some(({ ordering, config }) => ordering === 'Key' || config);

function isOlder(a: Pipeline, b: Pipeline): boolean {
  const [first, second] = [a, b].map(({ metadata }) => Date.parse(metadata.creationTimestamp ?? '') || Infinity);
  return first === second ? keyOf(a) < keyOf(b) : (first ?? 0) < (second ?? 0);
}

/** Until its cluster has answered, a shared address counts; but `kafka:9092` is another server in each namespace. */
function sharesCluster(ours: Peer, theirs: Peer): boolean {
  if (theirs.clusterId) return theirs.clusterId === ours.clusterId;
  const sameNamespace = ours.pipeline.metadata.namespace === theirs.pipeline.metadata.namespace;
  return theirs.pipeline.spec.kafka.bootstrapServers.some(
    (server) => ours.pipeline.spec.kafka.bootstrapServers.includes(server) && (sameNamespace || server.includes('.')),
  );
}

export function neighboursOf(ours: Peer, topics: string[], peers: Iterable<Peer>): Neighbour[] {
  const neighbours: Neighbour[] = [];
  for (const peer of peers) {
    const { pipeline } = peer;
    if (keyOf(pipeline) === keyOf(ours.pipeline) || !sharesCluster(ours, peer)) continue;
    const leads = pipeline.spec.mode === 'Apply' && isOlder(pipeline, ours.pipeline);
    const matcher = matcherOf(pipeline.spec);
    const rules = topics.flatMap((topic) => {
      const rule = matcher.ruleOf(topic);
      return rule ? [{ topic, ...rule }] : [];
    });
    const ownsGroupId = leads && pipeline.spec.logstash.groupId === ours.pipeline.spec.logstash.groupId;
    if (!ownsGroupId && rules.length === 0) continue;
    neighbours.push({
      key: keyOf(pipeline),
      ownsGroupId,
      keyOrdered: rules.filter(({ ordering }) => ordering === 'Key').map(({ topic }) => topic),
      config: new Map(rules.flatMap(({ topic, config }) => (leads && config ? [[topic, config] as const] : []))),
    });
  }
  return neighbours;
}
