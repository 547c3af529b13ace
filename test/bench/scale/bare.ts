import { PLACES } from '../../../src/controller/runtime/queue.js';
import { LABELS } from '../../../src/core/model/names.js';
import { timingAt } from '../../../src/core/model/timing.js';
import { KafkaPool } from '../../../src/io/kafka/index.js';
import { connectKube } from '../../../src/io/kube/index.js';
import { waitFor } from '../../cluster/wait.js';
import { eachOf, keyOf, LONGEST_MS, type Stage } from './stage.js';

/** What the operator has written for each pipeline, for the bare script to write again. */
export async function recordWrites({ kubernetes: { api } }: Stage, writes) {
  const records = new Map();
  for (const pipeline of await api.list('SyncPipeline')) {
    records.set(keyOf(pipeline), { status: pipeline.status, statusWrites: 0, children: [], events: [] });
  }
  for (const { resource, namespace, name } of writes) {
    if (resource === 'syncpipelines/status') records.get(`${namespace}/${name}`).statusWrites++;
  }
  for (const [kind, apiVersion] of Object.entries({
    ConfigMap: 'v1',
    Deployment: 'apps/v1',
    PodDisruptionBudget: 'policy/v1',
  })) {
    for (const { metadata, spec, data, immutable } of await api.list(kind, LABELS.pipeline)) {
      const { name, namespace, labels, annotations, ownerReferences } = metadata;
      const child = { apiVersion, kind, metadata: { name, namespace, labels, annotations, ownerReferences } };
      records.get(`${namespace}/${labels[LABELS.pipeline]}`).children.push({ ...child, spec, data, immutable });
    }
  }
  for (const { involvedObject, type, reason, message } of await api.list('Event')) {
    if (involvedObject.kind !== 'SyncPipeline') continue;
    records.get(keyOf({ metadata: involvedObject })).events.push({ type, reason, message });
  }
  return records;
}

/** Makes those writes through the same clients, which batch alike, with no reading or deciding. Gives the seconds. */
export async function runBare({ kubernetes, tap, account, pipelines, ready, follow }: Stage, records) {
  const kube = await connectKube({ kubeconfig: account.kubeconfig });
  const pool = new KafkaPool({ timing: timingAt() });
  const uids = new Map((await kubernetes.api.list('SyncPipeline')).map((one) => [keyOf(one), one.metadata.uid]));
  const onAvailable = new Map<string, () => void>();
  follow('Deployment', ({ metadata, status }) => {
    if (status?.availableReplicas > 0) onAvailable.get(`${metadata.namespace}/${metadata.labels[LABELS.pipeline]}`)();
  });

  const start = performance.now();
  const finishing = [];
  await eachOf(pipelines, PLACES, async ({ apiVersion, kind, metadata, spec }) => {
    const key = keyOf({ metadata });
    const { status, statusWrites, children, events } = records.get(key);
    const available = new Promise<void>((resolve) => onAvailable.set(key, resolve));
    const kafka = pool.connection({
      namespace: metadata.namespace,
      servers: [tap.address],
      credentials: {},
      readOnly: false,
    });
    await kafka.createTopics(spec.topics.map(({ name }) => ({ name, partitions: 1, config: {} })));
    const offsets = new Map(spec.topics.map(({ name }) => [name, [0n]]));
    // A new Kafka has no group coordinator at first.
    await waitFor('the commit', () => kafka.commit(spec.logstash.groupId, offsets).then(() => true));
    for (const child of children) {
      child.metadata.ownerReferences[0].uid = uids.get(key);
      await kube.apply(child);
    }
    for (const event of events)
      await kube.event({ apiVersion, kind, metadata: { ...metadata, uid: uids.get(key) } }, event);
    for (let left = statusWrites; left > 1; left--) {
      const conditions = status.conditions.map((condition) => ({ ...condition, status: 'False', message: `${left}` }));
      await kube.applyStatus({ apiVersion, kind, metadata, status: { ...status, conditions } });
    }
    finishing.push(
      available.then(() => waitFor('a status', () => kube.applyStatus({ apiVersion, kind, metadata, status }))),
    );
  });
  await Promise.all(finishing);
  await waitFor('the bare script to finish', () => ready.size === pipelines.length, LONGEST_MS);
  const seconds = (performance.now() - start) / 1000;
  pool.close();
  kube.close();
  return seconds;
}
