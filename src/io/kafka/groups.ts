import type { CommitNote, GroupState } from '../../core/model/observation.js';
import { parseOwner } from '../../core/groups/ownership.js';
import { batched, batchedByBroker, distinct } from './batch.js';
import { addressOf, type Brokers, type Lane } from './brokers.js';
import { Cache } from './cache.js';
import { CODE, failure, onGroup, onTopic } from './errors.js';
import { classicMembership, consumerMembership, type Membership } from './members.js';
import { ConsumerGroupDescribe, DescribeGroups, FindCoordinator, ListGroups, OffsetFetch } from './messages.js';
import type { MetadataReader } from './metadata.js';

/** A wrong one is noticed on use. This only bounds how long those of deleted groups are kept. */
const COORDINATOR_AGE = 30 * 60_000;

type Partitions = { name: string; partitions: number[] }[] | null;

/** With neither, Kafka does not know the group. */
interface Description {
  error?: number;
  membership?: Membership;
}

/** Reads consumer groups. Only their coordinators are cached. */
export class GroupReader {
  readonly coordinators = new Cache<string>(COORDINATOR_AGE);

  /** Every group that we may describe. Kafka leaves the others out without a word. */
  readonly list = batched<void, string[]>(async () => {
    const { brokers } = await this.metadata.layout();
    const lists = [...brokers.values()].map(async (address) => {
      const { error, groups } = await this.brokers.send(address, ListGroups, {});
      if (error)
        throw failure(error, { verb: 'list the groups of', resource: 'cluster', name: '', operation: 'Describe' });
      return groups.map(({ groupId }) => groupId);
    });
    return distinct((await Promise.all(lists)).flat());
  });

  private readonly describeAt = batchedByBroker((address, ids: string[]) => this.describeAll(address, distinct(ids)));

  /** Any broker will do: it checks the ACL before it looks for the group. */
  private readonly hiddenAmong = batched(async (ids: string[]) => {
    const { groups } = await this.brokers.ask(DescribeGroups, { groupIds: distinct(ids), operations: false });
    return new Set(groups.filter(({ error }) => error === CODE.groupDenied).map(({ groupId }) => groupId));
  });

  constructor(
    private readonly brokers: Brokers,
    private readonly metadata: MetadataReader,
  ) {}

  isHidden = async (groupId: string) => (await this.hiddenAmong(groupId)).has(groupId);

  /** Undefined if Kafka knows no consumer group of this id. */
  describe(groupId: string): Promise<Membership | undefined> {
    return this.withCoordinator(groupId, async (address) => {
      const { error, membership } = (await this.describeAt(address, groupId)).get(groupId) ?? {
        error: CODE.unanswered,
      };
      if (error) throw failure(error, onGroup('describe', groupId));
      return membership;
    });
  }

  /**
   * Holds only topics with a commit. Name the topics where it matters: asked for all (null), Kafka leaves out those
   * that we may not describe.
   */
  async commits(groupId: string, topics: Partitions, lane?: Lane) {
    return (await this.commitsAndNotes(groupId, topics, lane)).commits;
  }

  /** The SyncPipelines that a group's commits name. */
  async owners(groupId: string): Promise<string[]> {
    const { notes = [] } = await this.commitsAndNotes(groupId, null, undefined, () => true);
    return notes.flatMap(({ text }) => parseOwner(text) ?? []);
  }

  /** By default only notes with entries are kept, since every commit of ours has one that names its owner. */
  commitsAndNotes(groupId: string, topics: Partitions, lane?: Lane, isKept = (note: string) => note.includes(',')) {
    return this.withCoordinator(groupId, async (address) => {
      const response = await this.brokers.send(address, OffsetFetch, { groupId, topics }, lane);
      if (response.error) throw failure(response.error, onGroup('read the commits of', groupId));
      const commits: GroupState['commits'] = new Map();
      const notes: CommitNote[] = [];
      for (const { name, partitions } of response.topics) {
        const offsets = new Array<bigint | undefined>(partitions.length).fill(undefined);
        for (const { index, offset, note, error } of partitions) {
          if (error) throw failure(error, onTopic('read the commits on', name));
          if (offset >= 0n) offsets[index] = offset;
          if (note && isKept(note)) notes.push({ topic: name, partition: index, text: note });
        }
        if (offsets.some((offset) => offset !== undefined)) commits.set(name, offsets);
      }
      return { commits, ...(notes.length > 0 && { notes }) };
    });
  }

  async withCoordinator<T>(groupId: string, work: (address: string) => Promise<T>): Promise<T> {
    const address = await this.coordinators.get(groupId, false, async () => {
      const found = await this.brokers.ask(FindCoordinator, { groupId, keyType: 0 });
      if (found.error) throw failure(found.error, onGroup('describe', groupId));
      return addressOf(found);
    });
    try {
      return await work(address);
    } catch (error) {
      this.coordinators.forget(groupId);
      throw error;
    }
  }

  private async describeAll(address: string, groupIds: string[]): Promise<Map<string, Description>> {
    const found = new Map<string, Description>();
    const dead: string[] = [];
    for (const group of (await this.brokers.send(address, DescribeGroups, { groupIds, operations: false })).groups) {
      if (group.error) found.set(group.groupId, { error: group.error });
      else if (group.state === 'Dead') dead.push(group.groupId);
      else found.set(group.groupId, { membership: classicMembership(group) });
    }
    if (dead.length === 0) return found;

    // A KIP-848 group is described as Dead, live or not, just like one that does not exist.
    const link = this.brokers.link(address);
    await link.ready;
    if (!link.offers(ConsumerGroupDescribe)) return new Map([...found, ...dead.map((id) => [id, {}] as const)]);
    for (const group of (await link.send(ConsumerGroupDescribe, () => ({ groupIds: dead, operations: false })))
      .groups) {
      const { groupId, error } = group;
      if (error === CODE.groupNotFound || error === CODE.unsupportedVersion) found.set(groupId, {});
      // Its members read a topic that we may not describe.
      else if (error === CODE.topicDenied) found.set(groupId, { membership: { state: 'Opaque', members: [] } });
      else found.set(groupId, error ? { error } : { membership: consumerMembership(group) });
    }
    return found;
  }
}
