import type { GroupState, Workload } from '../../model/observation.js';
import type { Timing } from '../../model/timing.js';
import type { GroupTrack } from './history.js';
import type { GroupFigures, Totals } from './types.js';
import { WINDOWS } from './windows.js';

export const NEW_GROUP: GroupTrack = { calm: false, rebalances: [], resizes: [], topicCount: 0, needs: [] };

export interface Moment {
  now: number;
  timing: Timing;
  /** Passes were missed, so nothing is known to have lasted. */
  broken: boolean;
}

/** Follows a group's members and size. */
export function trackMembers(
  before: GroupTrack,
  state: GroupState | undefined,
  workload: Workload | undefined,
  { now, timing, broken }: Moment,
): GroupTrack {
  const within = (window: number) => (time: number) => time <= now && now - time < timing.scaled(window);
  const members = state?.state === 'Stable' ? memberIdsOf(state, before.members) : undefined;
  const size = workload && `${workload.pausedFrom ?? workload.replicas}x${workload.threadsPerPod}`;
  const resized = size !== before.size;
  const calm = !resized && (workload?.rolledOut ?? true);
  const changed = members !== before.members;
  const rebalances = before.rebalances.filter(within(WINDOWS.rebalances));
  if (changed && before.members !== undefined && calm && before.calm) rebalances.push(now);
  const resizes = before.resizes.filter(within(WINDOWS.resizes));
  if (resized && before.size !== undefined) resizes.push(now);
  return {
    topicCount: before.topicCount,
    needs: before.needs,
    outrun: before.outrun,
    members,
    stableSince: members === undefined ? undefined : changed || broken ? now : before.stableSince,
    calm,
    rebalances,
    size,
    resizes,
    needSince: resized || broken ? undefined : before.needSince,
  };
}

/** The earlier set itself, if the members are the same. */
const memberIdsOf = ({ members }: GroupState, earlier: Set<string> | undefined) =>
  earlier?.size === members.length && members.every(({ memberId }) => earlier.has(memberId))
    ? earlier
    : new Set(members.map(({ memberId }) => memberId));

/** Adds the group's present need, if it is known. */
export function trackNeed(track: GroupTrack, need: number | undefined, topicCount: number, moment: Moment): GroupTrack {
  const { now, timing } = moment;
  if (need === undefined) return { ...track, topicCount, needSince: undefined, needs: [] };
  // A topic that has just come or gone leaves the earlier needs meaningless.
  if (track.needSince === undefined || topicCount !== track.topicCount)
    return { ...track, topicCount, needSince: now, needs: [{ time: now, need }] };
  const wait = waitOf(track, timing);
  const needs = track.needs.filter((earlier) => earlier.need > need && now - earlier.time <= wait);
  const apart = timing.scaled(WINDOWS.spacings[0]!.apart);
  const last = needs.at(-1);
  if (last && Math.floor(last.time / apart) === Math.floor(now / apart)) needs.splice(-1, 1, { ...last, time: now });
  else needs.push({ time: now, need });
  return { ...track, needs };
}

/** Remembers what its pods really read when they were too few, so that a wrong capacity cannot undo the growth. */
export function trackOutrun(track: GroupTrack, totals: Totals, replicas: number, { now, timing }: Moment): GroupTrack {
  const { produceRate = 0, consumeRate = 0, lagSeconds = 0 } = totals;
  const earlier = track.outrun && now - track.outrun.at < timing.scaled(WINDOWS.resizes) ? track.outrun : undefined;
  const minute = timing.scaled(WINDOWS.recent);
  if (now - (track.stableSince ?? now) < minute || consumeRate === 0 || replicas === 0)
    return { ...track, outrun: earlier };
  const at = lagSeconds * 1000 > minute && produceRate > consumeRate ? now : earlier?.at;
  const perPod = Math.max(consumeRate / replicas, earlier?.perPod ?? 0);
  return { ...track, outrun: at === undefined ? undefined : { at, perPod } };
}

const waitOf = ({ resizes }: GroupTrack, timing: Timing) =>
  timing.scaled(Math.max(WINDOWS.shrink, resizes.length * WINDOWS.perResize));

export function findQuietPeriod(track: GroupTrack, { now, timing }: Moment): GroupFigures['quietPeriod'] {
  const millis = waitOf(track, timing);
  const highest = track.needs[0];
  return highest && now - (track.needSince ?? now) >= millis ? { need: highest.need, millis } : undefined;
}
