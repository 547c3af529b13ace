import { expect } from 'chai';
import { type Gate, startGate } from '../../../cluster/elasticsearch/gate.js';
import { type Elasticsearch, elasticsearch, securedElasticsearch } from '../../../cluster/elasticsearch/index.js';
import type { Fixture } from '../../../cluster/fixture.js';
import type { Operator } from '../../../cluster/operator.js';
import { waitFor } from '../../../cluster/wait.js';
import { seeded } from '../../../seeded.js';
import { FILTER, type Source } from './sources.js';

export const PATIENCE = 300_000;

/** One source with the pods that read it. */
export interface Lane {
  t: Fixture;
  source: Source;
  es: Elasticsearch;
  gate: Gate;
  random: () => number;
  /** Selects its Logstash pods. */
  selector: string;
  operator?: Operator;
  /** Applies the pipeline with these changes. */
  change?(changes: { group?: string; replicas?: number }): Promise<unknown>;
  layout: { group: string; replicas: number };
}

async function laneOf(t: Fixture, es: Elasticsearch, makeSource, seed: number, selector: string): Promise<Lane> {
  // Logstash keeps its own intervals: a quicker commit would leave less to lose.
  t.runner.configure(t.namespace, { env: { STANDIN_TIME_SCALE: '1' } });
  const gate = await startGate(es);
  t.defer(gate.stop);
  const source = await makeSource(t, es, seeded(seed));
  return { t, es, source, gate, random: seeded(-seed), selector, layout: { group: 'main', replicas: 2 } };
}

/** Two pods of ours, with the manual's role and nothing set for safety. */
export async function startOurs(t: Fixture, makeSource, seed: number): Promise<Lane> {
  const lane = await laneOf(t, await securedElasticsearch(), makeSource, seed, 'app.kubernetes.io/component=logstash');
  await lane.es.login(t, 'first-password');
  await t.secret('writer', { password: 'first-password' });
  lane.change = (changes) => {
    const { group, replicas } = Object.assign(lane.layout, changes);
    const podTemplate = { spec: { containers: [{ name: 'logstash', resources: { limits: { memory: '800Mi' } } }] } };
    const spec = {
      logstash: { startFrom: 'Earliest', filter: FILTER, replicas: { min: replicas, max: replicas }, podTemplate },
      groups: group === 'main' ? [] : [{ name: group, replicas: { min: 1, max: 1 } }],
      elasticsearch: { hosts: [lane.gate.url], username: t.namespace, passwordSecretRef: { name: 'writer' } },
    };
    return lane.source.apply(spec, group);
  };
  lane.operator = await t.startOperator();
  await lane.change({});
  await t.waitForCondition('Settled', { status: 'True' }, 'logs', PATIENCE);
  lane.source.start();
  await recovers(lane);
  return lane;
}

/** The same records and filter through the stock input, with the settings that our pods have. */
export async function startControl(t: Fixture, makeSource, seed: number): Promise<Lane> {
  const lane = await laneOf(t, await elasticsearch(), makeSource, seed, 'app=hand-made');
  await t.startHandMade({
    ...{ topics: lane.source.topics, threads: 3, replicas: 2, assignor: 'round_robin', sinkUrl: lane.gate.url },
    options: 'auto_offset_reset => earliest isolation_level => read_committed',
    filter: FILTER,
    settings: 'pipeline.workers: 4',
    heap: '400m',
    // Logstash's own template has field types that this Elasticsearch lacks.
    outputOptions: 'manage_template => false',
  });
  lane.source.start();
  await recovers(lane);
  return lane;
}

export const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');

/** Waits until the lane's groups have committed all that is in Kafka now. */
export async function commitsAll({ t, source: { topics } }: Lane) {
  const ends = await waitFor('the ends', () => Promise.all(topics.map((topic) => t.admin.fetchTopicOffsets(topic))));
  const groups = [t.groupId, `${t.groupId}.sp.own`];
  const reached = async () => {
    const commits = (await Promise.all(groups.map((groupId) => t.admin.fetchOffsets({ groupId, topics })))).flat();
    const commitOf = (topic: string, partition: number) =>
      Math.max(
        0,
        ...commits
          .filter((of) => of.topic === topic)
          .flatMap((of) => of.partitions.filter((p) => p.partition === partition).map((p) => Number(p.offset))),
      );
    // The stock input may leave the marker of a transaction uncommitted.
    const behind = topics.flatMap((topic, i) =>
      ends[i].filter(
        ({ partition, high }) => commitOf(topic, partition) < Number(high) - Number(topic.endsWith('transactions')),
      ),
    );
    return expect(behind).to.be.empty;
  };
  await waitFor('the commits to catch up', reached, PATIENCE);
}

/** Every pod is ready, and what was waiting has been committed. */
export async function recovers(lane: Lane) {
  const { t, selector, operator } = lane;
  if (operator) await t.waitForCondition('Settled', { status: 'True' }, 'logs', PATIENCE);
  const allReady = async () => {
    const [pods, deployments] = await Promise.all([t.list('Pod', selector), t.list('Deployment')]);
    return pods.length === deployments.reduce((sum, { spec }) => sum + spec.replicas, 0) && pods.every(isReady);
  };
  await waitFor('every pod to be ready', allReady, PATIENCE);
  await commitsAll(lane);
}

/** How many of `keys` are left once each of `others` has cancelled one. */
function surplus(keys: string[], others: string[]) {
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  for (const key of others) counts.set(key, (counts.get(key) ?? 0) - 1);
  return [...counts.values()].reduce((sum, count) => sum + Math.max(count, 0), 0);
}

/** Stops the load, and compares the documents in Elasticsearch with the source. */
export async function tally(lane: Lane) {
  const { t, es, source } = lane;
  await source.stop();
  const { indexed, refused } = await source.expected();
  async function compare() {
    await commitsAll(lane);
    const stored = (await es.documents(source.index)).map(({ _source }) => source.keyOf(_source));
    const copies = await es.documents(`syncpipeline-rejected-${t.namespace}.logs_*`);
    const all = copies.map(({ _source }) => source.keyOf(JSON.parse(_source.document)));
    const kept = source.repeatsRecords ? [...new Set<string>(all)] : all;
    return {
      ...{ documents: indexed.length, refused: refused.length },
      ...{ missing: surplus(indexed, stored), duplicates: surplus(stored, indexed) + surplus(kept, refused) },
      rejectedLost: surplus(refused, kept),
    };
  }
  // Canal may still be sending, and the stock input commits ahead of its output. What is lost stays so.
  let counts = await compare();
  const isWhole = () => counts.missing + counts.duplicates + counts.rejectedLost === 0;
  if (!isWhole())
    await waitFor('the last documents', async () => ((counts = await compare()), isWhole()), 30_000).catch(() => {});
  return counts;
}
