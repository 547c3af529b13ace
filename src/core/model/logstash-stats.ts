/** One reading of a pod's `/_node/stats`. Flow figures cover about the last 10 s; counters run from its start. */
export interface Stats {
  /** Epoch milliseconds of the reading. */
  at: number;
  /** Changes when Logstash restarts or reloads, and the counters with it. */
  run: string;
  /** Records a second from the kafka input. */
  throughput: number;
  workers: number;
  /** The share of the workers' time that is busy, 0 to 1. */
  workerUtilization: number;
  /** The share of the workers' time that is spent in outputs, 0 to 1. */
  outputUtilization: number;
  /** The mean number of consumer threads that wait for room in the queue. */
  blockedThreads: number;
  /** Events taken from Kafka. */
  taken: number;
  /** Events taken from Kafka and not yet sent on. */
  inMemory: number;
  cpuMillis: number;
  /** The share of the CPUs that it may use, 0 to 1. */
  cpuShare: number;
  /** Events handed to outputs, and those that the outputs have finished with. */
  offered: number;
  sent: number;
  /** Requests and documents that Elasticsearch refused for now, and that Logstash tries again. */
  retried: number;
  /** Documents that Elasticsearch refused for good, and that were not kept. */
  dropped: number;
  /** Only our input counts these. */
  outcomes?: Outcomes;
  /**
   * Why an elasticsearch output of our pod cannot write at present: `unreachable`, an HTTP status or the type of an
   * error. It starts with `rejected:` where only the rejected index is affected.
   */
  outputFault?: string;
}

/** What became of the events. */
export interface Outcomes {
  /** Absent without an elasticsearch output. */
  indexed?: number;
  rejected: number;
  /** By the user's filter. */
  dropped: number;
}

/**
 * What limits a pod. `spare`: nothing, so any lag is down to its threads. `busy`: its own work. `slow` and `failing`:
 * its sink.
 */
export type Load = 'spare' | 'busy' | 'slow' | 'failing';

const SATURATED = 0.85;

/** CPU cores used between two readings of one run. */
export const coresOf = (before: Stats, stats: Stats) => (stats.cpuMillis - before.cpuMillis) / (stats.at - before.at);

/** Unknown without an earlier reading of the same run, since only counters tell waiting from working. */
export function loadOf(before: Stats | undefined, stats: Stats | undefined): Load | undefined {
  if (!before || before.run !== stats?.run || stats.at <= before.at) return undefined;
  const inOutput = stats.outputUtilization * stats.workers;
  const blocked = before.offered > before.sent && stats.sent === before.sent;
  if (inOutput >= 0.5 && (blocked || stats.retried > before.retried)) return 'failing';
  if (stats.workerUtilization < SATURATED) return 'spare';
  // An output also encodes and compresses, so a busy one waits for its sink only if it uses little CPU. A pod at its
  // CPU limit uses little for each worker too, which the share tells apart.
  const waiting = coresOf(before, stats) < 0.4 * inOutput && stats.cpuShare < 0.7;
  return stats.outputUtilization >= 0.6 && waiting ? 'slow' : 'busy';
}
