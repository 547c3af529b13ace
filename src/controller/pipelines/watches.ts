import type { Logger } from 'pino';
import type { Pipeline } from '../../api/pipeline.js';
import { parseChild, type ParsedChild } from '../../core/groups/children/own.js';
import { LABELS, labelValue } from '../../core/model/names.js';
import { keyOf } from '../../core/model/neighbours.js';
import type { Kind, KubeObject } from '../../core/model/objects.js';
import { MANAGED_BY } from '../../core/model/metadata.js';
import { CHILD_KINDS, OUR_CHILDREN } from '../../io/children.js';
import { Cache, type Kube } from '../../io/kube/index.js';
import { Directory, type Entry, parseEntry, isEdit } from './directory.js';

export interface WatchOptions {
  kube: Kube;
  namespace?: string;
  selector?: string;
  log: Logger;
  enqueue(key: string, options?: { urgent?: boolean }): void;
}

/** A child's label holds a digest of a name that is too long for it. */
const childKeyOf = ({ metadata }: KubeObject | Pipeline) => `${metadata.namespace}/${labelValue(metadata.name)}`;

/** SyncPipelines and their children as the API server last showed them. A change queues the pipeline. */
export class Watches {
  readonly directory = new Directory();
  readonly #pipelines: Cache<Entry>;
  readonly #children = new Map<Kind, Cache<ParsedChild>>();
  readonly #all: Pick<Cache, 'start' | 'stop' | 'healthy'>[];
  readonly #keys = new Map<string, string>();

  constructor({ kube, namespace, selector, log, enqueue }: WatchOptions) {
    const onError = (kind: Kind) => (error: Error) => log.warn({ kind, error: error.message }, 'cannot watch');
    const pipelines = (labelSelector: string | undefined, onChange: (key: string, a?: Entry, b?: Entry) => void) => {
      const trim = (object: KubeObject): Entry => parseEntry(object, cache.byKey(keyOf(object))[0]);
      const options = { namespace, labelSelector, keyOf, trim, onChange, onError: onError('SyncPipeline') };
      const cache = new Cache<Entry>(kube, 'SyncPipeline', options);
      return cache;
    };
    this.#pipelines = pipelines(selector, (key, before, after) => {
      if (!selector) this.directory.update(key, after);
      if (after) this.#keys.set(childKeyOf(after.object), key);
      else if (before) this.#keys.delete(childKeyOf(before.object));
      if (isEdit(before, after)) enqueue(key, { urgent: before !== undefined });
      else if (!after?.status?.conditions) enqueue(key);
    });
    for (const kind of CHILD_KINDS) {
      const cache = new Cache<ParsedChild>(kube, kind, {
        namespace,
        labelSelector: OUR_CHILDREN,
        keyOf: ({ metadata }) => `${metadata.namespace}/${metadata.labels?.[LABELS.pipeline]}`,
        trim: parseChild,
        onChange: (childKey, before, after) => {
          const key = this.#keys.get(childKey);
          // Canal's objects are read afresh in each pass, so any change to one may matter.
          if (key && (kind === 'StatefulSet' || relevantState(before) !== relevantState(after))) enqueue(key);
        },
        onError: onError(kind),
      });
      this.#children.set(kind, cache);
    }
    // A pipeline in another shard can still claim our group id or topics.
    const others = selector ? [pipelines(undefined, (key, _, after) => this.directory.update(key, after))] : [];
    this.#all = [this.#pipelines, ...others, ...this.#children.values()];
  }

  async start(): Promise<void> {
    await Promise.all(this.#all.map((cache) => cache.start()));
  }

  stop(): void {
    for (const cache of this.#all) cache.stop();
  }

  get healthy(): boolean {
    return this.#all.every((cache) => cache.healthy);
  }

  entry(key: string): Entry | undefined {
    return this.#pipelines.byKey(key)[0];
  }

  children(pipeline: Pipeline, kinds: Kind[]): ParsedChild[] {
    const key = childKeyOf(pipeline);
    return kinds.flatMap((kind) => this.#children.get(kind)?.byKey(key) ?? []);
  }

  note(object: KubeObject): void {
    if (object.kind === 'SyncPipeline') this.#pipelines.note(object);
    else if (object.metadata.labels?.[LABELS.managedBy] === MANAGED_BY) this.#children.get(object.kind)?.note(object);
  }

  forget(object: Pick<KubeObject, 'kind' | 'metadata'>): void {
    this.#children.get(object.kind)?.forget(object);
  }
}

const relevantState = (seen: ParsedChild | undefined) =>
  JSON.stringify(seen, (field, value: unknown) => (field === 'resourceVersion' ? undefined : value));
