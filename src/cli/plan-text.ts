import { formatCount, formatDuration, formatRate } from '../api/units.js';
import type { Review } from '../offline/audit/index.js';
import { spreadOf, spreadText } from '../core/sizing/diagnose/spread.js';
import { listOf, plural } from '../core/model/findings.js';
import { totalsOf } from '../core/sizing/measure/index.js';
import { keyOf } from '../core/model/neighbours.js';
import type { Change } from '../core/model/writes.js';
import { sizeText } from '../core/model/changes.js';
import { hanging, table } from './output.js';

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const section = (title: string, lines: string[]) => (lines.length > 0 ? ['', title, ...lines] : []);

function now({ observation, measured }: Review): string[] {
  const topics = [...observation.topics.values()];
  if (topics.length === 0) return [];
  const { meanRate, consumeRate, lag, lagSeconds } = totalsOf(measured, observation.topics.keys());
  const figures = [
    meanRate !== undefined && `${formatRate(meanRate)} in`,
    consumeRate !== undefined && `${formatRate(consumeRate)} out`,
    lag === undefined ? 'no offsets stored' : `${formatCount(lag)} unread`,
    (lagSeconds ?? 0) >= 1 && `${formatDuration(lagSeconds! * 1000)} behind`,
  ];
  const partitions = plural(sum(topics.map(({ end }) => end.length)), 'partition');
  const groups = [...observation.groups.values()].flatMap(({ groupId, state, members }) => {
    if (state === 'Empty') return [];
    const texts = {
      Stable: spreadText(spreadOf(members)),
      Rebalancing: 'rebalancing',
      Opaque: 'members that Kafka does not show us',
    };
    return hanging('  ', `group ${groupId}: ${texts[state]}`);
  });
  return [`  ${plural(topics.length, 'topic')}, ${partitions}: ${figures.filter(Boolean).join(', ')}`, ...groups];
}

function markOf({ reason }: Change): string {
  if (reason.startsWith('Stop')) return '!';
  if (reason.endsWith('Removed')) return '-';
  return ['TopicCreated', 'TopicAdded', 'GroupStarted'].includes(reason) ? '+' : '~';
}

function after({ plan, measured }: Review): string[] {
  if (plan.groups.length === 0) return [];
  const demands = new Map(plan.topics.map(({ name, demand }) => [name, demand]));
  const rows = plan.groups.map((group) => {
    const { lag } = totalsOf(measured, group.topics);
    const drain =
      group.drainSeconds === undefined ? 'never drains' : `drains in ${formatDuration(group.drainSeconds * 1000)}`;
    return [
      ...[group.name, String(group.partitions), sizeText(group)],
      formatRate(sum(group.topics.map((topic) => demands.get(topic)!))),
      lag ? `${formatCount(lag)}, ${drain}` : 'none',
      listOf(group.topics, 3),
    ];
  });
  return table([['GROUP', 'PARTITIONS', 'SIZE', 'DEMAND', 'BACKLOG', 'TOPICS'], ...rows], '  ');
}

/** The steps give the arithmetic of every other group. */
const unchanged = ({ plan, steps }: Review) =>
  plan.groups
    .filter(
      ({ name, reason }) => !steps.some(({ message }) => message.startsWith(`${name}: `) && message.endsWith(reason)),
    )
    .map((group) => hanging('  = ', `${group.name}: stays at ${sizeText(group)}: ${group.reason}`));

function summary({ pipeline, plan, steps, observation }: Review): string {
  const pods = sum(plan.groups.map(({ replicas }) => replicas));
  const before = sum([...observation.groups.values()].map(({ members }) => spreadOf(members).pods));
  const end = `${plural(plan.groups.length, 'group')}, ${plural(pods, 'pod')}${before > 0 ? ` (now ${before})` : ''}`;
  if (plan.topics.length === 0) return 'Plan: no topics.';
  if (steps.length === 0) return `Plan: no changes; ${end}.`;
  const { mode, suspend } = pipeline.spec;
  const held =
    mode === 'Observe'
      ? ' The operator takes none until mode is Apply.'
      : suspend
        ? ' The operator takes none while suspend is true.'
        : '';
  return `Plan: ${plural(steps.length, 'step')} to ${end}.${held}`;
}

/** Before, the steps with their arithmetic, and after. */
export function planText(review: Review, source: string): string {
  const steps = review.steps.map((step) => hanging(`  ${markOf(step)} `, step.message));
  const findings = review.findings.map(({ severity, code, message }) =>
    hanging(`  ${severity.padEnd(8)}`, `${code}: ${message}`),
  );
  return [
    `SyncPipeline ${keyOf(review.pipeline)}, ${source}`,
    ...section('Now', now(review)),
    ...section('Steps', [...steps, ...unchanged(review)]),
    ...section('After', after(review)),
    ...section('Findings', findings),
    '',
    `${summary(review)}\n`,
  ].join('\n');
}
