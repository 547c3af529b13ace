import { readFileSync } from 'node:fs';
import { startTap } from '../../cluster/kafka-tap.js';
import { startKafka } from '../../cluster/kafka.js';
import { operatorAccount } from '../../cluster/operator.js';
import { freePort } from '../../cluster/process.js';
import { startCluster } from '../../cluster/shared.js';

export const setting = (name: string, usual: number) => Number(process.env[name] ?? usual);
export const TOPICS = 10;
export const NAMESPACES = setting('NAMESPACES', 10);
export const LONGEST_MS = 40 * 60_000;

export const keyOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;

export const pipelineOf = (name: string, namespace: string, server: string) => ({
  apiVersion: 'syncpipeline.dev/v1alpha1',
  kind: 'SyncPipeline',
  metadata: { name, namespace },
  spec: {
    kafka: { bootstrapServers: [server] },
    topics: Array.from({ length: TOPICS }, (_, i) => ({
      name: `${name}-${i}`,
      ordering: 'None',
      partitions: { min: 1, max: 1 },
    })),
    logstash: { groupId: name },
    // Never contacted: no pod runs.
    elasticsearch: { hosts: ['http://127.0.0.1:9200'] },
  },
});

export async function eachOf<T>(items: T[], atOnce: number, work: (item: T) => Promise<unknown>) {
  const rest = items.values();
  await Promise.all(
    Array.from({ length: atOnce }, async () => {
      for (const item of rest) await work(item);
    }),
  );
}

/** User and system time so far. */
export function cpuSecondsOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

export type Stage = Awaited<ReturnType<typeof startStage>>;

/** A new Kubernetes and Kafka, with the SyncPipelines in place and nothing acting on them yet. */
export async function startStage(count: number) {
  const [front, back] = [await freePort(), await freePort()];
  const properties = {
    listeners: `TAPPED://127.0.0.1:${back}`,
    'advertised.listeners': `TAPPED://127.0.0.1:${front}`,
    'listener.security.protocol.map': 'TAPPED:PLAINTEXT',
    // The default maps 20 MiB for each partition.
    'log.index.size.max.bytes': 65_536,
  };
  const [cluster, kafka, tap] = await Promise.all([
    startCluster({ qps: 1000, pretend: true }),
    startKafka({ properties, heap: '1536m' }),
    startTap(front, back),
  ]);
  const { kubernetes } = cluster;
  for (let i = 0; i < NAMESPACES; i++) await kubernetes.createNamespace(`team-${i}`);
  const account = await operatorAccount(kubernetes, 'default', true);
  const pipelines = Array.from({ length: count }, (_, i) => pipelineOf(`p${i}`, `team-${i % NAMESPACES}`, tap.address));
  await eachOf(pipelines, 8, (pipeline) => kubernetes.api.create(pipeline));

  const stopped = new AbortController();
  /** Calls back with each object of a kind, now and whenever it changes. */
  const follow = (kind: string, see: (object) => void) =>
    void kubernetes.api.follow(kind, stopped.signal, {
      list: (objects) => objects.forEach(see),
      event: (_type, object) => see(object),
    });
  const ready = new Set<string>();
  follow('SyncPipeline', (pipeline) => {
    const { metadata, status } = pipeline;
    const holds = status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    ready[holds && status.observedGeneration === metadata.generation ? 'add' : 'delete'](keyOf(pipeline));
  });

  return {
    ...{ kubernetes, tap, account, pipelines, ready, follow },
    async stop() {
      stopped.abort();
      tap.stop();
      await Promise.all([cluster.stop(), kafka.kill()]);
    },
  };
}
