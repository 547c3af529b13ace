import type { GroupState } from '../../core/model/observation.js';
import type { NewTopic } from '../../core/model/writes.js';
import { CODE, failure, KafkaError, onGroup, onTopic, retrying } from './errors.js';
import { OffsetCommit } from './messages.js';
import { END } from './offsets.js';
import type { Session } from './session.js';
import { type Growth, type Settings, throwFailures, type WriteGuard } from './topic-changes.js';

/** Brokers open thousands of new partitions over many seconds. */
const settling = ({ brokers }: Session) => 4 * brokers.deadline;

export async function createTopics(session: Session, topics: NewTopic[], guard: WriteGuard): Promise<void> {
  try {
    await session.changes.create(topics, guard);
    await untilUsable(session, topics);
  } finally {
    session.listings.forget('topics');
    for (const { name } of topics) session.configs.topics.forget(name);
  }
}

export async function addPartitions(session: Session, topics: Growth[], guard: WriteGuard): Promise<void> {
  await session.changes.grow(topics, guard);
  await untilUsable(session, topics);
}

function untilUsable(session: Session, topics: Growth[]) {
  return retrying(settling(session), async () => {
    const layouts = await session.metadata.existing(topics.map(({ name }) => name));
    const short = topics.find(({ partitions }, index) => layouts[index]!.leaders.length < partitions);
    if (short) throw failure(CODE.unknownTopic, onTopic('serve the new partitions of', short.name));
    await session.offsets.at(layouts, END);
  });
}

/** Kafka gives values back in its own spelling: `1.0` for `1`, `a,b` for `a, b`, `true` for `TRUE`. */
function isSameValue(given: string, read = ''): boolean {
  const plain = (text: string) => text.replace(/\s/g, '').toLowerCase();
  return plain(given) === plain(read) || (given.trim() !== '' && read !== '' && Number(given) === Number(read));
}

export async function setConfigs(session: Session, topics: Settings[], guard: WriteGuard): Promise<void> {
  const readBack = async ({ name, config }: Settings) => {
    const read = await session.configs.ofTopic(name, Object.keys(config), true);
    const key = Object.keys(config).find((key) => !isSameValue(config[key]!, read[key]));
    // Brokers learn of a change a moment after the controller has accepted it.
    if (key) throw new KafkaError('Refused', `Kafka accepted ${key} for topic ${name}, but shows another value`, true);
  };
  try {
    await session.changes.configure(topics, guard);
    const confirm = (topic: Settings) => retrying(session.brokers.deadline, () => readBack(topic));
    const outcomes = await Promise.all(topics.map((topic) => confirm(topic).catch((error: unknown) => error)));
    throwFailures(topics.map(({ name }, index) => [name, outcomes[index]]));
  } finally {
    for (const { name } of topics) session.configs.topics.forget(name);
  }
}

/** Commits from outside the group, which the broker allows only while the group has no members. */
export async function commit(
  session: Session,
  groupId: string,
  offsets: GroupState['commits'],
  note: string,
  guard: WriteGuard,
) {
  const topics = [...offsets]
    .map(([name, byPartition]) => ({
      name,
      partitions: byPartition.flatMap((offset, index) => (offset === undefined ? [] : [{ index, offset, note }])),
    }))
    .filter(({ partitions }) => partitions.length > 0);
  if (topics.length === 0) return;

  const body = () => {
    const refusal = guard();
    if (refusal) throw refusal;
    return { groupId, generation: -1, memberId: '', topics };
  };
  const send = async (address: string) => {
    const response = await session.brokers.link(address, 'write').send(OffsetCommit, body);
    for (const { name, partitions } of response.topics) {
      const code = partitions.find(({ error }) => error)?.error;
      const isOfTopic = code === CODE.topicDenied || code === CODE.unknownTopic;
      if (code)
        throw failure(code, isOfTopic ? onTopic('commit on', name, 'Read') : onGroup('commit to', groupId, 'Read'));
    }
  };
  try {
    // A cluster's first commit waits for Kafka to set up its offsets topic.
    await retrying(session.brokers.deadline, () => session.groups.withCoordinator(groupId, send));
  } finally {
    session.listings.forget('groups');
  }

  const wanted = topics.map(({ name, partitions }) => ({ name, partitions: partitions.map(({ index }) => index) }));
  const read = await retrying(session.patience, () => session.groups.commits(groupId, wanted));
  for (const { name, partitions } of topics) {
    const wrong = partitions.find(({ index, offset }) => read.get(name)?.[index] !== offset);
    if (!wrong) continue;
    const found = read.get(name)?.[wrong.index] ?? 'no commit';
    throw new KafkaError(
      'Refused',
      `Group ${groupId} shows ${found} for ${name}/${wrong.index} just after we committed ${wrong.offset}: something else commits to it`,
    );
  }
}
