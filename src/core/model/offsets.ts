import type { Observation, TopicState } from './observation.js';

/** Where a group would resume, by partition. No commit, or one that retention has overtaken, is the log's start. */
export function positionsOf(observation: Observation, group: string, topic: TopicState): bigint[] {
  const commits = observation.groups.get(group)?.commits.get(topic.name);
  return topic.start.map((start, partition) => {
    const commit = commits?.[partition];
    return commit !== undefined && commit > start ? commit : start;
  });
}

/** By partition, the furthest position among all of our groups. */
export function furthestOf(observation: Observation, topic: TopicState): bigint[] {
  const furthest = [...topic.start];
  for (const { commits } of observation.groups.values())
    commits.get(topic.name)?.forEach((commit, partition) => {
      const sofar = furthest[partition];
      if (commit !== undefined && sofar !== undefined && commit > sofar) furthest[partition] = commit;
    });
  return furthest;
}

/** Whether any of our groups has a commit on any of the observed topics. */
export const hasCommits = ({ groups }: Observation) =>
  [...groups.values()].some(({ commits }) => [...commits.values()].some((c) => c.some((o) => o !== undefined)));
