import { DEFAULT_MAX_PARTITIONS, type TopicRule } from '../../../api/topics.js';
import { formatRate } from '../../../api/units.js';
import { type Finding, finding, listOf, plural } from '../../model/findings.js';
import { MAIN } from '../../model/names.js';
import type { TopicState } from '../../model/observation.js';
import type { Context, Profile } from './context.js';
import { type Demand, demandIn, describe, type Evidence, lastingDemand } from './demand.js';
import { firmHold, type Hold, ownHold } from './holds.js';

const NEW_TOPIC = 6;
/** Partitions suffice for twice the demand, so that a surge needs only pods. */
const ROOM = 2;

/** 6, 12, 24, 48, 120, 240…: counts with many divisors. */
function roundedUp(threads: number): number {
  let count = 6;
  while (count < threads) count = count === 48 ? 120 : count * 2;
  return count;
}

export interface Partitioning {
  partitions: number;
  partitionsReason: string;
  held?: { hold: Hold; wanted: number; arithmetic: string };
}

export interface TopicFacts {
  name: string;
  group?: string;
  demand: Demand;
  profile: Profile;
}

/** The threads that a rate needs with room to spare, and the arithmetic. */
function threadsFor(evidence: Evidence, perThread: number, utilization: number) {
  const threads = Math.ceil((ROOM * evidence.rate) / (utilization * perThread) - 1e-9);
  const at = `${Math.round(utilization * 100)}% of ${formatRate(perThread)}`;
  return {
    threads,
    arithmetic: `${describe(evidence)}, doubled for room, needs ${plural(threads, 'thread')} at ${at}`,
  };
}

const ASSUMED: Hold = {
  code: 'CapacityAssumed',
  why: 'that speed is only assumed, and partitions cannot be taken back: set capacity.threadRate, or wait until it is learned under load',
};

/** The count that the evidence asks for, whatever may hold it, and any that an assumed capacity would ask for. */
function wishOf({ name, demand, profile }: TopicFacts, least: number, context: Context) {
  const { threadRate, podRate, utilization } = profile;
  const perThread = Math.min(threadRate.perSecond, podRate.perSecond);
  // The present rate is never under the sustained one, so most topics are settled without looking back an hour.
  if (ROOM * demandIn(demand, context.peakAhead).rate <= least * perThread * utilization) return {};
  const evidence = lastingDemand(name, demand, context);
  // A thread is never faster than its pod, so either known rate is an upper bound.
  const known = Math.min(...[threadRate, podRate].filter((c) => c.source !== 'assumed').map((c) => c.perSecond));
  const [proven, guessed] = [known, threadRate.source === 'assumed' ? perThread : known].map((rate) => {
    if (rate === Infinity) return undefined;
    const { threads, arithmetic } = threadsFor(evidence, rate, utilization);
    return threads > least ? { wanted: roundedUp(threads), threads, arithmetic } : undefined;
  });
  return { proven, guessed };
}

export function partitionsOf(facts: TopicFacts, context: Context): Partitioning {
  const { name, group = MAIN } = facts;
  const rule = context.rules.get(name)!;
  const topic = context.observation.topics.get(name);
  const { present, least, max, leastReason } = rangeOf(rule, topic);
  const { proven, guessed } = wishOf(facts, least, context);
  const wish = proven ?? guessed;
  if (!wish && least === present) return { partitions: present, partitionsReason: leastReason };

  const arithmetic = wish?.arithmetic ?? leastReason;
  const allowed = Math.max(least, Math.min(wish?.wanted ?? 0, max));
  const held = (partitions: number, hold: Hold, wanted: number): Partitioning => ({
    partitions,
    partitionsReason: partitions === least ? leastReason : arithmetic,
    held: { hold, wanted, arithmetic },
  });
  const firm = topic && allowed > present ? firmHold(topic, context) : undefined;
  if (firm && (proven || least > present)) return { ...held(present, firm, allowed), partitionsReason: 'it is held' };
  if (!wish) return { partitions: least, partitionsReason: leastReason };
  return grown({ least, allowed, max, wish, proven: proven !== undefined, held }, () =>
    topic ? ownHold(topic, rule, group, context) : undefined,
  );
}

interface Growth {
  least: number;
  allowed: number;
  max: number;
  wish: { wanted: number; threads: number; arithmetic: string };
  proven: boolean;
  held(partitions: number, hold: Hold, wanted: number): Partitioning;
}

function grown({ least, allowed, max, wish, proven, held }: Growth, holdOf: () => Hold | undefined): Partitioning {
  const hold = allowed > least ? (proven ? holdOf() : ASSUMED) : undefined;
  if (hold) return held(least, hold, allowed);
  if (allowed >= wish.threads) return { partitions: allowed, partitionsReason: wish.arithmetic };
  return held(allowed, { code: 'PartitionsAtMax', why: `partitions.max is ${max}: raise it` }, wish.wanted);
}

/** The count that a topic has or starts with, and the bounds on what it may become. */
function rangeOf({ partitions: { min, max } = {} }: TopicRule, topic: TopicState | undefined) {
  const most = max ?? Math.max(DEFAULT_MAX_PARTITIONS, min ?? 0);
  const present = topic?.end.length ?? min ?? Math.min(NEW_TOPIC, most);
  const least = Math.max(present, min ?? 0);
  const usual = topic ? 'no lasting rate needs more' : 'that is where a new topic starts';
  const isAsked = topic ? least > present : min !== undefined;
  return { present, least, max: most, leastReason: isAsked ? 'partitions.min asks for that' : usual };
}

/** One finding for each cause, however many topics it holds. */
export function holdFindings(topics: ({ name: string } & Partitioning)[]): Finding[] {
  const byCause = new Map<string, typeof topics>();
  for (const topic of topics) {
    if (!topic.held) continue;
    const cause = topic.held.hold.why;
    if (!byCause.get(cause)?.push(topic)) byCause.set(cause, [topic]);
  }
  return [...byCause.values()].map(([first, ...others]) => {
    const { hold, wanted, arithmetic } = first!.held!;
    const rest = others.map(({ name, held }) => `${name} (${held!.wanted})`);
    return finding(
      hold.code,
      hold.passing ? 'info' : 'warning',
      `${first!.name} should have ${wanted} partitions, not ${first!.partitions} (${arithmetic}), but ${hold.why}.` +
        (rest.length > 0 ? ` Likewise ${listOf(rest)}.` : ''),
    );
  });
}
