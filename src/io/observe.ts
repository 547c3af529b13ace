import type { Pipeline } from '../api/pipeline.js';
import { parseTime } from '../api/units.js';
import { type Children, childrenOf, type ParsedChild } from '../core/groups/children/own.js';
import { findSharedIndices } from '../core/outputs/elasticsearch/sharing.js';
import { groupIdOf } from '../core/model/names.js';
import { managerOf, findNeighbours, type Peer } from '../core/model/neighbours.js';
import type { Kind } from '../core/model/objects.js';
import type { Observation } from '../core/model/observation.js';
import { isFirstStart, latestOffsets } from '../core/groups/first-start.js';
import { hasOwnDeployment, needsOwners } from '../core/groups/ownership.js';
import { matcherOf } from '../core/model/topic-rules.js';
import { addCanal, type CanalOptions, readCanal } from './canal/index.js';
import { addTargets, CHILD_KINDS, listChildren, READER_KINDS } from './children.js';
import { type Credentials, resolveCredentials } from './secrets/credentials.js';
import type { KafkaConnection, KafkaPool } from './kafka/index.js';
import type { Kube } from './kube/index.js';
import { readStats } from './logstash/stats.js';
import type { Lookups } from './lookups.js';

export interface Sources {
  kafka: KafkaPool;
  /** Without it, as before the operator is installed, the pipeline has no children and no Secrets. */
  kubernetes?: {
    kube: Kube;
    lookups: Lookups;
    /** A pipeline's objects as the watches show them. Without it they are listed each time. */
    cached?(pipeline: Pipeline, kinds: Kind[]): ParsedChild[];
  };
  peers?(pipeline: Pipeline, topics: string[]): Iterable<Peer>;
  mayWrite?(): boolean;
}

export interface ObserveOptions {
  uncached: boolean;
  /** The connection that is returned refuses writes. */
  readOnly: boolean;
  /** Times at which to read offsets by timestamp. */
  past?: number[];
  /** Groups that topics may move to, whose permissions an uncached observation checks. */
  plannedGroups?: string[];
  /** Leave out the topics that have a leaderless partition, and do not fail for them. */
  allowLeaderless?: boolean;
  /** Pod addresses cannot be reached from outside the cluster. */
  podStats?: boolean;
  /** `status.firstSeenOffsets`. */
  firstSeenOffsets?: string;
  canal?: Omit<CanalOptions, 'podStats'>;
}

export interface Observed {
  observation: Observation;
  kafka: KafkaConnection;
  credentials: Credentials;
}

/** Reads Kubernetes and then Kafka: offsets that are read after the pods were seen gone are their last. */
export async function observe(sources: Sources, pipeline: Pipeline, options: ObserveOptions): Promise<Observed> {
  const { spec, metadata } = pipeline;
  const { uncached, readOnly, past, plannedGroups = [], podStats = true } = options;
  const lookups = sources.kubernetes?.lookups;
  const [credentials, children, managed, canal] = await Promise.all([
    resolveCredentials(spec, async (name) => lookups?.secret(metadata.namespace, name)),
    readChildren(sources, pipeline, uncached),
    lookups?.kafkaTopics(uncached),
    readCanal(sources.kubernetes?.kube, pipeline, { ...options.canal, podStats }),
  ]);
  const kafka = sources.kafka.connection({
    namespace: metadata.namespace,
    servers: spec.kafka.bootstrapServers,
    credentials: credentials.kafka,
    readOnly,
    mayWrite: sources.mayWrite,
  });
  const listings = [...children.workloads.values(), ...children.replicaSets, ...children.pods];
  const [state] = await Promise.all([
    kafka.observe({
      spec,
      uncached,
      past,
      // A pipeline with no Deployment may be at its first start, which is decided for all topics at once.
      allowLeaderless: options.allowLeaderless && hasOwnDeployment(children),
      alsoTopics: [...new Set(listings.flatMap(({ topics }) => topics))],
      alsoGroups: [...new Set([...listings.map(({ group }) => group), ...plannedGroups])],
      now: Date.now,
    }),
    ...children.pods.map(async (pod) => {
      if (podStats && pod.ip) pod.stats = await readStats(pod.ip);
    }),
  ]);

  const names = [...state.topics.keys()];
  for (const topic of state.topics.values()) topic.managedBy = managerOf(managed?.get(topic.name), topic.id);
  const absent = matcherOf(spec).named.filter((name) => managed?.has(name) && !state.topics.has(name));
  const declared = absent.flatMap((name) => {
    const manager = managerOf(managed?.get(name));
    return manager ? [[name, manager] as const] : [];
  });
  const ours = { pipeline, clusterId: state.clusterId };
  const existing = [...names, ...(state.leaderless ?? [])];
  const peers = [...(sources.peers?.(pipeline, existing) ?? [])];
  const observation: Observation = {
    ...state,
    ...children,
    uncached,
    neighbours: findNeighbours(ours, names, peers),
    sharedIndices: findSharedIndices(ours, existing, peers),
    declaredElsewhere: new Map(declared),
    secretsVersion: credentials.logstashVersion,
    firstSeenOffsets: options.firstSeenOffsets,
  };
  // Without Kubernetes, as in `plan --kafka-only`, the namespace is a guess.
  if (sources.kubernetes && needsOwners(observation))
    observation.groupOwners = await kafka.groupOwners([...state.groups.values()].map(({ groupId }) => groupId));
  if (canal) await addCanal(kafka, pipeline, observation, { ...canal, secretsVersion: credentials.canalVersion });
  if (uncached && isFirstStart(observation)) await addStartOffsets(kafka, pipeline, observation);
  if (uncached && plannedGroups.length > 0) {
    const groupIds = plannedGroups.map((group) => groupIdOf(spec.logstash.groupId, group));
    observation.denied = await kafka.denials({ groupIds, topics: names });
  }
  return { observation, kafka, credentials };
}

async function readChildren({ kubernetes }: Sources, pipeline: Pipeline, uncached: boolean): Promise<Children> {
  if (!kubernetes) return childrenOf([]);
  const { kube, lookups, cached } = kubernetes;
  const listed = cached ? (uncached ? READER_KINDS : []) : CHILD_KINDS;
  const others = CHILD_KINDS.filter((kind) => !listed.includes(kind));
  const children = childrenOf([...(await listChildren(kube, pipeline, listed)), ...(cached?.(pipeline, others) ?? [])]);
  await addTargets(kube, pipeline, children);
  if (children.workloads.size > 0) {
    const scalers = await lookups.scalers(pipeline.metadata.namespace, uncached);
    for (const workload of children.workloads.values()) workload.scaledBy = scalers.get(workload.name);
  }
  return children;
}

async function addStartOffsets(kafka: KafkaConnection, { spec }: Pipeline, observation: Observation) {
  const { startFrom = '' } = spec.logstash;
  const time = parseTime(startFrom);
  if (time === undefined && startFrom !== 'Latest') return;
  const offsets =
    time === undefined ? latestOffsets(observation) : await kafka.offsetsAt([...observation.topics.keys()], time);
  for (const topic of observation.topics.values()) topic.startOffsets = offsets.get(topic.name);
}
