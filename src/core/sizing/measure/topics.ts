import type { Observation, TopicState } from '../../model/observation.js';
import type { Timing } from '../../model/timing.js';
import type { Frame, Samples } from './history.js';
import { frameBefore } from './samples.js';
import { sustainedOf } from './sustained.js';
import type { Figures, PartitionFigures, TopicFigures, Totals } from './types.js';
import { WINDOWS } from './windows.js';

export interface TopicInputs {
  samples: Samples;
  observation: Observation;
  timing: Timing;
  /** How long a group has been Stable with the same members, in milliseconds. */
  stableFor(group: string): number;
}

/** Consumers commit every 5 s, however far our windows are shortened. */
const LEAST_STUCK = 12_000;

export function topicFigures(topic: TopicState, reader: string, inputs: TopicInputs): TopicFigures {
  const { samples, observation, timing } = inputs;
  const { now } = observation;
  const track = samples.tracks.get(topic.name)!;
  const latest = samples.frames.at(-1)!;
  const recent = frameBefore(samples, track.slot, WINDOWS.recent, timing);
  const mean = frameBefore(samples, track.slot, WINDOWS.mean, timing);
  const stated = topic.statedRate === undefined ? undefined : topic.statedRate / track.partitions;
  const stuckAfter = Math.max(timing.scaled(WINDOWS.stuck), LEAST_STUCK);
  const canBeStuck = inputs.stableFor(reader) >= stuckAfter;

  let producedAt = -Infinity;
  const partitions = topic.end.map((_, partition): PartitionFigures => {
    const at = track.slot + partition;
    const lag = known(Math.max(0, latest.ends[at]! - samples.last.positions[at]!));
    const still = now - samples.last.movedAt[at]!;
    producedAt = Math.max(producedAt, samples.last.producedAt[at]!);
    return {
      produceRate: stated ?? (recent && produced(recent, latest, at)),
      meanRate: stated ?? (mean && produced(mean, latest, at)),
      consumeRate: recent && consumed(recent, latest, at),
      lag,
      lagSeconds: undefined,
      stillSeconds: still / 1000,
      stuck: canBeStuck && still >= stuckAfter && hasOwner(observation, reader, topic.name, partition),
    };
  });
  const evenRate = sumOf(partitions).meanRate;
  const retention = Number(topic.config['retention.ms']);
  partitions.forEach((figures, partition) => {
    if (!figures.lag) return void (figures.lagSeconds = figures.lag);
    const rate = evenRate && Math.max(evenRate / track.partitions, figures.meanRate ?? 0);
    const at = track.slot + partition;
    figures.lagSeconds = ageOf(samples.frames, at, samples.last.positions[at]!, rate, retention);
  });

  const totals = sumOf(partitions);
  const { meanRate } = totals;
  const sustainedRate = () =>
    topic.statedRate ?? (meanRate === undefined ? undefined : sustainedOf(samples, track, meanRate, timing));
  return {
    reader,
    partitions,
    // Producers such as Filebeat take two windows to learn of a new partition.
    widened: now - (track.widenedAt ?? -Infinity) < 3 * timing.scaled(WINDOWS.mean),
    silentSeconds: (now - producedAt) / 1000,
    sustainedRate,
    beforePeak: () => ({ rate: meanRate, sustained: sustainedRate() }),
    // Last, since V8 is twenty times slower at adding to a spread, and this runs for every topic.
    ...totals,
  };
}

const produced = (from: Frame, to: Frame, at: number) =>
  (to.ends[at]! - from.ends[at]!) / ((to.time - from.time) / 1000);

const consumed = (from: Frame, to: Frame, at: number) =>
  from.read && to.read && (to.read[at]! - from.read[at]!) / ((to.time - from.time) / 1000);

const hasOwner = ({ groups }: Observation, group: string, topic: string, partition: number) =>
  groups.get(group)?.members.some(({ assignment }) => assignment.get(topic)?.includes(partition)) ?? false;

/** Seconds since the record at `offset` arrived, by our own samples: producers' clocks play no part. */
function ageOf(frames: Frame[], at: number, offset: number, rate: number | undefined, retention: number) {
  let newer = frames.at(-1)!;
  const now = newer.time;
  for (let i = frames.length - 2; i >= 0; i--) {
    const older = frames[i]!;
    const end = older.ends[at]!;
    if (Number.isNaN(end)) break;
    if (end <= offset) {
      const share = (offset + 0.5 - end) / (newer.ends[at]! - end);
      return (now - older.time - share * (newer.time - older.time)) / 1000;
    }
    newer = older;
  }
  if (rate === undefined) return undefined;
  const seen = (now - newer.time) / 1000;
  const estimate = seen + (rate > 0 ? (newer.ends[at]! - offset) / rate : 0);
  return retention > 0 ? Math.max(seen, Math.min(estimate, retention / 1000)) : estimate;
}

const known = (value: number) => (Number.isNaN(value) ? undefined : value);

/** A sum with an unknown part is unknown. */
export function sumOf(parts: readonly Figures[]): Figures {
  let produceRate = 0;
  let meanRate = 0;
  let consumeRate = 0;
  let lag = 0;
  let lagSeconds = 0;
  for (const part of parts) {
    produceRate += part.produceRate ?? NaN;
    meanRate += part.meanRate ?? NaN;
    consumeRate += part.consumeRate ?? NaN;
    lag += part.lag ?? NaN;
    lagSeconds = Math.max(lagSeconds, part.lagSeconds ?? NaN);
  }
  return {
    produceRate: known(produceRate),
    meanRate: known(meanRate),
    consumeRate: known(consumeRate),
    lag: known(lag),
    lagSeconds: known(lagSeconds),
  };
}

/** The figures of several topics together. Those that do not exist are left out; if none does, all is unknown. */
export function totalsOf({ topics }: { topics: Map<string, TopicFigures> }, names: Iterable<string>): Totals {
  const parts = [...names].flatMap((name) => topics.get(name) ?? []);
  if (parts.length === 0) return {};
  const totals: Totals = sumOf(parts);
  const gain = (totals.consumeRate ?? NaN) - (totals.produceRate ?? NaN);
  if (totals.lag === 0) totals.drainSeconds = 0;
  else if (totals.lag !== undefined && gain > 0) totals.drainSeconds = totals.lag / gain;
  return totals;
}
