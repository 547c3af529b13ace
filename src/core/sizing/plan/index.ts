import { type Finding, finding, listOf } from '../../model/findings.js';
import { isDue, peaksAhead } from '../measure/peaks.js';
import { listersOf } from '../measure/readers.js';
import { groupIdOf, MAIN } from '../../model/names.js';
import { refusedTopics } from '../../model/refusals.js';
import { resolveTopics } from '../../model/topic-rules.js';
import { sizeAll } from './budget.js';
import { type Context, type PlanInputs, type Profile, profileOf } from './context.js';
import { demandIn, demandsOf } from './demand.js';
import { explain, peakFindings } from './explain.js';
import { placeTopics } from './grouping.js';
import { READERS_UNKNOWN } from './holds.js';
import { type GroupTopic, loadOf } from './load.js';
import { holdFindings, partitionsOf } from './partitions.js';
import { pinsOf } from './pins.js';
import type { Group } from './size.js';
import type { GroupPlan, Plan } from './types.js';

export type { PlanInputs } from './context.js';
export { settingsOf } from './settings.js';
export type * from './types.js';

/** Says where a pipeline should end up: the group of each topic, its partitions, and each group's pods and threads. */
export function plan(inputs: PlanInputs): Plan {
  const context = contextOf(inputs);
  const { pipeline, observation, rules, peakAhead } = context;
  const demands = demandsOf(context);
  const profiles = new Map<string, Profile>();
  const profile = (group: string) => profiles.get(group) ?? profiles.set(group, profileOf(context, group)).get(group)!;

  const members = new Map<string, GroupTopic[]>();
  const topics = [...placeTopics(context, demands)].map(([name, { group, groupReason }]) => {
    const demand = demands.get(name)!;
    const partitioning = partitionsOf({ name, group, demand, profile: profile(group ?? MAIN) }, context);
    const member = { name, demand, partitions: partitioning.partitions };
    if (group !== undefined && !members.get(group)?.push(member)) members.set(group, [member]);
    return { name, group, groupReason, demand: demandIn(demand, peakAhead).rate, ...partitioning };
  });

  const names = [...members.keys()].sort((a, b) => Number(b === MAIN) - Number(a === MAIN) || (a < b ? -1 : 1));
  const { pins, findings } = pinsOf(pipeline, names);
  const groups = names.map((name) => ({
    pin: pins.get(name),
    ...groupOf(name, members.get(name)!, profile(name), context),
  }));
  const groupPlans = sizeAll(groups, context).map((sized): GroupPlan => {
    const { group, size } = sized;
    const { reason, drainSeconds, findings: own } = explain(sized, context);
    findings.push(...own);
    return {
      name: group.name,
      groupId: groupIdOf(pipeline.spec.logstash.groupId, group.name),
      topics: group.topics.map(({ name }) => name),
      partitions: group.width.widest,
      replicas: size.replicas,
      threadsPerPod: size.threadsPerPod,
      threadRate: group.profile.threadRate,
      podRate: group.profile.podRate,
      reason,
      drainSeconds,
    };
  });

  return {
    topics: topics.map(({ name, group, groupReason, partitions, partitionsReason, demand }) => {
      return { name, rule: rules.get(name)!, group, groupReason, partitions, partitionsReason, demand };
    }),
    groups: groupPlans,
    findings: [
      ...findings,
      ...holdFindings(topics),
      ...(peakAhead ? peakFindings(groups, peakAhead, context) : []),
      ...specFindings(groupPlans, pins.size > 0, context),
    ],
    wantsUncached: !observation.uncached && topics.some(({ held }) => held?.hold === READERS_UNKNOWN),
  };
}

function contextOf(inputs: PlanInputs): Context {
  const { pipeline, observation, at = observation.now } = inputs;
  const peaks = peaksAhead(pipeline.spec.capacity.peaks, at);
  const rules = resolveTopics(pipeline.spec, observation.topics.keys());
  // Groups are sized for the topics that they can have.
  for (const name of refusedTopics(observation, 'createTopics')) if (!observation.topics.has(name)) rules.delete(name);
  for (const name of observation.leaderless ?? []) rules.delete(name);
  return {
    rules,
    listers: listersOf(observation),
    peakAhead: peaks[0],
    peakDue: peaks.find((occurrence) => isDue(occurrence, at)),
    ...inputs,
  };
}

function groupOf(name: string, topics: GroupTopic[], profile: Profile, context: Context): Group {
  const load = loadOf(topics, 'mean', context.peakDue, context);
  return {
    name,
    topics,
    profile,
    load,
    width: { widest: topics.reduce((most, topic) => Math.max(most, topic.partitions), 0), total: load.rates.length },
    speeds: {
      thread: profile.threadRate.perSecond,
      pod: profile.podRate.perSecond,
      utilization: profile.utilization,
      catchUpSeconds: context.timing.scaled(profile.catchUpWithin) / 1000,
    },
  };
}

/** Parts of the spec that have no effect, or cannot be met together. */
function specFindings(
  groups: GroupPlan[],
  pinned: boolean,
  { pipeline: { spec }, rules, observation }: Context,
): Finding[] {
  const findings: Finding[] = [];
  // The topics that seem to be missing may be these.
  if (observation.leaderless?.length) return findings;
  const used = new Set(rules.values());
  const idle = spec.topics.flatMap((rule) => (rule.pattern !== undefined && !used.has(rule) ? [rule.pattern] : []));
  if (idle.length > 0) {
    const message = `No topic is governed by the pattern ${listOf(idle)}. A pattern must match the whole name, as logs-.* does, and an earlier entry wins.`;
    findings.push(finding('PatternMatchesNothing', 'warning', message));
  }
  const possible = (name: string) => name === MAIN || rules.has(name) || groups.some((group) => group.name === name);
  const unused = (spec.groups ?? []).map(({ name }) => name).filter((name) => !possible(name));
  if (unused.length > 0) {
    const message = `Under groups, ${listOf(unused)} is neither a group nor a topic, so it has no effect: correct the name, or give a topic that group.`;
    findings.push(finding('GroupOverrideUnused', 'warning', message));
  }
  const pods = groups.reduce((sum, group) => sum + group.replicas, 0);
  if (pods > (spec.capacity.maxPods ?? Infinity) && !pinned) {
    const message = `The groups keep ${pods} pods, as none can go below replicas.min or shrink while it is held, but capacity.maxPods is ${spec.capacity.maxPods}: raise it, lower replicas.min, or merge groups.`;
    findings.push(finding('MaxPodsExceeded', 'warning', message));
  }
  return findings;
}
