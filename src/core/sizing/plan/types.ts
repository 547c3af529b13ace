import type { TopicRule } from '../../../api/topics.js';
import type { Finding } from '../../model/findings.js';

/** Where a pipeline should end up. `steps` finds the safe way there. */
export interface Plan {
  /** In name order. A named topic that our pods list but Kafka lacks stays in its group. */
  topics: TopicPlan[];
  /** Only groups that have a topic. */
  groups: GroupPlan[];
  findings: Finding[];
  /** Growth is held only because `otherReaders` is unknown, so an uncached observation may plan more. */
  wantsUncached: boolean;
}

export interface TopicPlan {
  name: string;
  rule: TopicRule;
  /** Absent while a topic that is between groups waits for its first measured rate. */
  group?: string;
  /** Why it is in that group, with the arithmetic. */
  groupReason: string;
  /** The count to have: the present one wherever growth is not allowed. */
  partitions: number;
  /** Why, with the arithmetic: `33.3k/s in "sale", doubled for room, needs 8 threads at 90% of 10k/s`. */
  partitionsReason: string;
  /** Records a second that it is planned for. */
  demand: number;
}

export interface Capacity {
  perSecond: number;
  source: 'assumed' | 'declared' | 'learned';
}

export interface GroupPlan {
  name: string;
  groupId: string;
  topics: string[];
  /** Of its widest topic. */
  partitions: number;
  replicas: number;
  threadsPerPod: number;
  threadRate: Capacity;
  podRate: Capacity;
  /** Why it has this size, with the arithmetic and the bound that binds. */
  reason: string;
  /** How long its backlog takes to drain at this size; absent if it never would. */
  drainSeconds?: number;
}
