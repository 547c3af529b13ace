import { setTimeout as sleep } from 'node:timers/promises';
import protocol from 'kafkajs/src/protocol/error.js';

export type KafkaErrorReason = 'Unreachable' | 'AuthenticationFailed' | 'Denied' | 'Refused' | 'ReadOnly';

/** Its message is ours alone: it never quotes a broker, so it may go into status and logs. */
export class KafkaError extends Error {
  override readonly name = 'KafkaError';

  constructor(
    readonly reason: KafkaErrorReason,
    message: string,
    /** It usually passes within moments, as when a partition changes its leader. */
    readonly transient = false,
  ) {
    super(message);
  }
}

/** Some topics of one write failed. It reads as the first of their errors. */
export class TopicsError extends KafkaError {
  constructor(readonly byTopic: Map<string, KafkaError>) {
    const [first] = byTopic.values();
    super(first!.reason, first!.message, first!.transient);
  }
}

export const CODE = {
  unknownTopic: 3,
  leaderNotAvailable: 5,
  notLeader: 6,
  invalidTopic: 17,
  illegalGeneration: 22,
  unknownMember: 25,
  rebalancing: 27,
  topicDenied: 29,
  groupDenied: 30,
  clusterDenied: 31,
  unsupportedVersion: 35,
  topicExists: 36,
  invalidPartitions: 37,
  invalidReplication: 38,
  invalidConfig: 40,
  policyViolation: 44,
  reassigning: 60,
  groupNotFound: 69,
  offsetNotAvailable: 78,
  throttled: 89,
  /** Ours: the response left out something that was asked for. */
  unanswered: -2,
};

/** Beside those that the protocol calls retriable. */
const PASSING = new Set([CODE.unanswered, CODE.throttled, CODE.reassigning]);

const HAS_MEMBERS = 'it has members, and only an empty group takes offsets';
const EXPLAINED: Record<number, string> = {
  [CODE.unanswered]: 'the broker left it out of its answer',
  [CODE.unknownTopic]: 'the topic or partition does not exist',
  [CODE.leaderNotAvailable]: 'a partition has no leader',
  [CODE.notLeader]: 'a partition has no leader',
  [CODE.invalidTopic]: 'the name is not allowed, or differs from that of another topic only in "." and "_"',
  [CODE.illegalGeneration]: HAS_MEMBERS,
  [CODE.unknownMember]: HAS_MEMBERS,
  [CODE.rebalancing]: HAS_MEMBERS,
  [CODE.topicExists]: 'it exists already',
  [CODE.invalidPartitions]: 'the count is not above the present one, or is more than the broker allows',
  [CODE.invalidReplication]: 'there are too few brokers: lower replicationFactor',
  [CODE.invalidConfig]: 'a setting is unknown or its value is not allowed: correct config',
  [CODE.policyViolation]: "the cluster's policy forbids it: ask its administrators",
};

/** What we tried, as in "cannot read topic orders", and the ACL that it takes. */
export interface Attempt {
  verb: string;
  resource: 'topic' | 'group' | 'cluster';
  name: string;
  operation: string;
}

/** The error for a code that a broker gave. */
export function failure(code: number, { verb, resource, name, operation }: Attempt): KafkaError {
  const subject = resource === 'cluster' ? 'the cluster' : `${resource} ${name}`;
  if (code === CODE.topicDenied || code === CODE.groupDenied || code === CODE.clusterDenied)
    return new KafkaError('Denied', `Kafka does not let us ${verb} ${subject}: grant ${operation} on ${subject}`);
  const { type = `error ${code}`, retriable } = protocol.errorCodes.find((known) => known.code === code) ?? {};
  const why = EXPLAINED[code] ? `${EXPLAINED[code]} (${type})` : type;
  return retriable || PASSING.has(code)
    ? new KafkaError('Unreachable', `Kafka cannot ${verb} ${subject} now: ${why}`, true)
    : new KafkaError('Refused', `Kafka refused to ${verb} ${subject}: ${why}`);
}

export const onTopic = (verb: string, name: string, operation = 'Describe'): Attempt => ({
  verb,
  resource: 'topic',
  name,
  operation,
});
export const onGroup = (verb: string, name: string, operation = 'Describe'): Attempt => ({
  verb,
  resource: 'group',
  name,
  operation,
});

/** Repeats `work` while it fails in a way that passes, for about `patience` milliseconds. */
export async function retrying<T>(patience: number, work: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + patience;
  for (let pause = 25; ; pause = Math.min(pause * 2, 500)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof KafkaError && error.transient) || performance.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}

/** For `catch` on an optional reading: what Kafka did not tell us is unknown. */
export function unknown(error: unknown): undefined {
  if (!(error instanceof KafkaError)) throw error;
  return undefined;
}
