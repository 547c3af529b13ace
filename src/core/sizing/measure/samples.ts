import type { Observation, TopicState } from '../../model/observation.js';
import type { Timing } from '../../model/timing.js';
import { columnOf, type Cursors, cursorsOf, type Frame, type Samples, type TopicTrack } from './history.js';
import type { Reading } from './readers.js';
import { WINDOWS } from './windows.js';

/** One slow pass must not count as a gap, however far the windows are shortened. */
const LEAST_GAP = 30_000;

export const isBroken = ({ frames }: Samples, now: number, timing: Timing) =>
  Math.abs(now - (frames.at(-1)?.time ?? -Infinity)) > Math.max(timing.scaled(WINDOWS.gap), LEAST_GAP);

/** Adds an observation's offsets to the samples. */
export function sample(before: Samples, observation: Observation, readings: Map<string, Reading>, timing: Timing) {
  const { now } = observation;
  const broken = isBroken(before, now, timing);
  const { tracks, frames, last, slots, added } = fitted(before, observation);
  const frame = { time: now, ends: columnOf(slots), read: columnOf(slots) };
  const next = cursorsOf(slots);
  const previous = frames.at(-1);
  for (const topic of observation.topics.values()) {
    const { reader, positions } = readings.get(topic.name)!;
    const { slot } = tracks.get(topic.name)!;
    const group = observation.groups.get(reader);
    const commits = group?.commits.get(topic.name);
    const live = group !== undefined && group.state !== 'Empty';
    topic.end.forEach((offset, partition) => {
      const at = slot + partition;
      const end = (frame.ends[at] = Number(offset));
      const start = (next.starts[at] = Number(topic.start[partition]));
      const position = (next.positions[at] = Number(positions?.[partition]));
      const moved = position - last.positions[at]!;
      // An offset that moves in an empty group was copied or set by hand, and one at the log's start was overtaken.
      const read = live && moved > 0 && position > start && commits?.[partition] !== undefined ? moved : 0;
      frame.read[at] = (previous?.read?.[at] || 0) + read;
      const hadLag = last.positions[at]! < (previous?.ends[at] ?? NaN);
      next.movedAt[at] = hadLag && read === 0 && moved >= 0 && position < end && !broken ? last.movedAt[at]! : now;
      next.producedAt[at] = end === previous?.ends[at] ? last.producedAt[at] || now : now;
    });
  }
  return {
    tracks: annotated(tracks, observation, timing),
    frames: thinned([...frames.filter(({ time }) => time < now), frame], timing),
    since: broken ? now : Math.min(before.since, now),
    last: next,
    wantsPast: !broken && added.some((topic) => !topic.past && topic.end.some((end) => end > 0n)),
  } satisfies Samples;
}

/** Offsets never fall and partitions never go, unless the topic was made anew. */
function isSameTopic(topic: TopicState, { slot, partitions }: TopicTrack, { frames, last }: Samples): boolean {
  if (topic.end.length < partitions) return false;
  const ends = frames.at(-1)?.ends;
  for (let p = 0; p < partitions; p++)
    if (Number(topic.end[p]) < (ends?.[slot + p] ?? 0) || Number(topic.start[p]) < last.starts[slot + p]!) return false;
  return true;
}

/** The samples with a slot for each partition that exists now. */
function fitted(samples: Samples, { topics, now }: Observation) {
  const kept = new Map<string, TopicTrack>();
  const added: TopicState[] = [];
  let slots = 0;
  for (const topic of topics.values()) {
    const track = samples.tracks.get(topic.name);
    if (track && isSameTopic(topic, track, samples)) kept.set(topic.name, track);
    else added.push(topic);
    slots += topic.end.length;
  }
  if (added.length === 0 && kept.size === samples.tracks.size && slots === samples.last.starts.length)
    return { slots, added, ...samples };

  const tracks = new Map<string, TopicTrack>();
  const sources = new Int32Array(slots).fill(-1);
  const isNew = new Uint8Array(slots);
  let slot = 0;
  for (const { name, end } of topics.values()) {
    const old = kept.get(name);
    const widenedAt = old && old.partitions < end.length ? now : old?.widenedAt;
    tracks.set(name, { slot, partitions: end.length, widenedAt, past: old?.past, distrustedAt: old?.distrustedAt });
    for (let p = 0; old && p < end.length; p++) {
      sources[slot + p] = old.slot + (p < old.partitions ? p : 0);
      isNew[slot + p] = Number(p >= old.partitions);
    }
    slot += end.length;
  }
  // An added partition counts as having been at offset 0, except in frames from before its topic was seen (NaN).
  const move = (old: number[]) => {
    const moved = columnOf(slots);
    for (let at = 0; at < slots; at++) moved[at] = (old[sources[at]!] ?? NaN) * (1 - isNew[at]!);
    return moved;
  };
  const frames = samples.frames.map(({ time, ends, read }) => ({ time, ends: move(ends), read: read && move(read) }));
  const { starts, positions, movedAt, producedAt } = samples.last;
  const last: Cursors = {
    starts: move(starts),
    positions: move(positions),
    movedAt: move(movedAt),
    producedAt: move(producedAt),
  };
  return { tracks, frames, last, slots, added };
}

/** The tracks with what this observation says of a topic's past and of its present traffic. */
function annotated(tracks: Map<string, TopicTrack>, observation: Observation, timing: Timing) {
  const { now, topics, distrustRates } = observation;
  let result = tracks;
  const change = (name: string, fields: Partial<TopicTrack>) => {
    if (result === tracks) result = new Map(tracks);
    result.set(name, { ...result.get(name)!, ...fields });
  };
  for (const topic of topics.values()) {
    const past = tracks.get(topic.name)?.past;
    if (topic.past?.length) change(topic.name, { past: { until: now, rates: pastRates(topic, now) } });
    else if (past && now - past.until > timing.scaled(WINDOWS.sustained)) change(topic.name, { past: undefined });
  }
  for (const name of distrustRates ?? []) if (tracks.has(name)) change(name, { distrustedAt: now });
  return result;
}

function pastRates({ past = [], end }: TopicState, now: number): number[] {
  const points = [{ time: now, offsets: end }, ...past.toSorted((a, b) => b.time - a.time)].map((point) => ({
    time: point.time,
    total: Number(point.offsets.reduce((sum, offset) => sum + offset, 0n)),
  }));
  return points.slice(1).map((older, i) => {
    const newer = points[i]!;
    return Math.max(0, newer.total - older.total) / (Math.max(1, newer.time - older.time) / 1000);
  });
}

/** Keeps the newest frame, and the first of each stretch of time; the stretches lengthen with age. */
function thinned(frames: Frame[], timing: Timing): Frame[] {
  const now = frames.at(-1)!.time;
  const recent = frames.findLast(({ time }) => now - time >= timing.scaled(WINDOWS.recent)) ?? frames[0]!;
  const kept = frames.filter(({ time }, i) => {
    // However far apart passes are, the 1-minute rates have a frame to start from.
    if (time === now || time === recent.time) return true;
    for (const { upTo, apart } of WINDOWS.spacings) {
      if (now - time > timing.scaled(upTo)) continue;
      const stretch = timing.scaled(apart);
      return Math.floor(time / stretch) !== Math.floor((frames[i - 1]?.time ?? -Infinity) / stretch);
    }
    return false;
  });
  return kept.map((frame) => (frame.read && frame.time < recent.time ? { ...frame, read: undefined } : frame));
}

/** The frame from which to take a rate over about `window`: a shorter span if that is all there is, from 30 s. */
export function frameBefore({ frames, since }: Samples, slot: number, window: number, timing: Timing) {
  const now = frames.at(-1)!.time;
  let found: Frame | undefined;
  for (let i = frames.length - 2; i >= 0; i--) {
    const frame = frames[i]!;
    if (frame.time < since || Number.isNaN(frame.ends[slot])) break;
    found = frame;
    if (now - frame.time >= timing.scaled(window)) break;
  }
  return found && now - found.time >= timing.scaled(WINDOWS.least) ? found : undefined;
}
