import type { Spec } from '../../../api/pipeline.js';
import { formatCount, formatDuration } from '../../../api/units.js';
import { type Finding, finding, listOf, plural } from '../../model/findings.js';
import type { Outcomes } from '../../model/logstash-stats.js';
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

/** A single reading, as after our restart, cannot tell a failing output from a working one. */
export const isUnsafeToStop = ({ pods }: GroupView) =>
  pods.some(
    ({ commitsIndexed, terminating, load, stats }) =>
      !commitsIndexed && !terminating && (load === 'failing' || (load === undefined && (stats?.inMemory ?? 0) > 0)),
  );

export function outcomesOf({ pods }: GroupView): Outcomes | undefined {
  const rates = pods.filter(({ ready, outcomes }) => ready || outcomes).map(({ outcomes }) => outcomes);
  if (rates.length === 0 || !rates.every((rate) => rate !== undefined)) return undefined;
  const sum = (key: keyof Outcomes) => rates.reduce((total, rate) => total + (rate[key] ?? 0), 0);
  return {
    indexed: rates[0]?.indexed === undefined ? undefined : sum('indexed'),
    rejected: sum('rejected'),
    dropped: sum('dropped'),
  };
}

function faultText(fault: string): string {
  const [, rejected, word = ''] = /^(rejected:)?(.*)$/.exec(fault) ?? [];
  if (word === 'unreachable') return 'it does not answer';
  return `it answers ${/^\d+$/.test(word) ? `HTTP ${word}` : word}${rejected ? ' for the index of refused documents' : ''}`;
}

export const sinkFails: Check = ({ name, pods }, { pipeline }) => {
  const failing = withLoad(pods, 'failing');
  if (failing.length === 0) return undefined;
  const retries = failing.reduce((sum, { stats }) => sum + (stats?.retried ?? 0), 0);
  const fault = failing.find(({ stats }) => stats?.outputFault)?.stats?.outputFault;
  const atRisk = failing.reduce((sum, pod) => sum + (pod.commitsIndexed ? 0 : (pod.stats?.inMemory ?? 0)), 0);
  const risk =
    atRisk > 0 ? `stopping a pod would lose up to ${formatCount(atRisk)} events` : 'the records wait in Kafka';
  return {
    stage: 'Elasticsearch',
    reason: 'SinkFailing',
    message:
      `Writes to ${sinkName(pipeline.spec)} fail or hang in ${failing.length} of ${plural(pods.length, 'pod')} of ${name} ` +
      `(${fault ? `${faultText(fault)}; ` : ''}${formatCount(retries)} retries so far), so the group keeps its size, and ` +
      `${risk}; read why with kubectl -n ${pipeline.metadata.namespace} logs ${failing[0]!.name}.`,
  };
};

export const sinkUnreachable: Check = ({ name, pods }, { observation: { now }, timing, pipeline }) => {
  const patience = Math.max(timing.scaled(WAITING), LEAST_WAITING);
  const waiting = pods.filter(
    (pod) => !pod.ready && pod.stats?.outputFault && !pod.terminating && now - (pod.createdAt ?? now) > patience,
  );
  const [first] = waiting;
  if (!first) return undefined;
  return {
    stage: 'Elasticsearch',
    reason: 'SinkUnreachable',
    message:
      `${plural(waiting.length, 'pod')} of ${name} waited ${formatDuration(now - first.createdAt!)} for Elasticsearch, and ` +
      `read nothing while ${faultText(first.stats!.outputFault!)}: check spec.elasticsearch, and kubectl -n ${pipeline.metadata.namespace} logs ${first.name}.`,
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

/** A login that Elasticsearch refuses. The pods try again, and the records wait in Kafka. */
export function accessFindings(groups: GroupView[], rejectedIndices = ''): Finding[] {
  const pods = groups.flatMap((group) => group.pods);
  const podsWith = (fault: RegExp) =>
    listOf(
      pods.filter(({ stats }) => fault.test(stats?.outputFault ?? '')).map(({ name }) => name),
      2,
    );
  const [unknown, noWrite, noKeep] = [/401$/, /^403$/, /^rejected:403$/].map(podsWith);
  const findings: Finding[] = [];
  if (unknown) {
    const message = `Elasticsearch answers HTTP 401 to ${unknown}: it does not accept the password or API key. Correct the Secret, and new pods start by themselves. Records wait in Kafka meanwhile.`;
    findings.push(finding('ElasticsearchUnauthorized', 'error', message));
  }
  if (noWrite || noKeep) {
    const needs = noWrite
      ? "the cluster privilege monitor, and create_index and write on the pipeline's indices"
      : `create_index and write on ${rejectedIndices}, where refused documents are kept`;
    const message = `Elasticsearch answers HTTP 403 to ${noWrite || noKeep}: grant the login ${needs}. Records wait in Kafka meanwhile.`;
    findings.push(finding('ElasticsearchForbidden', 'error', message));
  }
  return findings;
}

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
