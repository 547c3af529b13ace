import { formatCount, formatDuration } from '../../../api/units.js';
import { type Finding, finding, listOf } from '../../model/findings.js';
import type { PartitionFigures } from '../measure/types.js';
import type { TopicState } from '../../model/observation.js';
import type { DiagnoseInputs, GroupView } from './types.js';
import { age } from './views.js';

/** A loss further off than this leaves time for pods, partitions or a person. */
const HORIZON = 24 * 3_600_000;
/** Kafka erases whole segments, so a partition kept by size is at risk well before all of it is unread. */
const NEARLY_ALL = 0.8;

interface Risk {
  topic: string;
  /** Milliseconds until the first unread record may go. */
  within: number;
  text: string;
}

function byTime(topic: TopicState, figures: PartitionFigures, maxLag: number): Risk | undefined {
  const retention = Number(topic.config['retention.ms']);
  const { lagSeconds = 0, produceRate = 0, consumeRate } = figures;
  if (!(retention > 0) || lagSeconds * 1000 < Math.min(maxLag, retention / 4)) return undefined;
  // How many seconds the oldest unread record ages each second: below zero while the backlog is being drained.
  const ageing = consumeRate === undefined ? 0 : consumeRate === 0 ? 1 : 1 - consumeRate / produceRate;
  const left = retention - lagSeconds * 1000;
  const within = left <= 0 ? 0 : ageing > 0 ? left / ageing : Infinity;
  if (within > HORIZON) return undefined;
  const when = within < 1000 ? 'at any moment' : `in about ${formatDuration(within)}`;
  const text = `is ${age(lagSeconds)} behind and retention.ms is ${formatDuration(retention)}, so at the present rates Kafka erases unread records ${when}. Raise retention.ms`;
  return { topic: topic.name, within, text };
}

function bySize(topic: TopicState, figures: PartitionFigures, partition: number): Risk | undefined {
  const { lag = 0, produceRate = 0, consumeRate = Infinity } = figures;
  const stored = Number(topic.end[partition]! - topic.start[partition]!);
  const isTrimmed = Number(topic.config['retention.bytes']) > 0 && topic.start[partition]! > 0n;
  if (!isTrimmed || lag < NEARLY_ALL * stored || consumeRate >= produceRate) return undefined;
  const text = `has ${formatCount(lag)} unread of the ${formatCount(stored)} records that retention.bytes lets partition ${partition} keep, and is losing ground. Raise retention.bytes`;
  return { topic: topic.name, within: ((stored - lag) / (produceRate - consumeRate)) * 1000, text };
}

/** Backlogs that retention will erase before they are read. */
export function retentionFindings(groups: GroupView[], { observation, timing }: DiagnoseInputs): Finding[] {
  const risks: Risk[] = [];
  for (const { late, settings } of groups) {
    for (const partition of late) {
      const topic = observation.topics.get(partition.topic)!;
      if (topic.config['cleanup.policy']?.includes('delete') === false) continue;
      const risk =
        byTime(topic, partition, timing.scaled(settings.maxLag)) ?? bySize(topic, partition, partition.index);
      if (risk) risks.push(risk);
    }
  }

  const findings: Finding[] = [];
  const [first] = risks.sort((a, b) => a.within - b.within);
  if (first) {
    const others = [...new Set(risks.map(({ topic }) => topic))].slice(1);
    const message = `${first.topic} ${first.text} under the topic's config now, and then see to the bottleneck.`;
    findings.push(
      finding('BacklogOutlivesRetention', 'error', message + (others.length > 0 ? ` Likewise ${listOf(others)}.` : '')),
    );
  }
  return findings;
}
