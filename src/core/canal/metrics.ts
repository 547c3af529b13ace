import type { CanalStatus } from '../../api/canal-status.js';

const NAMES = {
  /** Events put into Canal's buffer, and acknowledged out of it, from -1. */
  produced: 'store_produce_seq',
  consumed: 'store_consume_seq',
  transactions: 'transactions',
  putRows: 'put_rows',
  getRows: 'get_rows',
  ackRows: 'ack_rows',
  /** Milliseconds. The delay of a get grows on an idle database too; MySQL's heartbeat resets that of traffic. */
  trafficDelay: 'traffic_delay',
  getDelay: 'get_delay',
  sinkBlocked: 'sink_blocking_time',
};
type Metric = keyof typeof NAMES;

/** One reading of Canal's metrics. Only the parallel parser gives `dumpBlocked`. */
export type Sample = Record<Metric, number> & { at: number; dumpBlocked?: number };

/** Undefined unless the text holds the figures of this destination. */
export function parseMetrics(text: string, destination: string, at: number): Sample | undefined {
  const values = new Map<string, number>();
  for (const [, name = '', labels = '', value] of text.matchAll(/^canal_instance_(\w+)\{(.*)\} (\S+)/gm))
    if (`,${labels}`.includes(`,destination="${destination}"`) && Number.isFinite(Number(value)))
      values.set(name, Math.max(Number(value), values.get(name) ?? -Infinity));
  const found = Object.entries(NAMES).map(([metric, name]) => [metric, values.get(name)]);
  if (found.some(([, value]) => value === undefined)) return undefined;
  return {
    ...(Object.fromEntries(found) as Record<Metric, number>),
    at,
    dumpBlocked: values.get('publish_blocking_time'),
  };
}

const WINDOW = 30_000;
/** Closer together, two readings could show a healthy Canal standing still. */
const LEAST_GAP = 900;

/** Adds a reading, and keeps those of the last half minute with one before. A restart ends the series. */
export function withSample(samples: Sample[], sample: Sample | undefined): Sample[] {
  if (!sample) return [];
  const last = samples.at(-1);
  const counters = ['produced', 'consumed', 'transactions', 'getRows'] as const;
  if (!last || sample.at < last.at || counters.some((counter) => sample[counter] < last[counter])) return [sample];
  if (sample.at - last.at < LEAST_GAP) return samples;
  const first = samples.findLastIndex(({ at }) => sample.at - at >= WINDOW);
  return [...samples.slice(Math.max(first, 0)), sample];
}

/** For how long the readings have shown the same count, and met a condition. */
function stillFor(samples: Sample[], counter: Metric, also: (sample: Sample) => boolean = () => true): number {
  const last = samples.at(-1);
  if (!last) return 0;
  const since = samples[samples.findLastIndex((sample) => sample[counter] !== last[counter] || !also(sample)) + 1];
  return last.at - (since ?? last).at;
}

/** Milliseconds for which Canal has held events and had none acknowledged. */
export const stuckFor = (samples: Sample[]) => stillFor(samples, 'consumed', (s) => s.produced > s.consumed);

/** Milliseconds for which it has read nothing. */
export const silentFor = (samples: Sample[]) => stillFor(samples, 'produced');

/** Idle time before a stall counts in the delay of acknowledgements, so that one is never used. */
export const delayOf = (samples: Sample[], { produced, consumed, trafficDelay, getDelay }: Sample) =>
  produced > consumed && stuckFor(samples) > 0 ? Math.max(trafficDelay, getDelay) : trafficDelay;

const rounded = (value: number) => Number(value.toPrecision(2));

/** Rates over the readings; none until there are two. */
export function figuresOf(samples: Sample[]): CanalStatus {
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last) return {};
  const delaySeconds = rounded(Math.max(Math.round(delayOf(samples, last) / 1000), 0));
  if (first === last) return { delaySeconds };
  const span = last.at - first.at;
  const perSecond = (metric: Metric) => rounded(((last[metric] - first[metric]) * 1000) / span);
  const percent = (before?: number, after?: number) =>
    before === undefined || after === undefined
      ? undefined
      : Math.round(Math.min(Math.max((after - before) / span, 0), 1) * 100);
  return {
    delaySeconds,
    transactionsPerSecond: perSecond('transactions'),
    putRowsPerSecond: perSecond('putRows'),
    getRowsPerSecond: perSecond('getRows'),
    ackRowsPerSecond: perSecond('ackRows'),
    dumpBlockingPercent: percent(first.dumpBlocked, last.dumpBlocked),
    sinkBlockingPercent: percent(first.sinkBlocked, last.sinkBlocked),
  };
}

/** MySQL's heartbeat comes every 15 s, so a healthy Canal is never further behind than this. */
export const HEALTHY_DELAY = 40_000;

/** Whether Kafka got MySQL's own traffic since the last reading, and neither retries nor a catch-up. */
export function carriesDemand(samples: Sample[]): boolean {
  const [before, last] = [samples.at(-2), samples.at(-1)];
  if (!before || !last || stuckFor(samples) > 0) return false;
  const repeated = last.getRows - before.getRows > 1.5 * (last.ackRows - before.ackRows) + 100;
  return !repeated && Math.max(before.trafficDelay, last.trafficDelay) <= HEALTHY_DELAY;
}
