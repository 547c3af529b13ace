import type { Pipeline } from '../../../api/pipeline.js';
import { MAIN } from '../../model/names.js';
import type { ConsumerPod, Observation } from '../../model/observation.js';
import { capacitiesOf, needOf, settingsOf } from '../plan/settings.js';
import type { Timing } from '../../model/timing.js';
import { findQuietPeriod, type Moment, NEW_GROUP, trackMembers, trackNeed, trackOutrun } from './groups.js';
import { emptyHistory, type GroupTrack, type History, type Memory } from './history.js';
import { learn, NO_LESSONS } from './learn.js';
import { keepBaselines, keepGrowth } from './memory.js';
import { type Reading, readingsOf } from './readers.js';
import { isBroken, sample } from './samples.js';
import { topicFigures, totalsOf } from './topics.js';
import type { GroupFigures, Measured, TopicFigures, Totals } from './types.js';

export { emptyHistory, type History } from './history.js';
export { loadHistory, saveHistory } from './store.js';
export { pastTimes } from './sustained.js';
export { totalsOf } from './topics.js';
export type * from './types.js';

export interface MeasureInputs {
  pipeline: Pipeline;
  observation: Observation;
  timing: Timing;
}

/** Turns one more observation into rates and lag. The history that it is given stays as it was. */
export function measure(earlier: History, inputs: MeasureInputs): { history: History; measured: Measured } {
  const { pipeline, observation, timing } = inputs;
  const { now, clusterId = earlier.clusterId } = observation;
  const before = (earlier.clusterId ?? clusterId) === clusterId ? earlier : emptyHistory();
  const moment = { now, timing, broken: isBroken(before.samples, now, timing) };

  const readingOf = readingsOf(observation);
  const readings = new Map([...observation.topics.values()].map((topic) => [topic.name, readingOf(topic)]));
  const samples = sample(before.samples, observation, readings, timing);

  const members = topicsByGroup(observation, readings);
  const tracks = new Map<string, GroupTrack>();
  for (const name of members.keys()) {
    const track = before.groups.get(name) ?? NEW_GROUP;
    tracks.set(name, trackMembers(track, observation.groups.get(name), observation.workloads.get(name), moment));
  }

  const stableFor = (group: string) => stableMillis(tracks.get(group), now);
  const topicInputs = { samples, observation, timing, stableFor };
  const topics = new Map<string, TopicFigures>();
  for (const topic of observation.topics.values())
    topics.set(topic.name, topicFigures(topic, readings.get(topic.name)!.reader, topicInputs));
  const { lessons, learned } = learnAll(before, tracks, topics, inputs, moment);
  const memory = {
    learned,
    beforePeak: keepBaselines(before.memory.beforePeak, topics, inputs, moment),
    grown: keepGrowth(before.memory.grown, topics, samples, moment),
  };

  const inherited = learned.get(MAIN) ?? {};
  const groups = new Map<string, GroupFigures>();
  for (const [name, names] of members) {
    const settings = settingsOf(pipeline.spec, name);
    const totals = totalsOf({ topics }, names);
    const need = needOf(totals.meanRate ?? NaN, totals.lag ?? NaN, settings, timing);
    const replicas = observation.workloads.get(name)?.replicas ?? 0;
    const outrun = trackOutrun(tracks.get(name)!, totals, replicas, moment);
    const track = trackNeed(outrun, Number.isNaN(need) ? undefined : need, names.length, moment);
    tracks.set(name, track);
    groups.set(name, {
      topics: names,
      stableSeconds: track.stableSince === undefined ? undefined : stableFor(name) / 1000,
      rebalances: track.rebalances.length,
      busyPods: busyPodsOf(podsOf(observation, name), totals, track),
      quietPeriod: findQuietPeriod(track, moment),
      ...totals,
      ...capacitiesOf(settings, learned.get(name) ?? {}, inherited),
    });
  }
  const history = { clusterId, samples, groups: tracks, lessons, memory };
  return { history, measured: { topics, groups, learned: inherited } };
}

const stableMillis = (track: GroupTrack | undefined, now: number) => now - (track?.stableSince ?? now);

const podsOf = ({ pods }: Observation, group: string) => pods.filter((pod) => pod.group === group && !pod.terminating);

function topicsByGroup({ workloads }: Observation, readings: Map<string, Reading>): Map<string, string[]> {
  const groups = new Map([...workloads.keys()].map((group) => [group, [] as string[]]));
  for (const [topic, { reader }] of readings) if (!groups.get(reader)?.push(topic)) groups.set(reader, [topic]);
  return groups;
}

function busyPodsOf(pods: ConsumerPod[], { meanRate = 0 }: Totals, { outrun }: GroupTrack): number {
  const byWorkers = pods.reduce((sum, { stats }) => sum + (stats?.workerUtilization ?? 0), 0);
  return Math.max(byWorkers, outrun ? meanRate / outrun.perPod : 0);
}

/** What main has learned outlives its topics, since other groups use it. */
function learnAll(
  before: History,
  tracks: Map<string, GroupTrack>,
  topics: Map<string, TopicFigures>,
  { pipeline, observation }: MeasureInputs,
  moment: Moment,
) {
  const lessons: History['lessons'] = new Map();
  const learned: Memory['learned'] = new Map();
  for (const name of new Set([MAIN, ...tracks.keys()])) {
    const result = learn(before.lessons.get(name) ?? NO_LESSONS, before.memory.learned.get(name) ?? {}, {
      topics,
      pods: podsOf(observation, name),
      members: observation.groups.get(name)?.members ?? [],
      stableFor: stableMillis(tracks.get(name), moment.now),
      declared: settingsOf(pipeline.spec, name),
      ...moment,
    });
    lessons.set(name, result.lessons);
    if (result.learned.threadRate ?? result.learned.podRate) learned.set(name, result.learned);
  }
  return { lessons, learned };
}
