import type { Spec } from '../../api/pipeline.js';
import { formatDuration, formatSize } from '../../api/units.js';
import { type Finding, finding } from '../model/findings.js';
import type { Observation, TopicState } from '../model/observation.js';
import type { TopicPlan } from '../sizing/plan/types.js';
import { alike, records, recordsFrom } from '../model/changes.js';

export const MAX_BYTES = 'max.message.bytes';

/** Kafka reads values back in its own spelling: `1.0` for `1`, `compact,delete` for `delete, compact`. */
function canonical(value: string | undefined): string | undefined {
  const items = value?.toLowerCase().split(',');
  return items
    ?.map((item) => item.trim())
    .map((item) => (item !== '' && Number.isFinite(Number(item)) ? String(Number(item)) : item))
    .sort()
    .join(',');
}

const limit = (value: string | undefined) => (value === undefined || Number(value) < 0 ? Infinity : Number(value));

/** Which records a setting would erase, if any. An unknown present value counts as keeping everything. */
function erases(key: string, value: string, present: string | undefined): string | undefined {
  const lower = limit(value) < limit(present);
  switch (key) {
    case 'retention.ms':
      return lower ? `those older than ${formatDuration(Number(value))}` : undefined;
    case 'retention.bytes':
      return lower ? `the oldest, down to ${formatSize(Number(value))} a partition` : undefined;
    case 'delete.retention.ms':
    case 'min.compaction.lag.ms':
    case 'max.compaction.lag.ms':
      return lower ? 'deletes and replaced values, sooner than now' : undefined;
    case 'cleanup.policy':
      return value.includes('compact') && !present?.includes('compact')
        ? 'all but the last of each key'
        : value.includes('delete') && !present?.includes('delete')
          ? 'those past retention'
          : undefined;
    case 'remote.log.delete.on.disable':
    case 'remote.storage.enable':
      return (canonical(value) === 'true') === key.endsWith('disable') ? 'those in remote storage' : undefined;
    default:
      return undefined;
  }
}

/** The settings that the spec asks of a topic, given the size limit that it has now. */
export function wantedConfig(spec: Spec, topic: TopicPlan, presentLimit = 0): Record<string, string> {
  const config = { ...topic.rule.config };
  if (spec.maxMessageSize && spec.maxMessageSize > Number(config[MAX_BYTES] ?? presentLimit))
    config[MAX_BYTES] = String(spec.maxMessageSize);
  return config;
}

type Hold = { code: 'DataRemovalHeld' | 'SizeLimitKept' | 'TopicConfigConflict'; sentence: string };

function holdOn(observation: Observation, plan: TopicPlan, topic: TopicState, key: string, value: string) {
  const present = topic.config[key];
  const stored = recordsFrom(topic, topic.start);
  const rival = observation.neighbours.find(({ config }) => {
    const theirs = config.get(topic.name)?.[key];
    return theirs !== undefined && canonical(theirs) !== canonical(value);
  });
  if (rival)
    return {
      code: 'TopicConfigConflict',
      sentence: `${key} is left to the older SyncPipeline ${rival.key}, which sets another value. Give both the same.`,
    } satisfies Hold;
  if (key === MAX_BYTES && Number(value) < Number(present))
    return {
      code: 'SizeLimitKept',
      sentence: `${key} stays ${present}, since at ${value} producers would lose records. Remove it from config.`,
    } satisfies Hold;
  const erased = stored > 0 && !plan.rule.allowDataRemoval && erases(key, value.toLowerCase(), present);
  if (!erased) return undefined;
  return {
    code: 'DataRemovalHeld',
    sentence:
      `${key} ${present} → ${value} is held back: of ${records(stored)} stored, it would erase ${erased}. ` +
      `Set allowDataRemoval: true beside config, or restore the value.`,
  } satisfies Hold;
}

/** The settings to change on existing topics, and findings for those that are held back. */
export function configChanges(spec: Spec, observation: Observation, topics: TopicPlan[]) {
  const changes: { name: string; config: Record<string, string> }[] = [];
  const holds = new Map<Hold['code'], [string, string][]>();
  for (const plan of topics) {
    const topic = observation.topics.get(plan.name);
    if (!topic) continue;
    const config: Record<string, string> = {};
    for (const [key, value] of Object.entries(wantedConfig(spec, plan, Number(topic.config[MAX_BYTES] ?? Infinity)))) {
      if (canonical(value) === canonical(topic.config[key])) continue;
      const hold = holdOn(observation, plan, topic, key, value);
      if (!hold) config[key] = value;
      else if (holds.has(hold.code)) holds.get(hold.code)?.push([plan.name, hold.sentence]);
      else holds.set(hold.code, [[plan.name, hold.sentence]]);
    }
    if (Object.keys(config).length > 0) changes.push({ name: plan.name, config });
  }
  const findings = [...holds].flatMap(([code, lines]): Finding[] =>
    alike(lines).map(([names, sentence]) => ({
      ...finding(code, 'warning', `${names}: ${sentence}`),
      stalls: code === 'DataRemovalHeld',
    })),
  );
  return { changes, findings };
}
