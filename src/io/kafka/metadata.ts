import { batched, distinct } from './batch.js';
import { addressOf, type Brokers } from './brokers.js';
import type { ValueOf } from './codec.js';
import { CODE, failure, KafkaError, onTopic } from './errors.js';
import { Metadata, MetadataWithIds } from './messages.js';

type Plain = ValueOf<typeof Metadata.response>;
type Response = Omit<Plain, 'topics'> & { topics: (Plain['topics'][number] & { id?: Buffer })[] };

const NO_ID = Buffer.alloc(16);

export interface TopicLayout {
  name: string;
  id?: string;
  /** By partition, the address of its leader. */
  leaders: string[];
  replicationFactor: number;
}

export interface Layout {
  clusterId?: string;
  /** Addresses by broker id. */
  brokers: Map<number, string>;
  controller: number;
  /** Those of the topics asked for that exist. */
  topics: TopicLayout[];
  /** Those that are left out of `topics`, as a partition has no leader. */
  leaderless: string[];
}

/** Reads which brokers and partitions there are. Nothing here is cached. */
export class MetadataReader {
  private readonly named = batched(async (lists: string[][]) => {
    const { clusterId, controller, ...response } = await this.request(distinct(lists.flat()));
    // A broker that has just started knows of no broker and no topic, which must not read as their deletion.
    if (response.brokers.length === 0) throw new KafkaError('Unreachable', 'The Kafka broker is still starting', true);
    this.onCluster(clusterId || null);
    return {
      clusterId: clusterId || undefined,
      controller,
      brokers: new Map(response.brokers.map((broker) => [broker.id, addressOf(broker)])),
      topics: new Map(response.topics.map((topic) => [topic.name, topic])),
    };
  });

  /** Every topic that we may describe. Kafka leaves the others out without a word. */
  readonly names = batched<void, string[]>(async () => (await this.request(null)).topics.map(({ name }) => name));

  constructor(
    private readonly brokers: Brokers,
    private readonly onCluster: (clusterId: string | null) => void,
  ) {}

  /** Only "unknown topic" means that it is absent. Kafka denies a hidden one whether it exists or not. */
  async layout(names: string[] = [], allowLeaderless = false): Promise<Layout> {
    const { topics: answers, ...cluster } = await this.named(names);
    const topics: TopicLayout[] = [];
    const leaderless: string[] = [];
    for (const name of names) {
      const answer = answers.get(name);
      if (answer?.error === CODE.unknownTopic) continue;
      if (answer?.error !== 0) throw failure(answer?.error ?? CODE.unanswered, onTopic('describe', name));
      const partitions = answer.partitions.toSorted((a, b) => a.index - b.index);
      const leaders = partitions.map(
        ({ index, leader }, position) => index === position && cluster.brokers.get(leader),
      );
      if (!partitions[0] || !leaders.every((leader) => typeof leader === 'string')) {
        leaderless.push(name);
        continue;
      }
      const id = answer.id && !answer.id.equals(NO_ID) ? answer.id.toString('base64url', 0, 6) : undefined;
      topics.push({ name, id, leaders, replicationFactor: partitions[0].replicas.length });
    }
    if (leaderless[0] !== undefined && !(allowLeaderless && topics.length > 0))
      throw failure(CODE.leaderNotAvailable, onTopic('describe', leaderless[0]));
    return { ...cluster, topics, leaderless };
  }

  /** The same for topics that must exist. */
  async existing(names: string[]): Promise<TopicLayout[]> {
    const { topics } = await this.layout(names);
    const missing = names.find((name, index) => topics[index]?.name !== name);
    if (missing !== undefined) throw failure(CODE.unknownTopic, onTopic('describe', missing));
    return topics;
  }

  async request(names: string[] | null, topicOperations = false): Promise<Response> {
    const link = await this.brokers.bootstrap();
    const options = { autoCreate: false, clusterOperations: false, topicOperations };
    if (!link.offers(MetadataWithIds)) return link.send(Metadata, () => ({ ...options, topics: names }));
    const topics = names && names.map((name) => ({ id: NO_ID, name }));
    return link.send(MetadataWithIds, () => ({ ...options, topics }));
  }
}
