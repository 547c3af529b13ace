import type { Spec } from '../../api/pipeline.js';
import { type GroupStatus, type Status, STATUS_CAPS } from '../../api/status.js';
import { formatCount, formatRate } from '../../api/units.js';
import type { Decision } from '../decide.js';
import type { Outcomes } from '../model/logstash-stats.js';
import { lostRecords } from './losses.js';
import { totalsOf } from '../sizing/measure/index.js';
import type { Observation } from '../model/observation.js';
import { capacityText } from '../sizing/plan/explain.js';
import type { GroupPlan } from '../sizing/plan/types.js';
import { MAX_BYTES } from '../topics/config.js';

const known = <T>(value: number | undefined, format: (value: number) => T) =>
  value !== undefined && Number.isFinite(value) ? format(value) : undefined;
const rounded = (value: number) => Math.min(Math.round(Number(value.toPrecision(3))), Number.MAX_SAFE_INTEGER);

export function groupStatus(
  group: GroupPlan,
  observation: Observation,
  { measured, diagnosis }: Decision,
): GroupStatus {
  const { name, groupId, topics, partitions, replicas, threadsPerPod, reason } = group;
  const figures = totalsOf(measured, topics);
  const state = observation.groups.get(name);
  const outcomes = diagnosis.outcomes.get(name);
  return {
    ...{ name, groupId, partitions, replicas, threadsPerPod, reason },
    topics: topics.slice(0, STATUS_CAPS.topics),
    topicCount: topics.length,
    members: state?.state === 'Opaque' ? undefined : (state?.members.length ?? 0),
    produceRate: known(figures.produceRate, formatRate),
    consumeRate: known(figures.consumeRate, formatRate),
    indexedRate: known(outcomes?.indexed, formatRate),
    rejectedRate: known(outcomes?.rejected, formatRate),
    droppedRate: known(outcomes?.dropped, formatRate),
    threadRate: capacityText(group.threadRate),
    podRate: capacityText(group.podRate),
    lag: known(figures.lag, rounded),
    lagSeconds: known(figures.lagSeconds, rounded),
    drainSeconds: known(figures.drainSeconds, rounded),
  };
}

/** `960/s indexed, 20/s rejected`, while not all that is read gets indexed. */
function outcomesText(groups: Outcomes[]): string | undefined {
  const rates = (['indexed', 'rejected', 'dropped'] as const)
    .map((outcome) => ({ outcome, rate: groups.reduce((sum, group) => sum + (group[outcome] ?? 0), 0) }))
    .filter(({ outcome, rate }) => rate > 0 || (outcome === 'indexed' && groups[0]?.indexed !== undefined));
  if (rates.every(({ outcome }) => outcome === 'indexed')) return undefined;
  return rates.map(({ outcome, rate }) => `${formatRate(rate)} ${outcome}`).join(', ');
}

export function summaryOf(
  { plan, measured, diagnosis, losses }: Decision,
  { workloads }: Observation,
): Status['summary'] {
  const figures = totalsOf(
    measured,
    plan.topics.map(({ name }) => name).filter((name) => measured.topics.has(name)),
  );
  const ready = [...workloads.values()].reduce((sum, { readyReplicas }) => sum + readyReplicas, 0);
  return {
    groups: plan.groups.length,
    pods: `${ready}/${plan.groups.reduce((sum, { replicas }) => sum + replicas, 0)}`,
    in: known(figures.produceRate, formatRate),
    out: outcomesText([...diagnosis.outcomes.values()]) ?? known(figures.consumeRate, formatRate),
    lost: lostRecords(losses.open),
    lag: known(figures.lag, formatCount),
  };
}

/** The largest record that every topic takes now, so that a producer is never told a size too early. */
export function producerLimit({ maxMessageSize }: Spec, { topics }: Observation): number | undefined {
  if (maxMessageSize === undefined || topics.size === 0) return undefined;
  const least = [...topics.values()].reduce(
    (min, { config }) => Math.min(min, Number(config[MAX_BYTES])),
    maxMessageSize,
  );
  return known(least, Math.floor);
}
