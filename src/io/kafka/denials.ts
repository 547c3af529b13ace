import type { Denial } from '../../core/model/observation.js';
import { distinct } from './batch.js';
import { CODE, failure, KafkaError, onGroup } from './errors.js';
import { DescribeGroups } from './messages.js';
import type { Session } from './session.js';

const READ = 1 << 3;
/** What a broker gives when it does not tell. */
const UNTOLD = -(2 ** 31);
const lacksRead = (operations: number) => operations !== UNTOLD && (operations & READ) === 0;

/** What the ACLs refuse us of committing to these groups on these topics. It changes nothing. */
export async function denials(session: Session, groupIds: string[], topics: string[]): Promise<Denial[]> {
  const [groups, metadata] = await Promise.all([
    Promise.all(distinct(groupIds).map(async (groupId) => ((await isDenied(session, groupId)) ? [groupId] : []))),
    session.metadata.request(distinct(topics), true),
  ]);
  const deniedTopics = metadata.topics.filter(
    ({ error, operations }) => error === CODE.topicDenied || lacksRead(operations),
  );
  return [
    ...groups.flat().map((name): Denial => ({ resource: 'group', name, operation: 'Read' })),
    ...deniedTopics
      .map(({ name }) => name)
      .sort()
      .map((name): Denial => ({ resource: 'topic', name, operation: 'Read' })),
  ];
}

async function isDenied({ groups, brokers }: Session, groupId: string): Promise<boolean> {
  try {
    return await groups.withCoordinator(groupId, async (address) => {
      const [group] = (await brokers.send(address, DescribeGroups, { groupIds: [groupId], operations: true })).groups;
      if (group?.error !== 0) throw failure(group?.error ?? CODE.unanswered, onGroup('describe', groupId));
      return lacksRead(group.operations);
    });
  } catch (error) {
    if (error instanceof KafkaError && error.reason === 'Denied') return true;
    throw error;
  }
}
