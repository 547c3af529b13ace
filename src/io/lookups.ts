import type { Declaration } from '../core/model/neighbours.js';
import type { KubeObject } from '../core/model/objects.js';
import type { Timing } from '../core/model/timing.js';
import { getOrAdd } from './kafka/batch.js';
import { Cache as Memo } from './kafka/cache.js';
import type { Kube } from './kube/index.js';

interface Scaler extends KubeObject {
  spec: { scaleTargetRef: { kind?: string; name: string } };
}

interface KafkaTopic extends KubeObject {
  spec?: { topicName?: string };
  status?: { topicId?: string };
}

export interface Secret {
  uid: string;
  data: Record<string, Buffer>;
}

/** Other people's objects. We do not watch them, so that we need no right to list Secrets; each is kept a while. */
export class Lookups {
  readonly #secrets: Memo<Secret | undefined>;
  readonly #scalers: Memo<Map<string, string>>;
  readonly #declarations: Memo<Map<string, Declaration[]>>;

  constructor(
    private readonly kube: Kube,
    timing: Timing,
    /** The one namespace that we may read, if there is one. */
    private readonly scope?: string,
  ) {
    this.#secrets = new Memo(3 * timing.sample);
    this.#scalers = new Memo(3 * timing.sample);
    this.#declarations = new Memo(3 * timing.sample);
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
    return this.#scalers.get(namespace, fresh, async () => {
      const kinds = ['HorizontalPodAutoscaler', 'ScaledObject'] as const;
      const scalers = (await Promise.all(kinds.map((kind) => this.kube.list<Scaler>(kind, namespace)))).flat();
      return new Map(
        scalers
          .filter(({ spec }) => (spec.scaleTargetRef.kind ?? 'Deployment') === 'Deployment')
          .map(({ kind, metadata, spec }) => [spec.scaleTargetRef.name, `${kind}/${metadata.name}`]),
      );
    });
  }

  /** By topic name, the Strimzi KafkaTopics that declare it, for any Kafka. */
  kafkaTopics(fresh: boolean): Promise<Map<string, Declaration[]>> {
    return this.#declarations.get('', fresh, async () => {
      const byName = new Map<string, Declaration[]>();
      for (const { metadata, spec, status } of await this.kube.list<KafkaTopic>('KafkaTopic', this.scope)) {
        if (metadata.annotations?.['strimzi.io/managed'] === 'false') continue;
        const declaration = { key: `${metadata.namespace}/${metadata.name}`, topicId: status?.topicId };
        getOrAdd(byName, spec?.topicName ?? metadata.name, () => []).push(declaration);
      }
      return byName;
    });
  }

  dropExpired(): void {
    this.#secrets.dropExpired();
    this.#scalers.dropExpired();
    this.#declarations.dropExpired();
  }
}
