import { ownCanalOf } from '../../api/canal.js';
import type { Pipeline } from '../../api/pipeline.js';
import { formatSize } from '../../api/units.js';
import { listOf } from '../model/findings.js';
import type { Observation } from '../model/observation.js';
import type { Plan } from '../sizing/plan/types.js';
import type { Change } from '../model/writes.js';
import { change } from '../model/changes.js';

/** What is still to happen to Canal, whether or not it is safe yet. */
export function previewCanal({ spec }: Pipeline, plan: Plan, observation: Observation): Change[] {
  const canal = ownCanalOf(spec);
  if (!canal) return [];
  const { set, claim } = observation.canal ?? {};
  const topics = plan.topics.filter(({ rule }) => rule.canal);
  const size = formatSize(spec.maxMessageSize ?? 0);
  if (!set?.run || set.replicas === 0) {
    const from = claim?.record.pin ? 'its stored position' : (canal.startFrom ?? 'now, if its topics are empty');
    const names = listOf(topics.map(({ name }) => name));
    return [
      change(
        'CanalStarted',
        `Canal reads ${canal.mysql.address} from ${from}, and sends records of up to ${size} to ${names}`,
      ),
    ];
  }
  const inForce = new Map(Object.entries(set.run.partitions));
  const counts = topics
    .filter(({ name, partitions }) => partitions > (inForce.get(name) ?? Infinity))
    .map(({ name, partitions }) => `${name} ${inForce.get(name)} → ${partitions}`);
  return [
    ...(counts.length > 0
      ? [change('Repartitioned', `${listOf(counts)} partitions for Canal, which stops until its readers drain`)]
      : []),
    ...(set.run.maxMessageSize === spec.maxMessageSize
      ? []
      : [change('CanalRestarted', `Canal restarts, for records of up to ${size}`)]),
  ];
}
