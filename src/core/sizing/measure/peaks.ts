import { cronOf, type Peak } from '../../../api/capacity.js';
import { parseTime } from '../../../api/units.js';

export interface Occurrence {
  peak: Peak;
  start: number;
}

/** Working out a run in a time zone costs more than the rest of a pass, and the answer holds until that run. */
const runs = new WeakMap<Peak, { after: number; start: number }[]>();

/** The first start later than `after`; Infinity if there is none. */
function startAfter(peak: Peak, after: number): number {
  if (peak.schedule === undefined) {
    const start = parseTime(peak.start ?? '') ?? -Infinity;
    return start > after ? start : Infinity;
  }
  const known = runs.get(peak) ?? [];
  const hit = known.find((run) => run.after <= after && after < run.start);
  if (hit) return hit.start;
  const cron = cronOf(peak.schedule, peak.timeZone);
  const start = cron.nextRun(new Date(after))?.getTime() ?? Infinity;
  runs.set(peak, [{ after, start }, ...known.slice(0, 3)]);
  return start;
}

/** Of each peak, the first occurrence that has not ended by `time`; the highest first. Overlapping peaks do not add. */
export function peaksAhead(peaks: readonly Peak[] | undefined, time: number): Occurrence[] {
  return (peaks ?? [])
    .map((peak) => ({ peak, start: startAfter(peak, time - peak.duration) }))
    .filter(({ start }) => start < Infinity)
    .sort((a, b) => b.peak.percent - a.peak.percent || a.start - b.start);
}

/** Whether its pods are wanted by `time`. */
export const isDue = ({ peak, start }: Occurrence, time: number) => time >= start - peak.lead;
