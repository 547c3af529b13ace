import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { createFixture, type Fixture } from '../cluster/fixture.js';
import { startKafka } from '../cluster/kafka.js';
import { repository } from '../cluster/process.js';
import { sharedCluster } from '../cluster/shared.js';
import { waitFor } from '../cluster/wait.js';

/** Every rate and count of the incident is divided by this. Durations are not. */
export const SCALE = 250;
export const THREAD_RATE = 10_000 / SCALE;
export const POD_RATE = 25_000 / SCALE;
/** The incident's 148M unread records, at 2.6M a minute. */
export const BACKLOG_MINUTES = 57;

export const HOT = ['xx-order', 'xx-user'];
const perMinute: [number, string[]][] = [
  [1_000_000, HOT],
  [40_000, ['catalog', 'checkout', 'media', 'promo']],
  [30_000, ['basket', 'billing', 'delivery', 'inventory', 'mobile', 'query', 'returns', 'voucher']],
  [20_000, ['ads', 'audit', 'chat', 'edge', 'login', 'loyalty', 'mail', 'profile', 'rating', 'support']],
];
/** Records a second, by topic. */
export const LOAD = new Map(
  perMinute.flatMap(([rate, names]) =>
    names.map((name) => [name.replace(/^(xx-)?/, 'xx-'), rate / 60 / SCALE] as const),
  ),
);
export const TOTAL_LOAD = sum(LOAD.values());

export function sum(numbers: Iterable<number>) {
  return [...numbers].reduce((a, b) => a + b, 0);
}

/** A broker of its own with the incident's topics, over an hour of back-dated records, and the load still arriving. */
export async function startIncident({ namespace, unreadMinutes, timeScale, groups = ['logstash'] }) {
  const [cluster, kafka] = await Promise.all([sharedCluster(), startKafka()]);
  const t = await createFixture({ cluster, kafka, namespace, timeScale, prefix: 'xx-', groupId: 'logstash' });
  t.standInRates(THREAD_RATE, POD_RATE);
  await t.admin.createTopics({
    topics: [...LOAD.keys()].map((topic) => ({ topic, numPartitions: 3 })),
    waitForLeaders: false,
  });

  async function seed(from: number, to: number) {
    for (const [topic, rate] of LOAD)
      await t.producer.send(topic, Math.round((rate * (to - from)) / 1000), { from, to });
  }
  const now = Date.now();
  await seed(now - 62 * 60_000, now - unreadMinutes * 60_000);
  for (const group of groups) await t.markRead(group);
  await seed(now - unreadMinutes * 60_000, now);
  // What would have arrived while we were seeding. A gap here would be the hour's lowest rate, and add no partitions.
  for (const [topic, rate] of LOAD) {
    for (let from = now, to = Date.now(); to - from > 500; [from, to] = [to, Date.now()]) {
      await t.producer.send(topic, Math.round((rate * (to - from)) / 1000), { from, to });
    }
    t.producer.rate(topic, rate);
  }
  return t;
}

/** examples/backlog.yaml with this cluster's addresses, and `capacity` scaled as the load is. */
export function manifestFor(t: Fixture) {
  const manifest = parse(readFileSync(join(repository, 'examples/backlog.yaml'), 'utf8'));
  manifest.metadata.namespace = t.namespace;
  manifest.spec.kafka.bootstrapServers = [t.kafka.address];
  manifest.spec.elasticsearch.hosts = [t.sink.url];
  manifest.spec.capacity = { ...manifest.spec.capacity, threadRate: `${THREAD_RATE}/s`, podRate: `${POD_RATE}/s` };
  return manifest;
}

/** The consumer groups that have members, once all are Stable with `members` of them in all. */
export function stableGroups(t: Fixture, members: number) {
  return waitFor(
    `${members} members in stable groups`,
    async () => {
      const ids = (await t.admin.listGroups()).groups.map(({ groupId }) => groupId);
      const groups = (await t.admin.describeGroups(ids)).groups.filter((group) => group.members.length > 0);
      expect(groups.map(({ state }) => state).filter((state) => state !== 'Stable')).to.be.empty;
      expect(sum(groups.map((group) => group.members.length))).to.equal(members);
      return groups;
    },
    300_000,
  );
}

/** The one manual step of a takeover: waits until status asks for the old pods to stop, and returns its words. */
export function askedToStop(t: Fixture, name: string) {
  return waitFor(
    'status to ask for the old pods to stop',
    async () => (await t.status(name)).findings?.find(({ code }) => code === 'StopOldConsumers')?.message,
    180_000,
  );
}

export const stopHandMade = (t: Fixture) => t.patch('Deployment', 'hand-made', { spec: { replicas: 0 } });
