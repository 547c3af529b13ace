import type { Timing } from '../../model/timing.js';
import type { Frame, History, Samples, TopicTrack } from './history.js';
import { isBroken } from './samples.js';
import { WINDOWS } from './windows.js';

/** The times whose offsets to read into `topic.past`, oldest first, when there are topics seen for the first time. */
export function pastTimes({ samples }: History, now: number, timing: Timing): number[] | undefined {
  if (!samples.wantsPast && !isBroken(samples, now, timing)) return undefined;
  const count = WINDOWS.sustained / WINDOWS.mean;
  return Array.from({ length: count }, (_, i) => Math.round(now - (count - i) * timing.scaled(WINDOWS.mean)));
}

/**
 * The lowest 5-minute rate of the past hour. Producers' timestamps fill in the part of the hour that our samples do
 * not reach, and can only lower the result, since `meanRate` is among those compared.
 */
export function sustainedOf(samples: Samples, track: TopicTrack, meanRate: number, timing: Timing): number | undefined {
  const { frames, since } = samples;
  const [window, hour] = [timing.scaled(WINDOWS.mean), timing.scaled(WINDOWS.sustained)];
  const total = ({ ends }: Frame) => ends.slice(track.slot, track.slot + track.partitions).reduce((a, b) => a + b, 0);
  let newer = frames.at(-1)!;
  const now = newer.time;
  if (now - (track.distrustedAt ?? -Infinity) < window) return undefined;

  let lowest = meanRate;
  for (const older of frames.toReversed()) {
    if (older.time < since || Number.isNaN(older.ends[track.slot])) break;
    // Kept frames are 5 minutes apart only to within one pass.
    if (newer.time - older.time < 0.8 * window) continue;
    lowest = Math.min(lowest, (total(newer) - total(older)) / ((newer.time - older.time) / 1000));
    if (now - older.time >= hour) return lowest;
    newer = older;
  }
  const { past } = track;
  if (!past || past.until < since) return undefined;
  const missing = Math.max(1, Math.ceil((hour - (now - past.until)) / window));
  return Math.min(lowest, ...past.rates.slice(0, missing));
}
