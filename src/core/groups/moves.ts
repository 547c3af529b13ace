import { finding, listOf } from '../model/findings.js';
import { describeStrangers, hasStrangers } from '../model/members.js';
import { groupIdOf } from '../model/names.js';
import type { Listing, TopicState } from '../model/observation.js';
import { furthestOf, positionsOf } from '../model/offsets.js';
import { targetObeys, targetRefOf } from '../model/targets.js';
import { type Context, stall } from '../model/step-context.js';
import { stuckPodIn, unprovenIn } from './obstacles.js';

/**
 * The conditions for moving a topic between groups: drop it from its reader, wait until nothing reads it, copy the
 * furthest offsets, add it to the new reader. Each function gives what a stage waits for, or nothing if it may go on.
 */
export class Moves {
  readonly #context: Context;
  readonly #listings = new Map<string, (Listing & { kind: string })[]>();
  readonly #obstacles = new Map<string, string | undefined>();
  readonly #subscribers = new Map<string, Set<string>>();

  constructor(context: Context) {
    this.#context = context;
    const { workloads, replicaSets, pods, groups } = context.observation;
    const listings = [
      ...[...workloads.values()].map((listing) => ({ ...listing, kind: 'Deployment' })),
      ...pods.map((listing) => ({ ...listing, kind: 'pod' })),
      ...replicaSets.map((listing) => ({ ...listing, kind: 'ReplicaSet' })),
    ];
    for (const listing of listings)
      for (const topic of listing.topics) this.#listings.set(topic, [...(this.#listings.get(topic) ?? []), listing]);
    for (const [name, { members }] of groups) {
      const topics = new Set<string>();
      for (const { subscription, assignment } of members)
        for (const topic of [...subscription, ...assignment.keys()]) topics.add(topic);
      this.#subscribers.set(name, topics);
    }
  }

  /** Whether any group of ours but this one exists in any form. If none does, nothing can be moving. */
  hasOthers(group: string): boolean {
    const { workloads, replicaSets, pods, groups } = this.#context.observation;
    const names = [...groups.keys(), ...workloads.keys(), ...[...pods, ...replicaSets].map((item) => item.group)];
    return names.some((name) => name !== group);
  }

  /** The groups that list a topic, subscribe to it or have a commit on it. */
  groupsOn(topic: string): string[] {
    const names = new Set(this.#listings.get(topic)?.map(({ group }) => group));
    for (const [name, { commits }] of this.#context.observation.groups)
      if (this.#subscribers.get(name)?.has(topic) || commits.get(topic)?.some((offset) => offset !== undefined))
        names.add(name);
    return [...names];
  }

  /** A topic leaves its reader only if the move can be finished, and would not undo a rewind. */
  beforeDrop(topic: TopicState, from: string, to: string): string | undefined {
    const { observation } = this.#context;
    // Both read it, as after `rollout undo`; the other goes on from its own offsets.
    if (observation.workloads.get(to)?.topics.includes(topic.name)) return undefined;
    return (
      this.#strangersIn(from) ??
      this.#strangersIn(to) ??
      this.#unreachable(to) ??
      this.#denied(topic, to) ??
      this.#pastTheEnd(topic) ??
      this.#behind(topic, from) ??
      this.#obstacleIn(from) ??
      this.#obstacleIn(to) ??
      this.beforePause(to)
    );
  }

  /** A topic joins a reader only when no other group can still read it. Unknown is not gone. */
  beforeAdd(topic: TopicState, to: string): string | undefined {
    const { groups, workloads } = this.#context.observation;
    const listing = this.#listings.get(topic.name)?.find(({ group }) => group !== to);
    if (listing)
      return stuckPodIn(listing.group, this.#context) ?? `${listing.kind} ${listing.name} to stop reading it`;
    const unseen = [...workloads.values()].find(({ group, observed }) => group !== to && !observed);
    if (unseen) return `Kubernetes to act on the change to Deployment ${unseen.name}`;
    for (const [name, { groupId, state }] of groups) {
      if (name === to) continue;
      if (state === 'Rebalancing') return `group ${groupId} to finish rebalancing`;
      if (state === 'Opaque' || this.#subscribers.get(name)?.has(topic.name))
        return this.#strangersIn(name) ?? `the members of group ${groupId} to stop reading it`;
    }
    return this.#pastTheEnd(topic);
  }

  /** The offsets that a group lacks before it may read a topic, by partition; nothing if it has them all. */
  offsetsToCopy(topic: TopicState, to: string): (bigint | undefined)[] | undefined {
    const { observation } = this.#context;
    const positions = positionsOf(observation, to, topic);
    const commits = observation.groups.get(to)?.commits.get(topic.name);
    const target = observation.workloads.get(to)?.target;
    // A user's pods that are not set to `earliest` would skip a partition that has no usable commit.
    const needsAll = target && !target.declaresEarliest && !this.#subscribers.get(to)?.has(topic.name);
    const offsets = furthestOf(observation, topic).map((offset, partition) =>
      offset > (positions[partition] ?? offset) || (needsAll && commits?.[partition] !== offset) ? offset : undefined,
    );
    return offsets.some((offset) => offset !== undefined) ? offsets : undefined;
  }

  /** Kafka takes offsets only for an empty group, so a running one is scaled to zero for them. */
  beforePause(group: string): string | undefined {
    const { observation, unsafeToStop } = this.#context;
    const { replicas, scaledBy: scaler } = observation.workloads.get(group) ?? {};
    // A group that is paused already resumes, as it would never be seen empty.
    const stuck = stuckPodIn(group, this.#context);
    if (stuck || !replicas) return stuck;
    if (scaler) return `you to remove ${scaler}, since group ${group} must pause to take the offsets`;
    if (unsafeToStop.has(group)) return `the output of group ${group} to recover, since pausing would lose its queue`;
    return this.#strangersIn(group) ?? this.#obstacleIn(group);
  }

  beforeCopy(group: string): string | undefined {
    const { workloads, pods, replicaSets, groups } = this.#context.observation;
    const workload = workloads.get(group);
    const running = [...pods, ...replicaSets].some((item) => item.group === group);
    if (running || (workload && (workload.replicas > 0 || !workload.observed)))
      return `the pods of group ${group} to stop, as Kafka takes offsets only for an empty group`;
    const state = groups.get(group);
    if (state && state.state !== 'Empty') return this.#strangersIn(group) ?? `group ${state.groupId} to be empty`;
    return undefined;
  }

  /** Asked for each topic that moves, and the same for them all. */
  #obstacleIn(group: string): string | undefined {
    if (!this.#obstacles.has(group))
      this.#obstacles.set(group, stuckPodIn(group, this.#context) ?? unprovenIn(group, this.#context));
    return this.#obstacles.get(group);
  }

  #strangersIn(group: string): string | undefined {
    const { pipeline, observation } = this.#context;
    if (!hasStrangers(pipeline, observation, group)) return undefined;
    return `you to stop ${describeStrangers(pipeline, observation, group)}`;
  }

  #unreachable(group: string): string | undefined {
    const { pipeline, observation } = this.#context;
    const ref = targetRefOf(pipeline.spec, group);
    const workload = observation.workloads.get(group);
    if (!ref) return undefined;
    if (!workload?.target) return `Deployment ${ref.name} to exist`;
    return workload.topics.length === 0 || targetObeys(pipeline, observation, workload)
      ? undefined
      : `the pods of Deployment ${ref.name} to read what their variables say`;
  }

  #denied(topic: TopicState, to: string): string | undefined {
    const groupId = groupIdOf(this.#context.pipeline.spec.logstash.groupId, to);
    const missing = (this.#context.observation.denied ?? [])
      .filter(({ resource, name }) => name === (resource === 'group' ? groupId : topic.name))
      .map(({ resource, name, operation }) => `${operation} on ${resource} ${name}`);
    if (missing.length === 0) return undefined;
    const message = `${topic.name} cannot move to group ${to} without these Kafka ACLs: ${listOf(missing)}. Grant them.`;
    stall(this.#context, finding('MissingAcl', 'error', message));
    return `the ACL ${listOf(missing)}`;
  }

  #pastTheEnd(topic: TopicState): string | undefined {
    for (const { groupId, commits } of this.#context.observation.groups.values()) {
      const offsets = commits.get(topic.name) ?? [];
      const partition = topic.end.findIndex((end, index) => (offsets[index] ?? 0n) > end);
      if (partition < 0) continue;
      const message =
        `Group ${groupId} has offset ${offsets[partition]} on ${topic.name}-${partition}, past its end, ` +
        `${topic.end[partition]}; reading from there would skip records. Reset it with kafka-consumer-groups.`;
      stall(this.#context, finding('OffsetPastEnd', 'error', message));
      return `the offset of group ${groupId} to be reset`;
    }
    return undefined;
  }

  #behind(topic: TopicState, from: string): string | undefined {
    const { observation } = this.#context;
    const reader = positionsOf(observation, from, topic);
    for (const [name, { groupId }] of observation.groups) {
      const other = positionsOf(observation, name, topic);
      const partition = reader.findIndex((offset, index) => (other[index] ?? offset) > offset);
      if (partition >= 0)
        return (
          `group ${from} to reach offset ${other[partition]} of partition ${partition}, which group ${groupId} holds; ` +
          `it is at ${reader[partition]}, after a rewind or a commit by hand`
        );
    }
    return undefined;
  }
}
