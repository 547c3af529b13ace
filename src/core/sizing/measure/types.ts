import type { Capacity } from '../plan/types.js';

/** Rates are in records a second. Whatever is not known is undefined. */
export interface Measured {
  topics: Map<string, TopicFigures>;
  /** By group name: those that read a topic now, or have a workload. */
  groups: Map<string, GroupFigures>;
  /** What main has learned, which a group split from it uses until it has learned its own. */
  learned: Rates;
}

export interface Rates {
  threadRate?: number;
  podRate?: number;
}

export interface Figures {
  /** Over the last minute. */
  produceRate?: number;
  /** Produced, over the last 5 minutes. */
  meanRate?: number;
  /** Committed, over the last minute. */
  consumeRate?: number;
  lag?: number;
  /** The age of the oldest unread record. An estimate where that is older than our samples. */
  lagSeconds?: number;
}

export interface Totals extends Figures {
  /** Absent while the lag is not falling. */
  drainSeconds?: number;
}

export interface PartitionFigures extends Figures {
  /** How long it has had lag with a commit that does not move. */
  stillSeconds: number;
  /** It has had an owner in a stable group for a minute of that time. */
  stuck: boolean;
}

export interface TopicFigures extends Figures {
  /** The group whose workload lists it, else the one that holds its furthest commits. */
  reader: string;
  partitions: PartitionFigures[];
  /** It gained partitions so lately that their rates say nothing of how producers spread records. */
  widened: boolean;
  /** Time without a new record, at least: it counts from first sight. */
  silentSeconds: number;
  /** The lowest 5-minute rate of the past hour. Few passes need it, so it is worked out on demand. */
  sustainedRate(): number | undefined;
  /** The rates that a declared peak multiplies: the present ones, unless a peak is under way. */
  beforePeak(): Baseline;
  /** The sustained rate at which it gained partitions, if that was within a day. */
  grownAtRate?: number;
}

export interface Baseline {
  rate?: number;
  sustained?: number;
}

export interface GroupFigures extends Totals {
  topics: string[];
  /** How long it has been Stable with the same members. Absent while it is not Stable. */
  stableSeconds?: number;
  /** Changes of members in the last 10 minutes, other than those of a rollout or resize. */
  rebalances: number;
  threadRate: Capacity;
  podRate: Capacity;
  /** Pods' worth of work, by their workers' utilisation or by what they read when they were last too few. */
  busyPods: number;
  /** The highest need throughout the wait before a shrink. Absent until it has been measured for that long. */
  quietPeriod?: { need: number; millis: number };
}
