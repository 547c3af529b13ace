import type { Status } from '../../api/status.js';
import type { Change } from '../model/writes.js';
import { conditionOf } from './conditions.js';

const withoutFigures = (text = '') => text.replace(/[0-9][0-9.]*[a-zA-Z]*/g, '');

/** What is written at once when it changes. The rest of status is figures, which can wait. */
export function urgentFields(status: Status | undefined): string {
  const { observedGeneration, conditions, bottleneck, summary, groups, pending, findings } = status ?? {};
  const { losses = [], acknowledgedLosses = [], firstSeenOffsets } = status ?? {};
  return JSON.stringify([
    observedGeneration,
    conditions?.map(({ type, status: value, reason }) => [type, value, reason]),
    withoutFigures(conditionOf(status, 'Ready')?.message),
    [bottleneck?.stage, bottleneck?.reason],
    [
      summary?.pods,
      summary?.in === undefined,
      status?.clusterId,
      status?.producerMaxMessageBytes,
      status?.canal?.maxMessageSize,
    ],
    groups?.map((group) => [group.name, group.topicCount, group.partitions, group.replicas, group.threadsPerPod]),
    pending?.map(({ step, waitingFor }) => withoutFigures(step.split(':')[0] + waitingFor)),
    findings?.map(({ code }) => code),
    status?.lifecycle?.policy,
    [losses.length, acknowledgedLosses.length, firstSeenOffsets === undefined],
  ]);
}

/** Events for what a status says that the one before did not. */
export function statusEvents(previous: Status | undefined, status: Status): Change[] {
  const told = new Set(previous?.findings?.map(({ code }) => code));
  const news: Change[] = (status.findings ?? [])
    .filter(({ code, severity }) => severity !== 'info' && !told.has(code))
    .map(({ code, message }) => ({ reason: code, message, warning: true }));

  const ready = conditionOf(status, 'Ready');
  const isFinding = status.findings?.some(({ code }) => code === ready?.reason);
  if (ready && !isFinding && ready.reason !== 'Progressing' && ready.reason !== conditionOf(previous, 'Ready')?.reason)
    news.push({ reason: ready.reason, message: ready.message, warning: ready.status !== 'True' });
  return [...news, ...stageNews(previous, status)];
}

function stageNews(previous: Status | undefined, status: Status): Change[] {
  const { stage = 'Unknown', reason, message = '' } = status.bottleneck ?? {};
  const { stage: was = 'Unknown', reason: wasReason } = previous?.bottleneck ?? {};
  const isNews = stage === 'None' ? was !== 'None' && was !== 'Unknown' : stage !== was || reason !== wasReason;
  if (stage === 'Unknown' || !isNews) return [];
  return [{ reason: 'Bottleneck', message: `${stage}: ${message}`, warning: stage !== 'None' }];
}
