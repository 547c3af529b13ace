import { loadOf, type Stats } from '../../model/logstash-stats.js';
import type { ConsumerPod, Member } from '../../model/observation.js';
import type { Moment } from './groups.js';
import type { Estimate, Lessons } from './history.js';
import type { Rates, TopicFigures } from './types.js';
import { WINDOWS } from './windows.js';

export const NO_LESSONS: Lessons = { stats: new Map(), behindSince: new Map() };

export interface LearnInputs extends Moment {
  pods: ConsumerPod[];
  members: Member[];
  topics: Map<string, TopicFigures>;
  /** How long the group has been Stable with these members. */
  stableFor: number;
  declared: Rates;
}

/** Workers less busy than this take small batches, and say little of what they could do. */
const LEAST_BUSY = 0.3;
/** Handing records to the queue takes a little time even when it has room. */
const MOST_BLOCKED = 0.3;
/** A learned rate moves only when the estimate is this far from it, so that sizes and the saved state stay still. */
const MARGIN = 0.1;

/** Learns what one thread and one pod of a group can do, from the moments that show it. */
export function learn(before: Lessons, learned: Rates, inputs: LearnInputs): { lessons: Lessons; learned: Rates } {
  const { now, timing, pods, declared, stableFor } = inputs;
  if (declared.threadRate !== undefined && declared.podRate !== undefined) return { lessons: NO_LESSONS, learned: {} };
  // Counters tell little over a shorter time than this, and passes can be far closer together.
  const elapsed = now - (before.at ?? -Infinity);
  if (elapsed >= 0 && elapsed < timing.scaled(WINDOWS.lesson)) return { lessons: before, learned };

  const stats = new Map(pods.flatMap((pod) => (pod.stats ? [[pod.name, pod.stats] as const] : [])));
  const readings = pods.map(({ name }) => ({ earlier: before.stats.get(name), stats: stats.get(name) }));
  const loads = readings.map(({ earlier, stats }) => loadOf(earlier, stats));
  const isSound =
    pods.length > 0 &&
    stableFor >= timing.scaled(WINDOWS.least) &&
    loads.every((load) => load === 'spare' || load === 'busy');
  if (!isSound) return { lessons: { ...before, at: now, stats, behindSince: new Map() }, learned };

  const sound = readings as { earlier: Stats; stats: Stats }[];
  const unhindered = sound.every(({ stats }, i) => loads[i] === 'spare' && stats.blockedThreads < MOST_BLOCKED);
  const behindSince = new Map<string, number>();
  for (const member of unhindered ? inputs.members : [])
    if (isBehind(member, inputs)) behindSince.set(member.memberId, before.behindSince.get(member.memberId) ?? now);

  const memory = timing.scaled(WINDOWS.mean);
  const update = (key: keyof Rates, sample: number | undefined): Estimate | undefined => {
    if (declared[key] !== undefined) return undefined;
    const known = before[key] ?? (learned[key] === undefined ? undefined : { rate: learned[key], millis: memory });
    if (!sample) return known;
    const weight = Math.min(elapsed, timing.scaled(WINDOWS.least));
    const millis = Math.min((known?.millis ?? 0) + weight, memory);
    return { rate: (known?.rate ?? 0) + ((sample - (known?.rate ?? 0)) * weight) / millis, millis };
  };
  const threadRate = update('threadRate', threadSample(behindSince, learned.threadRate, inputs));
  const podRate = update('podRate', podSample(sound));
  return {
    lessons: { at: now, stats, behindSince, threadRate, podRate },
    learned: {
      // Each sample of a thread already spans a minute.
      threadRate: settled(threadRate, learned.threadRate, 0),
      podRate: settled(podRate, learned.podRate, timing.scaled(WINDOWS.recent)),
    },
  };
}

function settled(estimate: Estimate | undefined, learned: number | undefined, leastMillis: number) {
  if (!estimate || estimate.millis < leastMillis) return undefined;
  if (learned !== undefined && Math.abs(estimate.rate - learned) <= MARGIN * learned) return learned;
  return Number(estimate.rate.toPrecision(2));
}

const partitionsOf = ({ assignment }: Member, { topics }: LearnInputs) =>
  [...assignment].flatMap(([topic, numbers]) => numbers.flatMap((n) => topics.get(topic)?.partitions[n] ?? []));

/** It has more lag than the wait for a commit explains, and is working on it. */
function isBehind(member: Member, inputs: LearnInputs): boolean {
  const seconds = inputs.timing.scaled(WINDOWS.behind) / 1000;
  return partitionsOf(member, inputs).some((each) => (each.lagSeconds ?? 0) > seconds && each.stillSeconds < seconds);
}

/** The median of the threads that were behind for all of the last minute; else a thread that beats what we learned. */
function threadSample(behindSince: Map<string, number>, learned: number | undefined, inputs: LearnInputs) {
  const { now, timing, members } = inputs;
  const rateOf = (member: Member) => partitionsOf(member, inputs).reduce((sum, p) => sum + (p.consumeRate ?? 0), 0);
  const rates = members
    .filter(({ memberId }) => now - (behindSince.get(memberId) ?? now) >= timing.scaled(WINDOWS.recent))
    .map(rateOf)
    .sort((a, b) => a - b);
  if (rates.length > 0 || learned === undefined) return rates[Math.floor(rates.length / 2)];
  const fastest = members.reduce((most, member) => Math.max(most, rateOf(member)), 0);
  return fastest > learned ? fastest : undefined;
}

/** Throughput ÷ worker utilisation, of the pods that are busy enough with work of their own. */
function podSample(readings: { earlier: Stats; stats: Stats }[]): number | undefined {
  const busy = readings.filter(
    ({ earlier, stats }) =>
      stats.workerUtilization >= LEAST_BUSY && loadOf(earlier, flatOut(earlier, stats)) !== 'slow',
  );
  const sum = (key: 'throughput' | 'workerUtilization') => busy.reduce((total, { stats }) => total + stats[key], 0);
  return busy.length > 0 ? sum('throughput') / sum('workerUtilization') : undefined;
}

/** What a pod would show with its workers always busy: a sink that would limit it then is already slow now. */
const flatOut = (earlier: Stats, stats: Stats): Stats => ({
  ...stats,
  workerUtilization: 1,
  outputUtilization: stats.outputUtilization / stats.workerUtilization,
  cpuShare: stats.cpuShare / stats.workerUtilization,
  cpuMillis: earlier.cpuMillis + (stats.cpuMillis - earlier.cpuMillis) / stats.workerUtilization,
});
