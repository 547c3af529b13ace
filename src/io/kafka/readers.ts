import { getOrAdd } from './batch.js';
import { KafkaError, retrying } from './errors.js';
import type { Session } from './session.js';

/** By topic, the groups with commits on it or members that read it. One scan serves all pipelines for a while. */
export const readersByTopic = (session: Session) =>
  session.readers.get('', false, () => retrying(session.patience, () => scan(session)));

async function scan(session: Session): Promise<Map<string, string[]>> {
  const readers = new Map<string, string[]>();
  const visits = (await session.groupIds(true)).map(async (groupId) => {
    for (const topic of await topicsOf(session, groupId)) getOrAdd(readers, topic, () => []).push(groupId);
  });
  await Promise.all(visits);
  return readers;
}

async function topicsOf({ groups }: Session, groupId: string): Promise<Set<string>> {
  try {
    const membership = await groups.describe(groupId);
    const commits = membership
      ? await groups.commits(groupId, null, 'scan')
      : await groups.commits(groupId, null, 'scan').catch(notAConsumer);
    const read = membership?.members.flatMap((member) => [...member.subscription, ...member.assignment.keys()]) ?? [];
    return new Set([...commits.keys(), ...read]);
  } catch (error) {
    // Describe on the cluster lists groups that we may not look into. We know as little of them as of unlisted ones.
    if (error instanceof KafkaError && error.reason === 'Denied') return new Set();
    throw error;
  }
}

/** Kafka Streams groups have commits though they are no consumer groups; share groups have none to give. */
function notAConsumer(error: unknown): Map<string, unknown> {
  if (error instanceof KafkaError && error.reason === 'Refused') return new Map();
  throw error;
}
