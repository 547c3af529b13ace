import type { Spec } from '../../api/pipeline.js';
import { groupIdOf, groupNameOf, MAIN } from '../../core/model/names.js';
import type { GroupState, Observation, TopicState } from '../../core/model/observation.js';
import { matcherOf } from '../../core/model/topic-rules.js';
import { distinct } from './batch.js';
import { CODE, failure, KafkaError, onTopic, unknown } from './errors.js';
import type { Membership } from './members.js';
import type { TopicLayout } from './metadata.js';
import { END, START } from './offsets.js';
import { readersByTopic } from './readers.js';
import type { Session } from './session.js';

export interface ObserveOptions {
  /** Pass the same object while the spec is unchanged: what its patterns match is remembered by identity. */
  spec: Spec;
  /** Topics that our workloads list, whatever the spec says now. */
  alsoTopics?: string[];
  /** Group names to describe even if the cached list of groups lacks them. */
  alsoGroups?: string[];
  uncached: boolean;
  /** Go on without the topics that have a leaderless partition, as long as others are left. */
  allowLeaderless?: boolean;
  /** Times at which to look up each partition's offset. */
  past?: number[];
  now: () => number;
}

export type KafkaObservation = Pick<Observation, 'now' | 'clusterId' | 'topics' | 'leaderless' | 'groups' | 'broker'>;

/**
 * Members, then commits, then log ends. In that order a group seen empty has made its last commit before we read it,
 * and no commit lies past an end.
 */
export async function observe(session: Session, options: ObserveOptions): Promise<KafkaObservation> {
  const { spec, uncached } = options;
  const [layout, memberships] = await Promise.all([layoutOf(session, options), membershipsOf(session, options)]);

  const matcher = matcherOf(spec);
  const configOf = ({ name }: TopicLayout) =>
    session.configs.ofTopic(name, Object.keys(matcher.ruleOf(name)?.config ?? {}), uncached);
  const [starts, configs, broker, groups] = await Promise.all([
    session.offsets.at(layout.topics, START),
    Promise.all(layout.topics.map(configOf)),
    session.configs.ofBrokers(layout, uncached),
    withCommits(session, memberships, layout.topics),
  ]);
  const ends = await session.offsets.at(layout.topics, END);
  const now = options.now();
  const { leaderless } = layout;

  const topics = new Map<string, TopicState>();
  layout.topics.forEach(({ name, id, replicationFactor }, index) => {
    const [start, end, config] = [starts[index]!, ends[index]!, configs[index]!];
    // It was deleted and created again between the two readings.
    if (start.some((offset, partition) => offset > end[partition]!))
      throw failure(CODE.offsetNotAvailable, onTopic('read the offsets of', name));
    topics.set(name, { name, id, start, end, replicationFactor, config });
  });
  await Promise.all([
    options.past && addPast(session, layout.topics, topics, options.past).catch(unknown),
    uncached && topics.size > 0 && addOtherReaders(session, spec, topics).catch(unknown),
  ]);
  return { now, clusterId: layout.clusterId, topics, groups, broker, ...(leaderless.length > 0 && { leaderless }) };
}

async function layoutOf(session: Session, { spec, alsoTopics = [], uncached, allowLeaderless }: ObserveOptions) {
  const { named, hasPatterns } = matcherOf(spec);
  const matched = hasPatterns ? session.names.matching(spec, await session.topicNames(uncached)) : [];
  const names = distinct([...named, ...matched, ...alsoTopics]).sort();
  const layout = await session.metadata.layout(names, allowLeaderless);
  if (layout.topics.length < names.length) {
    // A topic that comes back is a new one, with settings of its own.
    const existing = new Set(layout.topics.map(({ name }) => name));
    for (const name of names) if (!existing.has(name)) session.configs.topics.forget(name);
  }
  return layout;
}

type OurGroup = Membership & { name: string; groupId: string };

async function membershipsOf(
  session: Session,
  { spec, alsoGroups = [], uncached }: ObserveOptions,
): Promise<OurGroup[]> {
  const baseId = spec.logstash.groupId;
  const [all] = await Promise.all([session.groupIds(uncached), checkSplitsAreVisible(session, baseId)]);
  const listed = all.filter((id) => id.startsWith(baseId)).flatMap((id) => groupNameOf(baseId, id) ?? []);
  const described = distinct([MAIN, ...listed, ...alsoGroups]).map(async (name): Promise<OurGroup[]> => {
    const groupId = groupIdOf(baseId, name);
    const membership = await session.groups.describe(groupId);
    if (membership) return [{ name, groupId, ...membership }];
    // Listed, yet no consumer group: either just deleted, or of a kind that we cannot look into.
    const exists = listed.includes(name) && (await session.groupIds(true)).includes(groupId);
    return exists ? [{ name, groupId, state: 'Opaque', members: [] }] : [];
  });
  return (await Promise.all(described)).flat();
}

/** The list of groups silently lacks those that we may not describe, so ask about one that is never used. */
async function checkSplitsAreVisible({ groups }: Session, baseId: string): Promise<void> {
  const prefix = groupIdOf(baseId, '');
  if (!(await groups.isHidden(prefix + MAIN))) return;
  // Name the more basic permission first.
  await groups.describe(baseId);
  throw new KafkaError(
    'Denied',
    `Kafka hides the groups ${prefix}* from us, and they may hold this pipeline's offsets: grant Describe and Read on the group prefix ${prefix}`,
  );
}

async function withCommits({ groups }: Session, ours: OurGroup[], topics: TopicLayout[]) {
  const wanted = topics.map(({ name, leaders }) => ({ name, partitions: [...leaders.keys()] }));
  const states = ours.map(async ({ name, ...group }): Promise<[string, GroupState]> => [
    name,
    { ...group, ...(wanted.length > 0 ? await groups.commitsAndNotes(group.groupId, wanted) : { commits: new Map() }) },
  ]);
  return new Map(await Promise.all(states));
}

async function addPast({ offsets }: Session, layouts: TopicLayout[], topics: Map<string, TopicState>, times: number[]) {
  const stateOf = ({ name }: TopicLayout) => topics.get(name)!;
  const holdsRecords = ({ start, end }: TopicState) => start.some((offset, partition) => offset !== end[partition]);
  const filled = layouts.filter((layout) => holdsRecords(stateOf(layout)));
  const ends = filled.map((layout) => stateOf(layout).end);
  const found = await Promise.all(times.map((time) => offsets.search(filled, time, ends)));
  for (const topic of topics.values()) topic.past = times.map((time) => ({ time, offsets: topic.end }));
  filled.forEach((layout, index) => {
    stateOf(layout).past = times.map((time, round) => ({ time, offsets: found[round]![index]! }));
  });
}

async function addOtherReaders(session: Session, spec: Spec, topics: Map<string, TopicState>) {
  const readers = await readersByTopic(session);
  const isOther = (groupId: string) => groupNameOf(spec.logstash.groupId, groupId) === undefined;
  for (const topic of topics.values()) topic.otherReaders = (readers.get(topic.name) ?? []).filter(isOther).sort();
}
