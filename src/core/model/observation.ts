import type { CanalState } from '../canal/state.js';
import type { SharedIndices } from '../outputs/elasticsearch/sharing.js';
import type { Stats } from './logstash-stats.js';
import type { Kind } from './objects.js';
import type { Refusal } from './writes.js';

/**
 * What Kafka and Kubernetes showed of one pipeline at one moment. A reading that everything rests on is complete or
 * the observation fails; an optional one is `undefined` when it is unknown, never empty or zero.
 */
export interface Observation {
  /** Epoch milliseconds at which the end offsets were read. */
  now: number;
  /** An uncached observation read Kubernetes past every cache, and took the costly readings marked below. */
  uncached: boolean;
  clusterId?: string;
  /** The existing topics that the spec names or matches, or that one of our workloads lists. */
  topics: Map<string, TopicState>;
  /** Topics that exist but are left out of `topics`, as a partition has no leader. Nothing is known of them. */
  leaderless?: string[];
  /** Our consumer groups by group name (`main`, `orders`), if Kafka knows them. */
  groups: Map<string, GroupState>;
  /** Deployments by group name, ours and those of `scaleTargetRef`. */
  workloads: Map<string, Workload>;
  /** Every Logstash pod that may still run, terminating ones too. */
  pods: ConsumerPod[];
  /** ReplicaSets that still want or have pods. */
  replicaSets: Listing[];
  /** Every object that we own, workloads included. */
  children: Child[];
  /** Other SyncPipelines on the same Kafka cluster. */
  neighbours: Neighbour[];
  /** Other SyncPipelines that write indices of ours. */
  sharedIndices?: SharedIndices[];
  /** The SyncPipelines that the commits of our groups name, on any topic. Read only where `needsOwners` says so. */
  groupOwners?: string[];
  broker?: BrokerState;
  /** Changes when the content of a referenced Secret does. */
  secretsVersion?: string;
  /** The pod that runs `--config.test_and_exit` before a takeover. */
  configCheck?: ConfigCheck;
  /** Absent until the pipeline has started, and where the brokers give no ids. */
  topicIds?: RecordedIds;
  /** Uncached only: what Kafka's ACLs refuse us, of what a move needs. */
  denied?: Denial[];
  /** These writes are left out for now, so that the rest goes on. */
  refusals?: Refusal[];
  /** Topics whose present traffic is Canal's retry or catch-up, and so no evidence of demand. */
  distrustRates?: string[];
  canal?: CanalState;
  /** The Kafka cluster that the pipeline's status names, as a user's own Deployment records none. */
  statusClusterId?: string;
  /** Until the first start: the end offsets when the operator first saw the pipeline, as `firstSeenOffsets` gives them. */
  firstSeenOffsets?: string;
  /** Named topics that do not exist yet but that a Strimzi KafkaTopic declares, with its namespace/name. */
  declaredElsewhere?: Map<string, string>;
}

export interface TopicState {
  name: string;
  /** The start of Kafka's id for it, which a topic made anew does not share. Brokers before 2.8 have none. */
  id?: string;
  /** By partition: the first offset still stored, and the next to be written. */
  start: bigint[];
  end: bigint[];
  replicationFactor?: number;
  /** Effective values of the settings that we act on, inherited ones included. */
  config: Record<string, string>;
  /** Uncached only: groups other than ours that have commits on it or subscribe to it. */
  otherReaders?: string[];
  /** The Strimzi KafkaTopic that manages it, as namespace/name. */
  managedBy?: string;
  /** At first sight: by partition, the offset at each of these past times, going by the producers' timestamps. */
  past?: { time: number; offsets: bigint[] }[];
  /** At a first start: by partition, the offset that `startFrom` stands for. */
  startOffsets?: bigint[];
  /** From a snapshot, which has no history: records a second, counted as sustained. */
  statedRate?: number;
}

export interface RecordedIds {
  clusterId?: string;
  /** A line for each topic: its name and its id. */
  text: string;
}

export interface GroupState {
  groupId: string;
  /** Members tell what they read only while it is Stable. Opaque is a live group of the KIP-848 protocol. */
  state: 'Empty' | 'Stable' | 'Rebalancing' | 'Opaque';
  members: Member[];
  /** By topic, then partition. */
  commits: Map<string, (bigint | undefined)[]>;
  /** The metadata of those commits on which our input has noted a loss or a crash. */
  notes?: CommitNote[];
}

export interface CommitNote {
  topic: string;
  partition: number;
  text: string;
}

export interface Member {
  memberId: string;
  clientId: string;
  /** Its address, without Kafka's leading slash. */
  host: string;
  subscription: string[];
  /** Partitions by topic. */
  assignment: Map<string, number[]>;
}

/** Something that reads, or may start a pod that reads, a fixed list of topics. */
export interface Listing {
  name: string;
  group: string;
  topics: string[];
}

export interface Workload extends Listing {
  uid?: string;
  resourceVersion?: string;
  replicas: number;
  threadsPerPod: number;
  /** The replicas to return to, while it is scaled to zero for an offset copy. */
  pausedFrom?: number;
  readyReplicas: number;
  /** The Deployment controller has seen its latest spec. */
  observed: boolean;
  /** Every pod is of the latest spec, and ready. */
  rolledOut: boolean;
  /** By `kubectl rollout pause`: it starts no pod of a new template. */
  rolloutPaused?: boolean;
  /** Why its pods cannot be created or never become ready, as Kubernetes says it. */
  failure?: string;
  /** The `maxMessageSize` that its pods are configured for. */
  maxMessageSize?: number;
  /** The Kafka cluster that it was written for. */
  clusterId?: string;
  /** A digest of its pod template: another one means a rollout. */
  template?: string;
  generation?: number;
  /** An HPA or ScaledObject that targets it, as kind/name. */
  scaledBy?: string;
  /** Set for the user's own Deployment. */
  target?: { container: string; groupId?: string; declaresEarliest?: boolean };
}

export interface ConsumerPod extends Listing {
  uid?: string;
  ip?: string;
  threads: number;
  ready: boolean;
  terminating: boolean;
  /** When its grace period ends, if it is terminating. */
  killedAt?: number;
  /** It has our input, and so loses nothing when it is stopped. Other pods commit what they have only queued. */
  commitsIndexed: boolean;
  /** Why it does not run, such as CrashLoopBackOff. */
  failure?: string;
  createdAt?: number;
  /** Absent if it is not running or did not answer. */
  stats?: Stats;
}

export interface Child {
  kind: Kind;
  name: string;
  uid?: string;
  component?: string;
  /** The digest of what we last applied; absent once someone else has changed it. */
  digest?: string;
  /** Not to be deleted: a ConfigMap that a pod or an old ReplicaSet refers to, or an object already going. */
  inUse?: boolean;
}

export interface Neighbour {
  /** namespace/name */
  key: string;
  /** Set if it is in Apply mode and has our group id. */
  sameGroupId?: 'Older' | 'Newer';
  /** Those of our topics that it needs to stay in key order. */
  keyOrdered: string[];
  /** By topic, the settings that it declares, if it is the older one. */
  config: Map<string, Record<string, string>>;
}

export interface BrokerState {
  count: number;
  /** Absent without the DescribeConfigs permission on the cluster. */
  config?: Record<string, string>;
}

export interface ConfigCheck {
  name: string;
  result: 'Running' | 'Passed' | 'Failed';
  /** Why it does not start, such as ImagePullBackOff. */
  failure?: string;
  /** Why our input refused to start. */
  message?: string;
}

export interface Denial {
  resource: 'group' | 'topic';
  name: string;
  operation: string;
}
