import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind, KubeObject } from '../../core/model/objects.js';
import { KubeError } from './errors.js';
import type { Kube, Position, Scope, WatchEvent } from './kube.js';
import { Store, type StoreOptions } from './store.js';

export interface CacheOptions<T> extends Scope, StoreOptions<T> {
  /** Told of each failure; the cache tries again by itself. */
  onError?(error: Error): void;
  /** How long each watch lasts. A silent connection is noticed 3 s after that at the latest. */
  watchSeconds?: number;
}

const FIRST_RETRY_MS = 200;
const LAST_RETRY_MS = 5000;
const CRD_POLL_MS = 30_000;

/** The objects of one kind, kept current by a list and then watches. */
export class Cache<T = KubeObject> {
  readonly #store: Store<T>;
  readonly #stopped = new AbortController();
  #position?: Position;
  #healthy = false;

  constructor(
    private readonly kube: Kube,
    private readonly kind: Kind,
    private readonly options: CacheOptions<T>,
  ) {
    this.#store = new Store(options);
  }

  /** False before the first list, and from a failure until the API server answers again. */
  get healthy() {
    return this.#healthy && !this.#stopped.signal.aborted;
  }

  /** Resolves after the first list, however many tries that takes, or when stopped. */
  start(): Promise<void> {
    return new Promise((synced) => void this.#run(synced).finally(synced));
  }

  stop() {
    this.#stopped.abort();
  }

  byKey(key: string): T[] {
    return this.#store.byKey(key);
  }

  all(): T[] {
    return this.#store.all();
  }

  /** Takes the answer to a write of ours, so that the next pass sees it even if the watch is late. */
  note(object: KubeObject) {
    this.#store.note(object);
  }

  /** Likewise for an object that we deleted. */
  forget(object: Pick<KubeObject, 'metadata'>) {
    this.#store.forget(object);
  }

  async #run(synced: () => void) {
    const { signal } = this.#stopped;
    let retryMs = FIRST_RETRY_MS;
    while (!signal.aborted) {
      const began = performance.now();
      let pauseMs = 0;
      try {
        if (!this.#position) await this.#list();
        synced();
        if (this.#position) await this.#watch(this.#position);
        else pauseMs = CRD_POLL_MS;
      } catch (error) {
        if (signal.aborted) return;
        this.#fail(error as Error);
      }
      // A server that ends each watch at once is spared as much as one that refuses it.
      if (performance.now() - began > 1000 && this.#healthy) retryMs = FIRST_RETRY_MS;
      else {
        pauseMs ||= retryMs * (0.5 + Math.random() / 2);
        retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
      }
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  #fail(error: Error) {
    this.#healthy = false;
    const status = error instanceof KubeError ? error.status : 0;
    // A watch cannot resume from a version that is too old (410) or, after a restore of etcd, too new (504).
    if ([404, 410, 500, 504].includes(status)) this.#position = undefined;
    if (status !== 410) this.options.onError?.(error);
  }

  async #list() {
    const listing = this.#store.beginList();
    const position = await this.kube.scan(this.kind, this.options, listing.add);
    if (!position && this.kind === 'SyncPipeline') {
      throw new KubeError(404, 'NotFound', 'the SyncPipeline CRD is not installed: install the chart, or apply crds/');
    }
    if (this.#stopped.signal.aborted) return;
    this.#position = position;
    this.#healthy = true;
    listing.finish(position?.resourceVersion);
  }

  #watch(position: Position) {
    const { namespace, labelSelector, watchSeconds = 20 } = this.options;
    return this.kube.watch(this.kind, {
      ...position,
      namespace,
      labelSelector,
      seconds: watchSeconds,
      signal: this.#stopped.signal,
      onOpen: () => (this.#healthy = true),
      onEvent: ({ type, object }: WatchEvent) => {
        position.resourceVersion = object.metadata.resourceVersion ?? position.resourceVersion;
        if (type === 'DELETED') this.#store.sawDeletion(object);
        else if (type !== 'BOOKMARK') this.#store.saw(object);
      },
    });
  }
}
