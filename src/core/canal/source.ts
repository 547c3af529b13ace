import { CANAL_DEFAULTS, canalTopicsOf, heapNeeded, ownCanalOf } from '../../api/canal.js';
import type { CanalStatus } from '../../api/canal-status.js';
import type { Spec } from '../../api/pipeline.js';
import { formatDuration, formatRate, formatSize } from '../../api/units.js';
import { type Finding, finding, listOf } from '../model/findings.js';
import type { Observation } from '../model/observation.js';
import { matcherOf } from '../model/topic-rules.js';
import { METRICS_PORT } from './config.js';
import type { ReadFault, SendFault } from './log.js';
import { carriesDemand, figuresOf, HEALTHY_DELAY, silentFor, stuckFor } from './metrics.js';
import { type CanalState, lastPositionOf } from './state.js';

/** Longer than a slow send, a leader election or a pause of the JVM. */
const STUCK_AFTER = 15_000;
const BLOCKED_PERCENT = 50;

/** The topics that this pipeline's Canal writes, as far as we can know. */
function sourceTopicsOf(spec: Spec, { topics }: Observation): string[] {
  if (ownCanalOf(spec)) return canalTopicsOf(spec);
  const flat = [...topics.keys()].filter((name) => matcherOf(spec).ruleOf(name)?.format);
  return flat.length > 0 ? flat : [...topics.keys()].filter((name) => matcherOf(spec).ruleOf(name)?.ordering === 'Key');
}

/** Topics whose traffic is now no evidence of demand. */
export const distrustedTopics = (spec: Spec, observation: Observation) =>
  spec.canal && !carriesDemand(observation.canal?.samples ?? []) ? sourceTopicsOf(spec, observation) : [];

function tooLarge(spec: Spec, { bytes, limit }: Extract<SendFault, { reason: 'RecordTooLarge' }>): string {
  // With room to spare: an update of the same row carries the old value too.
  const size = Math.max(2 ** Math.ceil(Math.log2(2 * bytes)), CANAL_DEFAULTS.maxMessageSize);
  const own = ownCanalOf(spec);
  const what = `Canal cannot send a record of ${bytes} bytes, and every later row waits behind it`;
  if (!own) return `${what}: set maxMessageSize: ${formatSize(size)} here, then kafka.${limit} = ${size} in that Canal`;
  if (bytes <= (spec.maxMessageSize ?? 0))
    return `${what}. maxMessageSize is high enough, and reaches Canal after the consumers and the topics: see pending`;
  const heap = heapNeeded(own, size);
  const andHeap = heap > (own.heap ?? CANAL_DEFAULTS.heap) ? ` and canal.heap: ${formatSize(heap)}` : '';
  return `${what}: set maxMessageSize: ${formatSize(size)}${andHeap}`;
}

function cannotSend(spec: Spec, observation: Observation, fault: SendFault): Finding {
  const names = sourceTopicsOf(spec, observation);
  const limits = names.map(
    (name) => `${name} ${observation.topics.get(name)?.config['max.message.bytes'] ?? 'unknown'}`,
  );
  switch (fault.reason) {
    case 'RecordTooLarge':
      return finding('RecordTooLarge', 'error', tooLarge(spec, fault));
    case 'RecordTooLargeForBroker':
      return finding(
        'RecordTooLargeForBroker',
        'error',
        `Kafka refuses one of Canal's records as too large, and every later row waits behind it (max.message.bytes: ${listOf(limits)}): ` +
          (ownCanalOf(spec)
            ? `the topics need max.message.bytes of ${spec.maxMessageSize}, which kafka.manage.config: Apply sets`
            : "set maxMessageSize to that Canal's kafka.max.request.size"),
      );
    case 'KafkaRefused':
      return finding(
        'CanalRefusedByKafka',
        'error',
        `Kafka refuses Canal's records: check its login, grant it Write on ${listOf(names)}, and keep cleanup.policy at delete`,
      );
    case 'KafkaUnreachable':
      return finding(
        'CanalCannotReachKafka',
        'error',
        `Canal's records time out: check that its pod reaches the brokers, and that ${listOf(names)} and all their partitions exist`,
      );
  }
}

function cannotRead(spec: Spec, state: CanalState, fault: ReadFault): Finding {
  const own = ownCanalOf(spec);
  const mysql = own ? `MySQL at ${own.mysql.address}` : 'MySQL';
  const position = lastPositionOf(state) ?? 'its position';
  const startAgain = own ? "delete Canal's volume claim, then set canal.startFrom" : 'give it a new position';
  const findings: Record<ReadFault, Finding> = {
    MysqlUnreachable: finding(
      'MysqlUnreachable',
      'error',
      `Canal cannot reach ${mysql}: check the server, the address and the network. It resumes by itself`,
    ),
    LoginRefused: finding(
      'MysqlLoginRefused',
      'error',
      `${mysql} refuses ${own?.mysql.username ?? "Canal's user"}: check the password, and grant SELECT, REPLICATION SLAVE and REPLICATION CLIENT on *.*`,
    ),
    BinlogPurged: finding(
      'BinlogPurged',
      'error',
      `${mysql} no longer serves the binlog at ${position} (error 1236): restore it; or accept the gap, ${startAgain}, and load the rows again`,
    ),
    StartNotFound: finding(
      'BinlogStartNotFound',
      'error',
      `The binlog of ${mysql} has no transaction before Canal's start: ${startAgain} as file:offset, from SHOW BINARY LOGS`,
    ),
    BinlogSettings: finding(
      'BinlogSettings',
      'error',
      `Canal cannot use the binlog of ${mysql}: it needs log_bin on, binlog_format=ROW and binlog_row_image=FULL`,
    ),
    SchemaMismatch: finding(
      'SchemaMismatch',
      'error',
      `The rows after ${position} do not fit the columns that Canal knows: ${startAgain} after the table was altered, and load the rows again`,
    ),
  };
  return findings[fault];
}

function slowness(spec: Spec, figures: CanalStatus): Finding | undefined {
  const { delaySeconds = 0, sinkBlockingPercent: sink = 0, dumpBlockingPercent: dump = 0, ackRowsPerSecond } = figures;
  // A burst fills the buffers too, and harms nobody.
  if (!ackRowsPerSecond || delaySeconds < 5) return undefined;
  const state = `Canal is ${formatDuration(delaySeconds * 1000)} behind, at ${formatRate(ackRowsPerSecond)}`;
  if (sink >= BLOCKED_PERCENT)
    return finding(
      'CanalSendingSlow',
      'warning',
      `${state}, and waits for Kafka ${sink}% of the time: raise canal.mq.canalBatchSize and kafka.batch.size in its settings, or check the brokers`,
    );
  if (dump >= BLOCKED_PERCENT)
    return finding(
      'CanalParserSlow',
      'warning',
      `${state}, and waits for its parser ${dump}% of the time: give it more CPU, and raise canal.instance.parser.parallelThreadSize in its settings`,
    );
  if (delaySeconds * 1000 <= spec.capacity.maxLag) return undefined;
  return finding(
    'CanalBehind',
    'warning',
    `${state}, waiting for neither Kafka nor its parser: it is catching up, or MySQL is a lagging replica or slow to reach`,
  );
}

function silence(spec: Spec, { set, pod, misses = 0 }: CanalState): Finding | undefined {
  const external = spec.canal?.external;
  if (set?.replicas && pod?.failure && !pod.terminating)
    return finding(
      'CanalDown',
      'error',
      `Canal does not run (${pod.failure}): see kubectl describe pod ${pod.name}, and its log`,
    );
  if (misses < 3 || !(external ?? (pod?.ready && !pod.terminating))) return undefined;
  const message = external
    ? `${external.metricsUrl} gives no figures for ${JSON.stringify(external.destination)}: check that Canal runs, and canal.external`
    : `Pod ${pod?.name} gives no figures, so a stall would go unseen: open its port ${METRICS_PORT} to the operator`;
  return finding('CanalMetricsMissing', 'warning', message);
}

/** What is wrong with Canal, if anything. An idle database is healthy. */
export function diagnoseSource(spec: Spec, observation: Observation): Finding | undefined {
  const state = observation.canal;
  if (!spec.canal || !state) return undefined;
  const { samples, log, pod } = state;
  const last = samples.at(-1);
  // One that is shutting down sends nothing more, and that is no fault.
  if (!last || pod?.terminating) return silence(spec, state);

  const stuck = stuckFor(samples);
  if (stuck > 0 && log?.send) return cannotSend(spec, observation, log.send);
  const seeLog = pod
    ? `see kubectl logs ${pod.name}`
    : 'see its log, or set canal.external.podSelector to have it read';
  if (stuck >= STUCK_AFTER) {
    const racing = last.getRows > (samples.at(-2) ?? last).getRows;
    const cause = racing
      ? 'one batch is refused again and again, as with too large a row'
      : 'a broker, topic or partition does not answer';
    return finding(
      'CanalStuck',
      'error',
      `Canal holds ${last.produced - last.consumed} events and sends none: ${cause}; ${seeLog}`,
    );
  }

  const silent = silentFor(samples);
  if (silent > 0 && log?.read) return cannotRead(spec, state, log.read);
  const [first = last] = samples;
  const isBlocked = last.dumpBlocked !== first.dumpBlocked;
  const heardNothing = last.trafficDelay > Math.max(HEALTHY_DELAY, first.trafficDelay) && !isBlocked;
  if (silent >= STUCK_AFTER && heardNothing)
    return finding(
      'CanalNotReading',
      'error',
      `Canal has had nothing from MySQL for ${formatDuration(last.trafficDelay)}, not even a heartbeat: ${seeLog}`,
    );
  return slowness(spec, figuresOf(samples));
}

export function canalStatusOf(spec: Spec, { canal }: Observation): CanalStatus | undefined {
  if (!spec.canal || !canal) return undefined;
  const { set, pod, samples } = canal;
  const isCurrent = pod?.running && pod.template === set?.template;
  return {
    ...figuresOf(samples),
    position: lastPositionOf(canal),
    maxMessageSize: isCurrent ? set?.run?.maxMessageSize : undefined,
  };
}
