import { setTimeout as sleep } from 'node:timers/promises';
import { canalTopicsOf } from '../api/canal.js';
import { parsePipeline } from '../api/parse.js';
import type { Pipeline, Spec } from '../api/pipeline.js';
import { type SnapshotFile, snapshotSchema } from '../api/snapshot.js';
import type { Status } from '../api/status.js';
import { formatDuration } from '../api/units.js';
import { reconcileLifecycle } from '../controller/indices/lifecycle.js';
import { gravestFirst, type Review, review } from '../offline/audit/index.js';
import { type Finding, finding } from '../core/model/findings.js';
import { leftoverFindings } from '../core/outputs/elasticsearch/lifecycle/leftovers.js';
import { storedLosses } from '../core/status/losses.js';
import { emptyHistory, loadHistory, pastTimes } from '../core/sizing/measure/index.js';
import { keyOf, type Peer } from '../core/model/neighbours.js';
import type { KubeObject } from '../core/model/objects.js';
import { replay } from '../offline/snapshot/replay.js';
import { takeSnapshot } from '../offline/snapshot/save.js';
import { timingAt } from '../core/model/timing.js';
import { CredentialsError } from '../io/secrets/credentials.js';
import { Client } from '../io/elasticsearch/client.js';
import { observePolicies } from '../io/elasticsearch/observe.js';
import { readHistory } from '../io/history.js';
import { KafkaPool } from '../io/kafka/index.js';
import { connectKube, type Kube, KubeconfigError, KubeError } from '../io/kube/index.js';
import { Lookups } from '../io/lookups.js';
import { observe, type Observed, type ObserveOptions, type Sources } from '../io/observe.js';
import { InputError } from './errors.js';
import type { LiveOptions } from './options.js';

export type Stored = KubeObject & { status?: Status };

interface Kubernetes {
  kube: Kube;
  lookups: Lookups;
  /** The SyncPipelines that we may see. */
  stored: Stored[];
}

const timing = timingAt();

/** Every namespace shows more neighbours, but many users may read only their own. */
async function reach(options: LiveOptions, wholeClusterOptional: boolean): Promise<Kubernetes> {
  const kube = await connectKube({ ...options, mayWrite: () => false });
  const within = async (scope?: string) => {
    const stored = await kube.list<Stored>('SyncPipeline', scope).catch((error: unknown) => {
      // The operator is not installed yet.
      if (wholeClusterOptional && error instanceof KubeError && error.status === 404) return [];
      throw error;
    });
    return { kube, stored, lookups: new Lookups(kube, timing, scope) };
  };
  try {
    return await within().catch((error: unknown) => {
      const scope = options.namespace ?? (wholeClusterOptional ? kube.defaultNamespace : undefined);
      if (scope && error instanceof KubeError && error.status === 403) return within(scope);
      throw error;
    });
  } catch (error) {
    kube.close();
    throw error;
  }
}

/** The spec, less whatever needs a Secret that reading Kafka does not. */
const kafkaPartOf = (spec: Spec): Spec => ({
  ...spec,
  elasticsearch: undefined,
  canal: undefined,
  topics: [...canalTopicsOf(spec).map((name) => ({ name, ordering: 'Key' as const })), ...spec.topics],
});

/** Kafka, and Kubernetes where there is one, for reading only. */
export class Cluster {
  readonly #kafka = new KafkaPool({ timing });
  readonly #peers: Peer[];
  /** By pipeline, for those that have been read. */
  readonly #clients = new Map<string, { client: Client; server: string }>();
  readonly #searched = new Set<string>();
  #announced = false;

  private constructor(
    private readonly options: LiveOptions,
    private readonly kubernetes?: Kubernetes,
    /** Why Kubernetes, which was tried, is not read. */
    private readonly absence?: string,
  ) {
    this.#peers = this.stored.flatMap((object) => {
      const parsed = parsePipeline(object);
      return 'pipeline' in parsed ? [{ pipeline: parsed.pipeline, clusterId: object.status?.clusterId }] : [];
    });
  }

  static async connect(options: LiveOptions, kubernetes: 'required' | 'optional' | 'never'): Promise<Cluster> {
    if (kubernetes === 'never') return new Cluster(options);
    const insisted = kubernetes === 'required' || (options.kubeconfig ?? options.context) !== undefined;
    try {
      return new Cluster(options, await reach(options, kubernetes === 'optional'));
    } catch (error) {
      if (insisted) throw error instanceof KubeconfigError ? new InputError(error.message) : error;
      if (!(error instanceof KubeconfigError || error instanceof KubeError)) throw error;
      return new Cluster(options, undefined, error.message);
    }
  }

  get stored(): Stored[] {
    return this.kubernetes?.stored ?? [];
  }

  get defaultNamespace(): string | undefined {
    return this.kubernetes?.kube.defaultNamespace;
  }

  /** Samples a pipeline twice, and reviews it. */
  async read(given: Pipeline, at?: number): Promise<{ review: Review; snapshot: SnapshotFile }> {
    const stored = this.stored.find((object) => keyOf(object) === keyOf(given));
    const annotations = { ...stored?.metadata.annotations, ...given.metadata.annotations };
    const metadata = { ...given.metadata, annotations, creationTimestamp: stored?.metadata.creationTimestamp };
    const pipeline = { ...given, metadata };

    const { look, first, notes, whole } = await this.#firstLook(pipeline);
    if (!this.#announced) console.error(`Measuring rates for ${formatDuration(this.options.sample)}...`);
    this.#announced = true;
    await sleep(this.options.sample);
    const { observation, credentials } = await look({
      uncached: true,
      firstSeenOffsets: stored?.status?.firstSeenOffsets,
      past: pastTimes(emptyHistory(), Date.now(), timing),
    });
    observation.statusClusterId = stored?.status?.clusterId;
    const saved = loadHistory(stored && this.kubernetes && (await readHistory(this.kubernetes.kube, pipeline)));

    const snapshot = { pipeline: keyOf(pipeline), ...takeSnapshot(first.observation, observation, saved) };
    const result = review({
      pipeline,
      at,
      losses: storedLosses(stored?.status),
      ...replay(pipeline, observation, snapshotSchema.parse(snapshot), saved),
    });
    const topics = result.plan.topics.map(({ name }) => name);
    const es = whole ? pipeline.spec.elasticsearch : undefined;
    const client = es && new Client(es, credentials.elasticsearch ?? {});
    const target = { pipeline, topics, shared: observation.sharedIndices };
    const lifecycle = client && (await reconcileLifecycle(client, target));
    if (client)
      this.#clients.set(keyOf(pipeline), { client, server: `${metadata.namespace} ${es.hosts.join()} ${es.username}` });
    const steps = [...result.steps, ...(lifecycle?.pending ?? []).map((message) => ({ reason: 'Lifecycle', message }))];
    const findings = gravestFirst([...result.findings, ...(lifecycle?.findings ?? []), ...notes]);
    return { snapshot, review: { ...result, steps, findings } };
  }

  /**
   * Policies in a pipeline's Elasticsearch that no pipeline asks for. Call it after `read`. A login needs no privilege
   * on policies unless it has a lifecycle, and `read` has named the failure if so.
   */
  async leftovers(pipeline: Pipeline): Promise<Finding[]> {
    const { client, server = '' } = this.#clients.get(keyOf(pipeline)) ?? {};
    if (!client || this.#searched.has(server)) return [];
    this.#searched.add(server);
    const found = await observePolicies(client).catch(() => undefined);
    const pipelines = this.#peers.map((peer) => peer.pipeline);
    return found ? leftoverFindings(found, pipelines, this.options.namespace) : [];
  }

  /** Finds out how much can be read: a Secret that is still missing, or a denied list, must not prevent a plan. */
  async #firstLook(pipeline: Pipeline) {
    const { bootstrapServer = pipeline.spec.kafka.bootstrapServers } = this.options;
    const spec = { ...pipeline.spec, kafka: { ...pipeline.spec.kafka, bootstrapServers: bootstrapServer } };
    const sources: Sources = { kafka: this.#kafka, kubernetes: this.kubernetes, peers: () => this.#peers };
    const target = { ...pipeline, spec };
    const look = (options: Omit<ObserveOptions, 'readOnly'>): Promise<Observed> =>
      observe(sources, target, { ...options, readOnly: true, podStats: false });
    const notes: Finding[] = [];
    let absence = this.absence;
    for (;;) {
      try {
        const first = await look({ uncached: false });
        if (absence)
          notes.push(
            finding(
              'KubernetesNotRead',
              'info',
              `Kubernetes was not read (${absence}), so the plan knows of no pod that the operator runs.`,
            ),
          );
        return { look, first, notes, whole: target.spec === spec };
      } catch (error) {
        if (error instanceof CredentialsError && target.spec === spec) {
          const message = `${error.message}. Only Kafka's side is planned.`;
          if (sources.kubernetes) notes.push(finding('SecretNotRead', 'warning', message));
          target.spec = kafkaPartOf(spec);
        } else if (
          error instanceof KubeError &&
          sources.kubernetes &&
          !this.stored.some((o) => keyOf(o) === keyOf(pipeline))
        ) {
          absence = error.message;
          sources.kubernetes = undefined;
        } else if (error instanceof CredentialsError && !sources.kubernetes) {
          throw new Error(`spec.kafka refers to Secrets, but Kubernetes was not read (${absence ?? '--kafka-only'})`, {
            cause: error,
          });
        } else throw error;
      }
    }
  }

  close(): void {
    this.#kafka.close();
    this.kubernetes?.kube.close();
  }
}
