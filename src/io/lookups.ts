import type { KubeObject } from '../core/objects.js';
import type { Timing } from '../core/timing.js';
import { Cache as Memo } from './kafka/cache.js';
import type { Kube } from './kube/index.js';

interface Scaler extends KubeObject {
  spec: { scaleTargetRef: { kind?: string; name: string } };
}

interface KafkaTopic extends KubeObject {
  spec?: { topicName?: string };
}

export interface Secret {
  uid: string;
  data: Record<string, Buffer>;
}

/** Other people's objects. We do not watch them, so that we need no right to list Secrets; each is kept a while. */
export class Lookups {
  readonly #secrets: Memo<Secret | undefined>;
  readonly #lists: Memo<Map<string, string>>;

  constructor(
    private readonly kube: Kube,
    timing: Timing,
    /** The one namespace that we may read, if there is one. */
    private readonly scope?: string,
  ) {
    this.#secrets = new Memo(3 * timing.sample);
    this.#lists = new Memo(3 * timing.sample);
  }

  async secret(namespace: string, name: string, fresh = false): Promise<Secret | undefined> {
    const key = `${namespace}/${name}`;
    const secret = await this.#secrets.get(key, fresh, async () => {
      const found = await this.kube.get<KubeObject & { data?: Record<string, string> }>('Secret', namespace, name);
      const entries = Object.entries(found?.data ?? {}).map(([k, value]) => [k, Buffer.from(value, 'base64')] as const);
      return found && { uid: found.metadata.uid ?? '', data: Object.fromEntries(entries) };
    });
    if (!secret) this.#secrets.forget(key);
    return secret;
  }

  /** By Deployment name, the autoscaler that targets it, as kind/name. KEDA's own HPA gives way to its ScaledObject. */
  scalers(namespace: string, fresh: boolean): Promise<Map<string, string>> {
    return this.#lists.get(`scalers/${namespace}`, fresh, async () => {
      const kinds = ['HorizontalPodAutoscaler', 'ScaledObject'] as const;
      const scalers = (await Promise.all(kinds.map((kind) => this.kube.list<Scaler>(kind, namespace)))).flat();
      return new Map(
        scalers
          .filter(({ spec }) => (spec.scaleTargetRef.kind ?? 'Deployment') === 'Deployment')
          .map(({ kind, metadata, spec }) => [spec.scaleTargetRef.name, `${kind}/${metadata.name}`]),
      );
    });
  }

  /** By topic name, the Strimzi KafkaTopic that manages it, as namespace/name. */
  kafkaTopics(fresh: boolean): Promise<Map<string, string>> {
    return this.#lists.get('topics', fresh, async () => {
      const topics = await this.kube.list<KafkaTopic>('KafkaTopic', this.scope);
      return new Map(
        topics
          .filter(({ metadata }) => metadata.annotations?.['strimzi.io/managed'] !== 'false')
          .map(({ metadata, spec }) => [spec?.topicName ?? metadata.name, `${metadata.namespace}/${metadata.name}`]),
      );
    });
  }

  dropExpired(): void {
    this.#secrets.dropExpired();
    this.#lists.dropExpired();
  }
}
