import type { Status } from '../api/status.js';
import { digestOf } from '../core/names.js';
import type { Timing } from '../core/timing.js';
import { KafkaPool } from '../io/kafka/index.js';
import { Lookups } from '../io/lookups.js';
import { type Pace, Passes, type Tools } from './pass.js';
import { Watches, type WatchOptions } from './watches.js';

export interface ReconcilerOptions extends WatchOptions {
  timing: Timing;
  mayWrite(): boolean;
}

/** Runs passes by key, for the SyncPipelines that the watches show. */
export class Reconciler {
  readonly #tools: Tools;
  readonly #passes = new Map<string, Passes>();
  #sweeper?: NodeJS.Timeout;

  constructor(options: ReconcilerOptions) {
    const { kube, namespace, timing, log, mayWrite } = options;
    const watches = new Watches(options);
    const lookups = new Lookups(kube, timing, namespace);
    const sources = {
      kafka: new KafkaPool({ timing }),
      kubernetes: { kube, lookups, cached: watches.children.bind(watches) },
      peers: watches.directory.peersOf.bind(watches.directory),
      mayWrite,
    };
    this.#tools = { kube, watches, lookups, sources, timing, log };
  }

  start(): Promise<void> {
    const { watches, lookups, timing } = this.#tools;
    this.#sweeper = setInterval(() => lookups.dropExpired(), 6 * timing.sample).unref();
    return watches.start();
  }

  stop(): void {
    clearInterval(this.#sweeper);
    this.#tools.watches.stop();
    this.#tools.sources.kafka.close();
  }

  get healthy(): boolean {
    return this.#tools.watches.healthy;
  }

  async reconcile(key: string): Promise<{ afterMs: number } | undefined> {
    const entry = this.#tools.watches.entry(key);
    if (!entry || entry.object.metadata.deletionTimestamp) {
      this.#passes.delete(key);
      return undefined;
    }
    const { uid } = entry.object.metadata;
    let passes = this.#passes.get(key);
    if (!passes || passes.uid !== uid) this.#passes.set(key, (passes = new Passes(uid, this.#tools)));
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
    const { sample, poll } = this.#tools.timing;
    if (pace !== 'settled') return pace === 'now' ? 0 : poll;
    // A namespace's pipelines share connections, so they are due together and their Kafka requests are batched.
    const phase = parseInt(digestOf(key.slice(0, key.indexOf('/')), 8), 16);
    return 1.25 * sample - ((performance.now() + phase + sample / 4) % sample);
  }
}
