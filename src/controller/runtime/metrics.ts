import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Status } from '../../api/status.js';
import { PIPELINE_GAUGES } from '../pipelines/gauges.js';

export interface Readings {
  leader: boolean;
  waiting: number;
  running: number;
  statuses: Iterable<{ namespace: string; name: string; status: Status }>;
}

const PREFIX = 'syncpipeline_';

export class Metrics {
  readonly #registry = new Registry();
  readonly #passes = new Counter(this.#options('passes_total', 'Passes that have ended, by result.', ['result']));
  readonly #duration = new Histogram({
    ...this.#options('pass_duration_seconds', 'How long passes take.'),
    buckets: [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30],
  });
  readonly #leader = new Gauge(this.#options('leader', '1 while this process may write.'));
  readonly #queue = new Gauge(this.#options('queue_pipelines', 'Pipelines in or due for a pass.', ['state']));
  readonly #pipelines = PIPELINE_GAUGES.map(({ name, help, labels, counter, samples }) => ({
    gauge: new (counter ? Counter : Gauge)(this.#options(name, help, ['namespace', 'pipeline', ...labels])),
    samples,
  }));
  #scrape?: Promise<string>;

  constructor(private readonly read: () => Readings) {
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
    for (const result of ['ok', 'error']) this.#passes.inc({ result }, 0);
  }

  async timePass<T>(pass: () => Promise<T>): Promise<T> {
    const end = this.#duration.startTimer();
    let result = 'error';
    try {
      const value = await pass();
      result = 'ok';
      return value;
    } finally {
      end();
      this.#passes.inc({ result });
    }
  }

  /** Scrapes that overlap share one answer. */
  text(): Promise<string> {
    return (this.#scrape ??= this.#render().finally(() => (this.#scrape = undefined)));
  }

  async #render() {
    const { leader, waiting, running, statuses } = this.read();
    this.#leader.set(Number(leader));
    this.#queue.set({ state: 'waiting' }, waiting);
    this.#queue.set({ state: 'running' }, running);
    for (const { namespace, name: pipeline, status } of statuses) {
      for (const { gauge, samples } of this.#pipelines) {
        for (const [labels, value] of samples(status)) {
          if (value === undefined) continue;
          const series = { namespace, pipeline, ...labels };
          if (gauge instanceof Gauge) gauge.set(series, value);
          else gauge.inc(series, value);
        }
      }
    }
    try {
      return await this.#registry.metrics();
    } finally {
      // So that a deleted pipeline leaves no series, and nothing is held between scrapes.
      for (const { gauge } of this.#pipelines) gauge.reset();
    }
  }

  #options(name: string, help: string, labelNames: string[] = []) {
    return { name: PREFIX + name, help, labelNames, registers: [this.#registry] };
  }
}
