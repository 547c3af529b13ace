import type { Spec } from '../../api/pipeline.js';
import { formatCount, formatDuration } from '../../api/units.js';
import { type Finding, finding, listOf, plural } from '../finding.js';
import type { Check, GroupView, PodView } from './types.js';
import { behindText, mean, percent } from './views.js';

const WAITING = 40_000;
/** A pod takes this long to be scheduled and started, however far the windows are shortened. */
const LEAST_WAITING = 15_000;

const withLoad = (pods: PodView[], load: PodView['load']) => pods.filter((pod) => pod.load === load);
const sinkName = ({ elasticsearch, logstash }: Spec) =>
  elasticsearch && !logstash.output ? 'Elasticsearch' : "the output's destination";

export function sinkOf({ pods }: GroupView): 'slow' | 'failing' | undefined {
  if (withLoad(pods, 'failing').length > 0) return 'failing';
  return withLoad(pods, 'slow').length > withLoad(pods, 'busy').length ? 'slow' : undefined;
}

export const sinkFails: Check = ({ name, pods }, { pipeline }) => {
  const failing = withLoad(pods, 'failing');
  if (failing.length === 0) return undefined;
  const total = (key: 'retried' | 'inMemory') => failing.reduce((sum, { stats }) => sum + (stats?.[key] ?? 0), 0);
  return {
    stage: 'Elasticsearch',
    reason: 'SinkFailing',
    message:
      `Writes to ${sinkName(pipeline.spec)} fail or hang in ${failing.length} of ${plural(pods.length, 'pod')} of ${name} ` +
      `(${formatCount(total('retried'))} retries so far), so the group keeps its size, and stopping a pod would lose up to ` +
      `${formatCount(total('inMemory'))} events; read why with kubectl -n ${pipeline.metadata.namespace} logs ${failing[0]!.name}.`,
  };
};

export const sinkUnreachable: Check = ({ name, pods }, { observation: { now }, timing, pipeline }) => {
  const patience = Math.max(timing.scaled(WAITING), LEAST_WAITING);
  const waiting = pods.filter(
    (pod) => pod.waitingForSink && !pod.failure && !pod.terminating && now - (pod.createdAt ?? now) > patience,
  );
  const [first] = waiting;
  if (!first) return undefined;
  return {
    stage: 'Elasticsearch',
    reason: 'SinkUnreachable',
    message:
      `${plural(waiting.length, 'pod')} of ${name} waited ${formatDuration(now - first.createdAt!)} for Elasticsearch to ` +
      `answer, and read nothing until it does: check spec.elasticsearch, and kubectl -n ${pipeline.metadata.namespace} logs ${first.name} --all-containers.`,
  };
};

export const sinkIsSlow: Check = (group, { pipeline }) => {
  if (!group.struggling || sinkOf(group) !== 'slow') return undefined;
  const slow = withLoad(group.pods, 'slow');
  const share = percent(mean(slow.map(({ stats }) => stats!.outputUtilization)));
  return {
    stage: 'Elasticsearch',
    reason: 'SinkSlow',
    message:
      `${group.name} is ${behindText(group.figures)}: its workers spend ${share} of their time waiting for ` +
      `${sinkName(pipeline.spec)}, using ${mean(slow.map(({ cores }) => cores!)).toFixed(1)} cores a pod, so no pod is added; ` +
      `give it more write capacity or, if it has room, raise pipeline.batch.size or pipeline.workers in logstash.settings.`,
  };
};

export function droppedDocuments(groups: GroupView[], namespace: string): Finding[] {
  const pods = groups.flatMap((group) => group.pods).filter(({ dropped }) => dropped > 0);
  if (pods.length === 0) return [];
  const count = pods.reduce((sum, { dropped }) => sum + dropped, 0);
  const message =
    `Elasticsearch refused ${formatCount(count)} document${count === 1 ? '' : 's'} for good, and Logstash dropped them, in ` +
    `${listOf([...new Set(pods.map(({ group }) => group))])}. The usual cause is a field that does not fit the mapping, or that the index name needs and an event lacks: ` +
    `kubectl -n ${namespace} logs ${pods[0]!.name} names it. Correct the mapping or logstash.filter; the records stay in Kafka until retention.`;
  return [finding('DocumentsDropped', 'error', message)];
}
