import { MAIN, ownGroupOf } from '../../model/names.js';
import type { Observation, TopicState } from '../../model/observation.js';
import { furthestOf, hasCommits, positionsOf } from '../../model/offsets.js';

/** By topic, the group whose workload lists it. Should two list it, the split one counts. */
export function listersOf({ workloads }: Observation): Map<string, string> {
  const listers = new Map<string, string>();
  for (const [group, { topics }] of workloads)
    for (const topic of topics) if (group !== MAIN || !listers.has(topic)) listers.set(topic, group);
  return listers;
}

export const hasCommitsOn = (observation: Observation, group: string, topic: string) =>
  observation.groups
    .get(group)
    ?.commits.get(topic)
    ?.some((commit) => commit !== undefined) ?? false;

/**
 * The group that a topic belongs to by its commits: its own if that is as far as any, else a split group that is as
 * far as any and ahead of main, else main.
 */
export function holderOf(observation: Observation, topic: TopicState): string {
  const split = [...observation.groups.keys()].filter((g) => g !== MAIN && hasCommitsOn(observation, g, topic.name));
  if (split.length === 0) return MAIN;
  const furthest = furthestOf(observation, topic);
  const isFurthest = (group: string) => positionsOf(observation, group, topic).every((at, p) => at === furthest[p]);
  const own = ownGroupOf(topic.name);
  if (split.includes(own) && isFurthest(own)) return own;
  return isFurthest(MAIN) ? MAIN : (split.sort().find(isFurthest) ?? MAIN);
}

export interface Reading {
  reader: string;
  /** Absent before a first start, while nothing says where reading will begin. */
  positions?: bigint[];
}

/** Says who reads a topic, and how far they are. */
export function readingsOf(observation: Observation): (topic: TopicState) => Reading {
  const listers = listersOf(observation);
  const started = hasCommits(observation);
  return (topic) => {
    const lister = listers.get(topic.name);
    if (lister !== undefined) return { reader: lister, positions: positionsOf(observation, lister, topic) };
    if (started) return { reader: holderOf(observation, topic), positions: furthestOf(observation, topic) };
    const isEmpty = topic.end.every((end, partition) => end === topic.start[partition]);
    return { reader: MAIN, positions: isEmpty ? topic.end : topic.startOffsets };
  };
}
