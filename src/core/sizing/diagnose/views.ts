import { formatCount, formatDuration, formatRate } from '../../../api/units.js';
import { coresOf, loadOf, type Outcomes, type Stats } from '../../model/logstash-stats.js';
import type { Figures, Measured } from '../measure/types.js';
import type { ConsumerPod } from '../../model/observation.js';
import { settingsOf } from '../plan/settings.js';
import type { DiagnoseInputs, DiagnosisMemory, GroupView, PartitionView, PodTrack, PodView } from './types.js';

const SECOND = 1000;
/** The least time between two readings whose counters are compared. */
const APART = 8 * SECOND;
/** Logstash waits up to 64 s between two tries, and its counters of failures stand still meanwhile. */
const BACKOFF = 70 * SECOND;
const DROPS_SHOWN = 15 * 60 * SECOND;
/** Consumers commit every 5 s, so younger lag means nothing. */
const LATE = 15 * SECOND;
/** A busy machine pauses for this long, however far the windows are shortened. */
const LEAST_LATE = 3 * SECOND;

export const age = (seconds = 0) => formatDuration(seconds * 1000);
export const percent = (share: number) => `${Math.round(share * 100)}%`;
export const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** `2m behind (1.2M unread, 10k/s in, 8k/s out)` */
export function behindText({ lag = 0, lagSeconds, produceRate, consumeRate }: Figures): string {
  const parts = [
    `${formatCount(lag)} unread`,
    produceRate !== undefined && `${formatRate(produceRate)} in`,
    consumeRate !== undefined && `${formatRate(consumeRate)} out`,
  ];
  return `${age(lagSeconds)} behind (${parts.filter(Boolean).join(', ')})`;
}

function outcomeRates({ at: from, outcomes: before }: Stats, { at, outcomes }: Stats): Outcomes | undefined {
  if (!before || !outcomes) return undefined;
  const rate = (key: keyof Outcomes) => (((outcomes[key] ?? 0) - (before[key] ?? 0)) * 1000) / (at - from);
  return {
    indexed: outcomes.indexed === undefined ? undefined : rate('indexed'),
    rejected: rate('rejected'),
    dropped: rate('dropped'),
  };
}

function advanced(track: PodTrack | undefined, stats: Stats, inputs: DiagnoseInputs): PodTrack {
  const { timing, observation } = inputs;
  const same = track?.newer.run === stats.run ? track : undefined;
  const droppedAt = stats.dropped > (same?.newer.dropped ?? 0) ? observation.now : same?.droppedAt;
  if (same && stats.at - same.newer.at < timing.scaled(APART)) return { ...same, droppedAt };
  return { older: same?.newer, newer: stats, failedAt: same?.failedAt, droppedAt };
}

function podView(pod: ConsumerPod, memory: DiagnosisMemory, inputs: DiagnoseInputs): PodView {
  const { timing, observation } = inputs;
  const within = (time: number | undefined, window: number) =>
    time !== undefined && observation.now - time < timing.scaled(window);
  const before = inputs.memory?.pods.get(pod.name);
  const track = pod.stats ? advanced(before, pod.stats, inputs) : before;
  if (!track) return { ...pod, dropped: 0 };
  const load = loadOf(track.older, pod.stats);
  memory.pods.set(pod.name, load === 'failing' ? { ...track, failedAt: observation.now } : track);
  const stillFailing = (load === undefined || load === 'slow') && within(track.failedAt, BACKOFF);
  return {
    ...pod,
    load: stillFailing ? 'failing' : load,
    cores: load && coresOf(track.older!, pod.stats!),
    outcomes: load && outcomeRates(track.older!, pod.stats!),
    dropped: within(track.droppedAt, DROPS_SHOWN) ? (pod.stats ?? track.newer).dropped : 0,
  };
}

function olderThan(millis: number, topics: string[], measured: Measured): PartitionView[] {
  const late: PartitionView[] = [];
  for (const topic of topics)
    measured.topics.get(topic)?.partitions.forEach((figures, index) => {
      if ((figures.lagSeconds ?? 0) * 1000 > millis) late.push({ ...figures, topic, index });
    });
  return late.sort((a, b) => b.lagSeconds! - a.lagSeconds!);
}

/** The groups, the one furthest behind first, and what to remember of them. */
export function viewsOf(inputs: DiagnoseInputs): { groups: GroupView[]; memory: DiagnosisMemory } {
  const { pipeline, observation, measured, timing } = inputs;
  const memory: DiagnosisMemory = { pods: new Map(), shortSince: new Map(), behind: new Set() };
  const pods = observation.pods.map((pod) => podView(pod, memory, inputs));
  const groups = [...measured.groups].map(([name, figures]): GroupView => {
    const settings = settingsOf(pipeline.spec, name);
    const [state, workload] = [observation.groups.get(name), observation.workloads.get(name)];
    // A lower bar once it is behind, or the stage would flip with every commit.
    const bar = Math.max(timing.scaled(Math.min(LATE, settings.maxLag)), LEAST_LATE);
    const late = olderThan(inputs.memory?.behind.has(name) ? 0.7 * bar : bar, figures.topics, measured);
    if (late.length > 0) memory.behind.add(name);

    const wanted = workload ? workload.replicas * workload.threadsPerPod : 0;
    const short =
      state?.state === 'Rebalancing' || (state?.state !== 'Opaque' && (state?.members.length ?? 0) < wanted);
    if (short) memory.shortSince.set(name, inputs.memory?.shortSince.get(name) ?? observation.now);
    return {
      ...{ name, figures, settings, state, workload, late },
      pods: pods.filter(({ group }) => group === name),
      struggling: late.length > 0 && (figures.drainSeconds ?? Infinity) * 1000 > timing.scaled(settings.catchUpWithin),
      shortFor: observation.now - (memory.shortSince.get(name) ?? observation.now),
    };
  });
  return { groups: groups.sort((a, b) => (b.figures.lagSeconds ?? 0) - (a.figures.lagSeconds ?? 0)), memory };
}
