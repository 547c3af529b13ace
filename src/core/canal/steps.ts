import { isDeepStrictEqual } from 'node:util';
import { CANAL_DEFAULTS, canalTopicsOf, ownCanalOf, parseStart } from '../../api/canal.js';
import type { Pipeline } from '../../api/pipeline.js';
import { formatSize } from '../../api/units.js';
import { finding, listOf, plural } from '../model/findings.js';
import type { Manifest } from '../model/objects.js';
import type { Observation } from '../model/observation.js';
import type { Plan } from '../sizing/plan/types.js';
import { change } from '../model/changes.js';
import { type Context, stall, wait } from '../model/step-context.js';
import { type CanalContext, partitionsInForce, workloadFor, writeRecord, writeSet } from './context.js';
import { CANAL, CANAL_CONFIG, renderCanal, renderClaim } from './objects.js';
import { ensurePosition, storePin } from './position.js';
import { repartition } from './repartition.js';
import { formatPosition, type Run } from './state.js';

/** Kafka's own limit for a producer, which consumers and topics take unless someone has lowered theirs. */
const USUAL_SIZE = 2 ** 20;

/** Brings Canal to its spec: position first, then partitions, then its configuration. */
export function canalSteps(outer: Context): void {
  const { pipeline, observation } = outer;
  const canal = ownCanalOf(pipeline.spec);
  if (!canal) return prune(outer, []);
  const state = observation.canal ?? { samples: [] };
  const names = canalTopicsOf(pipeline.spec);
  const topics = names.flatMap((name) => observation.topics.get(name) ?? []);
  const context: CanalContext = { ...outer, canal, state, topics, record: state.claim?.record ?? {} };

  const missing = names.filter((name) => !observation.topics.has(name));
  if (missing.length > 0) return wait(context, 'configure Canal', `${listOf(missing)} to exist and have leaders`);
  if (!checkTopics(context) || !ensurePosition(context) || !storePin(context) || repartition(context)) return;
  const configMap = run(context);
  if (state.set) prune(context, [configMap, ...state.set.configMaps]);
}

function checkTopics(context: CanalContext): boolean {
  const wanted = context.pipeline.spec.maxMessageSize ?? 0;
  const compacted = context.topics.filter(({ config }) => config['cleanup.policy']?.includes('compact'));
  const small = context.topics.filter(({ config }) => Number(config['segment.bytes']) < wanted);
  if (compacted.length > 0) {
    const message = `${listOf(compacted.map(({ name }) => name))}: compacted, and Canal's records have no key, so Kafka would refuse them all. Give canal.tables another topic, or set its cleanup.policy to delete.`;
    stall(context, finding('CanalTopicCompacted', 'error', message));
  } else if (small.length > 0) {
    const message = `${listOf(small.map(({ name }) => name))}: segment.bytes is below maxMessageSize ${formatSize(wanted)}, so Kafka would refuse such a record. Raise it in the topic's config, or lower maxMessageSize.`;
    stall(context, finding('MessageSizeAboveSegment', 'error', message));
  } else return true;
  return false;
}

/** A larger size reaches Canal last: after the pods that read its topics, and after those topics. */
function sizeFor(context: CanalContext): number {
  const { pipeline, observation, topics, state } = context;
  const wanted = pipeline.spec.maxMessageSize ?? CANAL_DEFAULTS.maxMessageSize;
  const running = state.set?.run?.maxMessageSize;
  const consumersTakeIt = [...observation.workloads.values()]
    .filter((workload) => !workload.target && topics.some(({ name }) => workload.topics.includes(name)))
    .every(({ maxMessageSize = 0, rolledOut }) => maxMessageSize >= wanted && (rolledOut || !running));
  const limits = topics.map(({ config }) => Number(config['max.message.bytes'] ?? 0));
  const allowed = consumersTakeIt ? Math.min(...limits) : 0;
  // A running Canal is restarted for the whole size, and not for a part of the way.
  const size = Math.min(wanted, allowed >= wanted ? wanted : running || Math.max(allowed, USUAL_SIZE));
  if (size < wanted) {
    const cause = consumersTakeIt
      ? 'max.message.bytes of its topics to allow that'
      : 'pods that fetch records of that size';
    wait(context, `raise Canal's max.request.size to ${formatSize(wanted)}`, cause);
    const message = `A record above ${formatSize(size)} would stall Canal: maxMessageSize ${formatSize(wanted)} waits for ${cause}.`;
    context.out.findings.push(finding('CanalSizeBelowSpec', 'info', message));
  }
  return size;
}

function started({ start, pinned, partitions, maxMessageSize }: Run, wasRunning: boolean) {
  const from = pinned ? `its cursor, or else ${formatPosition(start)}` : formatPosition(start);
  const counts = listOf(Object.entries(partitions).map(([topic, count]) => `${topic} (${plural(count, 'partition')})`));
  const message = `Canal reads from ${from}, and sends records of up to ${formatSize(maxMessageSize)} to ${counts}`;
  return change(wasRunning ? 'CanalRestarted' : 'CanalStarted', message);
}

function awaitPod(context: CanalContext, templateDigest: string): void {
  const { pod } = context.state;
  if (pod?.template !== templateDigest || !pod.ready || pod.terminating)
    wait(context, 'run Canal', `its pod to be ready${pod?.failure ? ` (${pod.failure})` : ''}`);
}

/** Has Canal run as it now should, and returns the name of its ConfigMap. */
function run(context: CanalContext): string {
  const { state, canal } = context;
  const { set, log } = state;
  const partitions = partitionsInForce(context);
  const pinned = context.record.pin !== undefined;
  const settings = { pinned, partitions, maxMessageSize: sizeFor(context) };
  const options = (start: Run['start']) => ({
    run: { start, ...settings },
    replicas: 1,
    spentStartFrom: canal.startFrom,
  });

  // A newer pin alone is no reason to restart, and any restart is a chance to move the pin up.
  const unchanged =
    set?.replicas === 1 && set.run && workloadFor(context, options(set.run.start)).templateDigest === set.template;
  const pin = pinned && !unchanged ? (log?.position ?? context.record.pin) : context.record.pin;
  if (!isDeepStrictEqual([pin, partitions], [context.record.pin, context.record.partitions]))
    writeRecord(context, { ...context.record, pin, partitions });
  const start = (unchanged ? set.run?.start : (pin ?? context.record.start)) ?? {};

  const wanted = options(start);
  writeSet(context, wanted, unchanged ? [] : [started(wanted.run, set?.replicas === 1)]);

  const { configMap, templateDigest } = workloadFor(context, wanted);
  awaitPod(context, templateDigest);
  return configMap.metadata.name;
}

/** Removes configuration that nothing uses, and with no `keep`, Canal itself. Its claim always stays. */
function prune({ observation, out }: Context, keep: string[]): void {
  for (const { kind, name, uid, component, inUse } of observation.children) {
    if (inUse || keep.includes(name)) continue;
    if (kind === 'ConfigMap' && component === CANAL_CONFIG)
      out.steps.push({ action: 'delete', kind, name, uid, changes: [] });
    if (kind === 'StatefulSet' && component === CANAL && keep.length === 0) {
      const changes = [change('CanalRemoved', `${name}: removed; its volume claim stays, with its position`)];
      out.steps.push({ action: 'delete', kind, name, uid, changes });
    }
  }
}

/** Canal's objects once the plan is carried out. */
export function canalEndState(pipeline: Pipeline, plan: Plan, { canal: state }: Observation): Manifest[] {
  const canal = ownCanalOf(pipeline.spec);
  if (!canal) return [];
  const partitions = Object.fromEntries(
    plan.topics.flatMap(({ name, rule, partitions }) => (rule.canal ? [[name, partitions]] : [])),
  );
  const pin = state?.claim?.record.pin;
  const start = pin ?? parseStart(canal.startFrom ?? 'Latest') ?? {};
  const maxMessageSize = pipeline.spec.maxMessageSize ?? CANAL_DEFAULTS.maxMessageSize;
  const { configMap, set } = renderCanal(pipeline, canal, {
    run: { start, pinned: pin !== undefined, partitions, maxMessageSize },
    replicas: 1,
    secretsVersion: state?.secretsVersion,
  });
  return [renderClaim(pipeline, canal, { ...(pin ? { pin } : { start }), partitions }, state?.claim), configMap, set];
}
