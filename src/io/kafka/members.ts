import type { GroupState, Member } from '../../core/model/observation.js';
import { decode, type ValueOf } from './codec.js';
import { Assignment, Subscription, type ConsumerGroupDescribe, type DescribeGroups } from './messages.js';

export type Membership = Pick<GroupState, 'state' | 'members'>;

type ClassicGroup = ValueOf<typeof DescribeGroups.response>['groups'][number];
type ConsumerGroup = ValueOf<typeof ConsumerGroupDescribe.response>['groups'][number];

function memberOf(
  { memberId, clientId, host }: Pick<Member, 'memberId' | 'clientId' | 'host'>,
  subscription: string[] = [],
  assigned: { name: string; partitions: number[] }[] = [],
): Member {
  const assignment = new Map(assigned.map(({ name, partitions }) => [name, partitions.toSorted((a, b) => a - b)]));
  return { memberId, clientId, host: host.slice(host.indexOf('/') + 1), subscription, assignment };
}

export function classicMembership({ state, protocolType, members }: ClassicGroup): Membership {
  if (state === 'Empty') return { state, members: [] };
  const unread = (state: Membership['state']) => ({ state, members: members.map((member) => memberOf(member)) });
  // During a rebalance, subscriptions are blank and assignments are those of the generation before.
  if (state !== 'Stable') return unread('Rebalancing');
  if (protocolType !== 'consumer') return unread('Opaque');
  try {
    return {
      state,
      members: members.map((member) =>
        memberOf(
          member,
          decode(Subscription, member.subscription).topics,
          member.assignment.length > 0 ? decode(Assignment, member.assignment).topics : [],
        ),
      ),
    };
  } catch {
    // The members wrote these bytes, and the broker does not check them.
    return unread('Opaque');
  }
}

/** A group of the KIP-848 protocol. */
export const consumerMembership = ({ state, members }: ConsumerGroup): Membership => ({
  state: state === 'Empty' ? state : 'Opaque',
  members: members.map((member) => memberOf(member, member.subscription, member.assignment.topics)),
});
