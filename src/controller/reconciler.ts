import type { Status } from '../api/status.js';
import { digestOf } from '../core/model/names.js';
import type { Timing } from '../core/model/timing.js';
import { KafkaPool } from '../io/kafka/index.js';
import { Lookups } from '../io/lookups.js';
import { type Pace, Passes, type Services } from './pipelines/pass.js';
import { Watches, type WatchOptions } from './pipelines/watches.js';

export interface ReconcilerOptions extends WatchOptions {
  timing: Timing;
  mayWrite(): boolean;
  timePass<T>(pass: () => Promise<T>): Promise<T>;
}

/** Starts the queue's key for a pipeline's indices. No namespace holds a colon. */
const INDICES = 'indices:';

/** Runs the queue's keys: a pass of a SyncPipeline that the watches show, or the work on its indices. */
export class Reconciler {
  readonly #services: Services;
  readonly #passes = new Map<string, Passes>();
  #sweeper?: NodeJS.Timeout;

  constructor(private readonly options: ReconcilerOptions) {
    const { kube, namespace, timing, log, mayWrite } = options;
    const watches = new Watches(options);
    const lookups = new Lookups(kube, timing, namespace);
    const sources = {
      kafka: new KafkaPool({ timing }),
      kubernetes: { kube, lookups, cached: watches.children.bind(watches) },
      peers: watches.directory.peersOf.bind(watches.directory),
      mayWrite,
    };
    const enqueueIndices = (key: string) => options.enqueue(INDICES + key);
    this.#services = { kube, watches, lookups, sources, timing, log, enqueueIndices };
  }

  start(): Promise<void> {
    const { watches, lookups, timing } = this.#services;
    this.#sweeper = setInterval(() => lookups.dropExpired(), 6 * timing.sample).unref();
    return watches.start();
  }

  stop(): void {
    clearInterval(this.#sweeper);
    for (const { indices } of this.#passes.values()) indices.stop();
    this.#services.watches.stop();
    this.#services.sources.kafka.close();
  }

  get healthy(): boolean {
    return this.#services.watches.healthy;
  }

  async reconcile(key: string): Promise<{ afterMs: number } | undefined> {
    if (key.startsWith(INDICES)) return this.#passes.get(key.slice(INDICES.length))?.indices.reconcile();
    return this.options.timePass(() => this.#pass(key));
  }

  async #pass(key: string): Promise<{ afterMs: number } | undefined> {
    const entry = this.#services.watches.entry(key);
    const isLive = entry && !entry.object.metadata.deletionTimestamp;
    let passes = this.#passes.get(key);
    if (passes && (!isLive || passes.uid !== entry.object.metadata.uid)) {
      passes.indices.stop();
      this.#passes.delete(key);
      passes = undefined;
    }
    if (!isLive) return undefined;
    if (!passes) this.#passes.set(key, (passes = new Passes(entry, this.#services)));
    const pace = await passes.run(entry);
    return pace && { afterMs: this.#delayOf(key, pace) };
  }

  *statuses(): Iterable<{ namespace: string; name: string; status: Status }> {
    for (const [key, { reporter }] of this.#passes) {
      const [namespace = '', name = ''] = key.split('/');
      if (reporter.latest) yield { namespace, name, status: reporter.latest };
    }
  }

  #delayOf(key: string, pace: Pace): number {
    const { sample, poll } = this.#services.timing;
    if (pace !== 'settled') return pace === 'now' ? 0 : poll;
    // A namespace's pipelines share connections, so they are due together and their Kafka requests are batched.
    const phase = parseInt(digestOf(key.slice(0, key.indexOf('/')), 8), 16);
    return 1.25 * sample - ((performance.now() + phase + sample / 4) % sample);
  }
}
