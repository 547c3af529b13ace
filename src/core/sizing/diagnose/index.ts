import type { Bottleneck } from '../../../api/status.js';
import { formatDuration } from '../../../api/units.js';
import { finding, listOf } from '../../model/findings.js';
import { rejectedPatternOf } from '../../outputs/elasticsearch/index-names.js';
import { matcherOf } from '../../model/topic-rules.js';
import { logstashBusy, skew, threadsSaturated } from './capacity.js';
import { membersChurn, membersIdle, membersMissing, stuckPartition } from './members.js';
import { retentionFindings } from './retention.js';
import {
  accessFindings,
  droppedDocuments,
  isUnsafeToStop,
  outcomesOf,
  sinkFails,
  sinkIsSlow,
  sinkOf,
  sinkUnreachable,
} from './sink.js';
import type { Check, DiagnoseInputs, Diagnosis, GroupView } from './types.js';
import { age, behindText, viewsOf } from './views.js';

export type { DiagnoseInputs, Diagnosis, DiagnosisMemory } from './types.js';

/** The sink goes first: when it blocks, commits freeze. */
const SINK: Check[] = [sinkFails, sinkUnreachable, sinkIsSlow];
const CONSUMERS: Check[] = [
  stuckPartition,
  membersChurn,
  membersMissing,
  membersIdle,
  skew,
  logstashBusy,
  threadsSaturated,
];

/** Names the stage that limits a pipeline, and the losses that are under way. */
export function diagnose(inputs: DiagnoseInputs): Diagnosis {
  const { groups, memory } = viewsOf(inputs);
  const first = (checks: Check[]) => {
    for (const check of checks)
      for (const group of groups) {
        const found = check(group, inputs);
        if (found) return found;
      }
    return undefined;
  };
  const silence = silenceOf(inputs);
  const keepingUp = keepingUpOf(groups, inputs);
  return {
    bottleneck: first(SINK) ?? inputs.source ?? first(CONSUMERS) ?? silence ?? unexplained(groups, keepingUp),
    findings: [
      ...retentionFindings(groups, inputs),
      ...accessFindings(groups, rejectedPatternOf(inputs.pipeline)),
      ...droppedDocuments(groups, inputs.pipeline.metadata.namespace),
      ...(silence ? [finding('TopicSilent', 'warning', silence.message)] : []),
    ],
    keepingUp,
    sink: new Map(groups.flatMap((group) => (sinkOf(group) ? [[group.name, sinkOf(group)!] as const] : []))),
    unsafeToStop: new Set(groups.filter(isUnsafeToStop).map(({ name }) => name)),
    outcomes: new Map(
      groups.flatMap((group) => (outcomesOf(group) ? [[group.name, outcomesOf(group)!] as const] : [])),
    ),
    memory,
  };
}

function silenceOf({ pipeline, measured, timing }: DiagnoseInputs): Bottleneck | undefined {
  const matcher = matcherOf(pipeline.spec);
  if (!pipeline.spec.topics.some(({ maxSilence }) => maxSilence)) return undefined;
  const limitOf = (topic: string) => timing.scaled(matcher.ruleOf(topic)?.maxSilence ?? Infinity);
  const silent = [...measured.topics].filter(([topic, { silentSeconds }]) => silentSeconds * 1000 > limitOf(topic));
  if (silent.length === 0) return undefined;
  const [topic, { silentSeconds }] = silent[0]!;
  return {
    stage: 'Source',
    reason: 'TopicSilent',
    message:
      `No record has reached ${listOf(silent.map(([name]) => name))} for ${age(silentSeconds)}, and maxSilence is ` +
      `${formatDuration(limitOf(topic))}: check the producer, or raise maxSilence if such a pause is normal.`,
  };
}

function keepingUpOf(groups: GroupView[], { timing, source }: DiagnoseInputs): Diagnosis['keepingUp'] {
  const maxLagOf = ({ settings }: GroupView) => timing.scaled(settings.maxLag);
  const over = groups.find((group) => (group.figures.lagSeconds ?? 0) * 1000 > maxLagOf(group));
  if (over) {
    const { drainSeconds } = over.figures;
    const message = `${over.name} is ${behindText(over.figures)}, and maxLag is ${formatDuration(maxLagOf(over))}`;
    if (drainSeconds === undefined) return { status: 'False', reason: 'Behind', message: `${message}.` };
    return { status: 'False', reason: 'CatchingUp', message: `${message}; the lag is gone in ${age(drainSeconds)}.` };
  }
  if (source?.stage === 'Source') return { status: 'False', reason: 'SourceBehind', message: source.message };
  const reading = groups.filter(({ figures }) => figures.topics.length > 0);
  if (reading.length === 0) return { status: 'Unknown', reason: 'NoTopics', message: 'None of its topics exists yet.' };
  const unknown = reading.find(({ figures }) => figures.lagSeconds === undefined);
  if (!unknown) return { status: 'True', reason: 'WithinMaxLag', message: 'No unread record is older than maxLag.' };
  if (unknown.figures.lag === undefined)
    return {
      status: 'Unknown',
      reason: 'NotStarted',
      message: 'No offset is stored yet, so there is no lag to measure.',
    };
  return { status: 'Unknown', reason: 'Measuring', message: 'The first rates are still being measured.' };
}

/** What to say when no check has found a cause. */
function unexplained(groups: GroupView[], keepingUp: Diagnosis['keepingUp']): Bottleneck {
  if (keepingUp.status === 'Unknown') return { stage: 'Unknown', reason: keepingUp.reason, message: keepingUp.message };
  const isMute = ({ pods, struggling }: GroupView) => {
    const running = pods.filter(({ ready, terminating }) => ready && !terminating);
    const silent = running.filter(({ stats }) => !stats);
    return struggling ? silent.length > 0 || pods.length === 0 : silent.length > 0 && silent.length === running.length;
  };
  const mute = groups.find(isMute);
  if (mute) {
    const cause =
      mute.pods.length > 0
        ? "its pods give no flow metrics, so it is sized on Kafka's figures alone: they need Logstash 8.13 or later, with port 9600 open to the operator"
        : "only the operator's own pods tell a busy Logstash from a slow sink";
    const state = mute.struggling ? `is ${behindText(mute.figures)}` : 'keeps up';
    return { stage: 'Unknown', reason: 'NoFlowMetrics', message: `${mute.name} ${state}, but ${cause}.` };
  }
  const late = groups.find(({ struggling }) => struggling) ?? groups.find((group) => group.late.length > 0);
  if (!late) return { stage: 'None', reason: 'KeepingUp', message: 'Every group keeps up.' };
  const behind = `${late.name} is ${behindText(late.figures)}`;
  if (late.struggling)
    return { stage: 'Unknown', reason: 'Measuring', message: `${behind}; the cause is not yet clear.` };
  return {
    stage: 'None',
    reason: 'CatchingUp',
    message: `${behind}, and catches up in ${age(late.figures.drainSeconds)}.`,
  };
}
