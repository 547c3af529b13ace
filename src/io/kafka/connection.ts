import type { OtherReader } from '../../core/canal/state.js';
import type { Denial, GroupState, TopicState } from '../../core/model/observation.js';
import type { NewTopic } from '../../core/model/writes.js';
import { distinct } from './batch.js';
import { denials } from './denials.js';
import { retrying } from './errors.js';
import { observe, type KafkaObservation, type ObserveOptions } from './observe.js';
import { END } from './offsets.js';
import type { Session } from './session.js';
import type { Growth, Settings, WriteGuard } from './topic-changes.js';
import { addPartitions, commit, createTopics, setConfigs } from './writes.js';

/** One pipeline's view of a shared session. It is cheap to make and holds nothing open. Failures are KafkaErrors. */
export class KafkaConnection {
  constructor(
    private readonly session: () => Session,
    private readonly guard: WriteGuard,
  ) {}

  observe(options: ObserveOptions): Promise<KafkaObservation> {
    return this.read((session) => observe(session, options));
  }

  /** By topic and partition, the first offset from `time` on, or else the end. The topics must exist. */
  offsetsAt(topics: string[], time: number): Promise<Map<string, bigint[]>> {
    return this.read(async ({ metadata, offsets }) => {
      const layouts = await metadata.existing(distinct(topics));
      const found = await offsets.search(layouts, time, await offsets.at(layouts, END));
      return new Map(layouts.map(({ name }, index) => [name, found[index]!]));
    });
  }

  /** Those of these groups that have members, with their commits on these topics. */
  activeReaders(groupIds: string[], topics: TopicState[]): Promise<OtherReader[]> {
    const wanted = topics.map(({ name, end }) => ({ name, partitions: [...end.keys()] }));
    return this.read(async ({ groups }) => {
      const readers = groupIds.map(async (groupId) => {
        const { state = 'Empty' } = (await groups.describe(groupId)) ?? {};
        return state === 'Empty' ? [] : [{ groupId, commits: await groups.commits(groupId, wanted) }];
      });
      return (await Promise.all(readers)).flat();
    });
  }

  /** The SyncPipelines that the commits of these groups name. */
  groupOwners(groupIds: string[]): Promise<string[]> {
    return this.read(async ({ groups }) =>
      distinct((await Promise.all(groupIds.map((id) => groups.owners(id)))).flat()).sort(),
    );
  }

  denials({ groupIds, topics }: { groupIds: string[]; topics: string[] }): Promise<Denial[]> {
    return this.read((session) => denials(session, groupIds, topics));
  }

  /** Resolves once every partition is usable. Fails if a topic exists already; the others are still created. */
  createTopics(topics: NewTopic[]): Promise<void> {
    return this.write((session) => createTopics(session, topics, this.guard));
  }

  /** `partitions` is the new total. Resolves once every partition is usable. */
  addPartitions(topics: Growth[]): Promise<void> {
    return this.write((session) => addPartitions(session, topics, this.guard));
  }

  /** Sets these keys, leaves all others, and reads them back. */
  setConfigs(topics: Settings[]): Promise<void> {
    return this.write((session) => setConfigs(session, topics, this.guard));
  }

  /** Commits to a group without members, and reads it back. An undefined offset leaves its partition alone. */
  commit(groupId: string, offsets: GroupState['commits'], note = ''): Promise<void> {
    return this.write((session) => commit(session, groupId, offsets, note, this.guard));
  }

  private read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.use((session) => retrying(session.patience, () => work(session)));
  }

  private write(work: (session: Session) => Promise<void>): Promise<void> {
    const refusal = this.guard();
    return refusal ? Promise.reject(refusal) : this.use(work);
  }

  private async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = this.session();
    session.busy++;
    try {
      return await work(session);
    } finally {
      session.busy--;
    }
  }
}
