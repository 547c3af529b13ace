import { randomBytes } from 'node:crypto';
import type { Kind, KubeObject, Manifest } from '../../core/model/objects.js';
import { hasStatus, isNotFound, KubeError, statusError, type StatusObject } from './errors.js';
import { findTarget, type Target, type TargetOptions } from './kubeconfig.js';
import { collectionPath, objectPath, RESOURCES } from './resources.js';
import { Transport, type Request } from './transport.js';

export interface KubeOptions extends TargetOptions {
  /** Asked at the last moment before every write but a Lease's. Default: writes are allowed. */
  mayWrite?: () => boolean;
}

export interface Scope {
  namespace?: string;
  labelSelector?: string;
}

/** Where a list ended, and so where a watch begins. */
export interface Position {
  apiVersion: string;
  resourceVersion: string;
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

export interface WatchOptions extends Scope, Position {
  seconds: number;
  signal: AbortSignal;
  onOpen(): void;
  onEvent(event: WatchEvent): void;
}

export interface LogOptions {
  container?: string;
  tailLines?: number;
  limitBytes?: number;
  sinceSeconds?: number;
  previous?: boolean;
}

/** Any object, whether or not its other fields have a type. */
type Writable = KubeObject | Manifest;

const PAGE = 250;
const WATCH_GRACE_MS = 3000;
const LEASE_DEADLINE_MS = 3000;

export const connectKube = async (options: KubeOptions = {}) => new Kube(await findTarget(options), options.mayWrite);

/** The API server, in plain JSON. Nothing here is cached. */
export class Kube {
  readonly defaultNamespace: string;
  readonly #transport: Transport;

  constructor(
    target: Target,
    private readonly mayWrite = () => true,
  ) {
    this.defaultNamespace = target.namespace;
    this.#transport = new Transport(target);
  }

  async get<T = KubeObject>(kind: Kind, namespace: string, name: string): Promise<T | undefined> {
    for (const apiVersion of RESOURCES[kind].apiVersions) {
      try {
        const path = objectPath(kind, namespace, name, apiVersion);
        return slim(await this.#transport.json<T>({ path, ...leasePriority(kind) }));
      } catch (error) {
        if (!isNotFound(error) && !isNotInstalled(kind, error)) throw error;
      }
    }
    return undefined;
  }

  /** In one namespace, or all. A kind whose CRD is not installed has no objects. */
  async list<T = KubeObject>(kind: Kind, namespace?: string, { labelSelector }: Scope = {}): Promise<T[]> {
    const items: T[] = [];
    await this.scan(kind, { namespace, labelSelector }, (item) => items.push(item as T));
    return items;
  }

  /** Lists a page at a time. Gives undefined when the kind's CRD is not installed. */
  async scan(kind: Kind, scope: Scope, visit: (item: KubeObject) => void): Promise<Position | undefined> {
    type Page = { items: KubeObject[]; metadata: { resourceVersion: string; continue?: string } };
    for (const apiVersion of RESOURCES[kind].apiVersions) {
      const path = collectionPath(kind, scope.namespace, apiVersion);
      let next: string | undefined;
      try {
        for (;;) {
          const query = { labelSelector: scope.labelSelector, limit: PAGE, continue: next };
          const { items, metadata } = await this.#transport.json<Page>({ path, query });
          for (const item of items) visit(slim(Object.assign(item, { apiVersion, kind })));
          next = metadata.continue;
          if (!next) return { apiVersion, resourceVersion: metadata.resourceVersion };
        }
      } catch (error) {
        if (next || !isNotInstalled(kind, error)) throw error;
      }
    }
    return undefined;
  }

  /** One watch, which the server ends after `seconds`. If it does not, the connection has gone silent. */
  async watch(kind: Kind, options: WatchOptions): Promise<void> {
    const { namespace, labelSelector, apiVersion, resourceVersion, seconds, signal } = options;
    let unfinished = '';
    const data = (text: string) => {
      const lines = (unfinished + text).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) options.onEvent(parseEvent(line));
    };
    await this.#transport.text({
      path: collectionPath(kind, namespace, apiVersion),
      query: { watch: true, labelSelector, resourceVersion, allowWatchBookmarks: true, timeoutSeconds: seconds },
      deadlineMs: seconds * 1000 + WATCH_GRACE_MS,
      unqueued: true,
      signal,
      stream: { opened: options.onOpen, data },
    });
  }

  apply<T = KubeObject>(object: Writable, { fieldManager = 'syncpipeline', force = true } = {}): Promise<T> {
    return this.#apply(object, '', { fieldManager, force });
  }

  applyStatus<T = KubeObject>(object: Writable): Promise<T> {
    return this.#apply(object, '/status', { fieldManager: 'syncpipeline', force: true });
  }

  async mergePatch<T = KubeObject>(kind: Kind, namespace: string, name: string, patch: object): Promise<T> {
    const path = objectPath(kind, namespace, name);
    return this.#write(kind, { method: 'PATCH', path, body: patch, contentType: 'application/merge-patch+json' });
  }

  /** Fails with 409 if the object exists. */
  async create<T = KubeObject>(object: Writable): Promise<T> {
    const path = collectionPath(object.kind, this.#namespaceOf(object));
    return this.#write(object.kind, { method: 'POST', path, body: object });
  }

  /** Fails with 409 unless the object still has the resourceVersion that it carries. */
  async replace<T = KubeObject>(object: Writable): Promise<T> {
    const path = objectPath(object.kind, this.#namespaceOf(object), object.metadata.name);
    return this.#write(object.kind, { method: 'PUT', path, body: object });
  }

  /** An object that is gone already is no error; one that has another uid gives 409. */
  async delete(kind: Kind, namespace: string, name: string, { uid }: { uid?: string } = {}): Promise<void> {
    const body = { propagationPolicy: 'Background', preconditions: { uid } };
    try {
      await this.#write(kind, { method: 'DELETE', path: objectPath(kind, namespace, name), body });
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }

  async podLog(namespace: string, pod: string, options: LogOptions = {}): Promise<string> {
    return this.#transport.text({ path: `${objectPath('Pod', namespace, pod)}/log`, query: { ...options } });
  }

  async event(
    about: KubeObject,
    event: { type: 'Normal' | 'Warning'; reason: string; message: string },
  ): Promise<void> {
    const { apiVersion, kind, metadata } = about;
    const { name, namespace, uid } = metadata;
    const now = new Date();
    // kubectl orders Events of the same second by name.
    const suffix = process.hrtime.bigint().toString(16).padStart(16, '0') + randomBytes(2).toString('hex');
    const object = {
      apiVersion: 'v1',
      kind: 'Event' as const,
      metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${suffix}`, namespace },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      ...event,
      source: { component: 'syncpipeline' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    await this.create(object);
  }

  close() {
    this.#transport.close();
  }

  #namespaceOf = ({ metadata }: KubeObject) => metadata.namespace ?? this.defaultNamespace;

  async #apply<T>(object: KubeObject, subresource: string, query: Request['query']): Promise<T> {
    const path = objectPath(object.kind, this.#namespaceOf(object), object.metadata.name) + subresource;
    const contentType = 'application/apply-patch+yaml';
    return this.#write(object.kind, { method: 'PATCH', path, query, body: object, contentType });
  }

  async #write<T>(kind: Kind, request: Request): Promise<T> {
    const guard = () => {
      if (kind === 'Lease' || this.mayWrite()) return;
      throw new KubeError(0, 'WriteRefused', `did not write a ${kind}: this process may not write now`);
    };
    return slim(await this.#transport.json<T>({ ...request, guard, ...leasePriority(kind) }));
  }
}

/** A leader has seconds in which to renew, however many other requests are waiting. */
const leasePriority = (kind: Kind) => (kind === 'Lease' ? { unqueued: true, deadlineMs: LEASE_DEADLINE_MS } : {});

const isNotInstalled = (kind: Kind, error: unknown) => RESOURCES[kind].custom === true && hasStatus(error, 404);

/** managedFields is often half of an object, and we never read it. */
function slim<T>(object: T): T {
  const { metadata } = object as { metadata?: { managedFields?: unknown } };
  delete metadata?.managedFields;
  return object;
}

function parseEvent(line: string): WatchEvent {
  let event: WatchEvent | { type: 'ERROR'; object: StatusObject };
  try {
    event = JSON.parse(line) as typeof event;
  } catch {
    throw new KubeError(0, 'NotJson', 'a watch gave a line that is not JSON');
  }
  if (event.type === 'ERROR') throw statusError(event.object.code ?? 500, event.object);
  slim(event.object);
  return event;
}
