import type { Stats } from '../../model/logstash-stats.js';
import type { Baseline, Rates } from './types.js';

/** What earlier passes saw. It is never changed in place, and nothing that keeps records safe rests on it. */
export interface History {
  clusterId?: string;
  samples: Samples;
  groups: Map<string, GroupTrack>;
  lessons: Map<string, Lessons>;
  memory: Memory;
}

/** What is slow to learn again, and so is saved. */
export interface Memory {
  /** By group. */
  learned: Map<string, Rates>;
  /** By topic, while a peak is near or under way. */
  beforePeak: Map<string, Baseline>;
  /** By topic: when it last gained partitions, and its sustained rate then. */
  grown: Map<string, { at: number; rate: number }>;
}

/** Offsets over time. Each array has one slot a partition, which keeps thousands of topics small. */
export interface Samples {
  tracks: Map<string, TopicTrack>;
  /** Oldest first; sparser with age. */
  frames: Frame[];
  /** When the present unbroken run of samples began. */
  since: number;
  last: Cursors;
  /** A topic was first seen in the last pass, without its past. */
  wantsPast: boolean;
}

export interface TopicTrack {
  /** The slot of its partition 0. */
  slot: number;
  partitions: number;
  widenedAt?: number;
  distrustedAt?: number;
  /** The 5-minute rates up to `until`, newest first, going by the producers' timestamps. */
  past?: { until: number; rates: number[] };
}

export interface Frame {
  time: number;
  /** End offsets; NaN before the topic was seen. */
  ends: number[];
  /** A running count of records that members committed. Only recent frames keep it. */
  read?: number[];
}

/** By slot, as of the last pass. */
export interface Cursors {
  starts: number[];
  positions: number[];
  /** When its commit last moved, or it last had no lag. */
  movedAt: number[];
  producedAt: number[];
}

export interface GroupTrack {
  /** The member ids, while the group is Stable. */
  members?: Set<string>;
  stableSince?: number;
  /** No rollout or resize was under way. */
  calm: boolean;
  rebalances: number[];
  /** replicas x threads */
  size?: string;
  resizes: number[];
  /** Since when its need has been known without a break, with the same topics and size. */
  needSince?: number;
  topicCount: number;
  /** When it was last seen losing ground, and the most that a pod has read since that began. */
  outrun?: { at: number; perPod: number };
  /** Each is the highest need from its time on, so they fall. */
  needs: { time: number; need: number }[];
}

/** What a group's capacity is being learned from. */
export interface Lessons {
  at?: number;
  /** By pod, its figures at that time. */
  stats: Map<string, Stats>;
  /** By member, since when it has had lag and no back-pressure. */
  behindSince: Map<string, number>;
  threadRate?: Estimate;
  podRate?: Estimate;
}

/** A moving mean, and how much time it rests on. */
export interface Estimate {
  rate: number;
  millis: number;
}

export const columnOf = (slots: number) => new Array<number>(slots).fill(NaN);

export const cursorsOf = (slots: number): Cursors => ({
  starts: columnOf(slots),
  positions: columnOf(slots),
  movedAt: columnOf(slots),
  producedAt: columnOf(slots),
});

export const emptyHistory = (): History => ({
  samples: { tracks: new Map(), frames: [], since: 0, last: cursorsOf(0), wantsPast: false },
  groups: new Map(),
  lessons: new Map(),
  memory: { learned: new Map(), beforePeak: new Map(), grown: new Map() },
});
