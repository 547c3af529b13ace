// The backlog incident under four setups. Name some of them as arguments to run only those.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import type { Fixture } from '../cluster/fixture.js';
import { memoryOf, type Operator } from '../cluster/operator.js';
import { waitFor } from '../cluster/wait.js';
import {
  askedToStop,
  BACKLOG_MINUTES,
  HOT,
  LOAD,
  manifestFor,
  SCALE,
  stableGroups,
  startIncident,
  stopHandMade,
  sum,
  TOTAL_LOAD,
} from './backlog-incident.js';
import { busyThreads, drainMinutes, LOG_MEMBER_IDS } from './backlog-layout.js';

const SECONDS = 60;
const cold = [...LOAD.keys()].filter((topic) => !HOT.includes(topic));

/** Each starts its consumers, and gives the number of members that Kafka must then show. */
const setups: Record<string, (t: Fixture) => Promise<{ members: number; operator?: Operator }>> = {
  async baseline(t) {
    await t.startHandMade();
    return { members: 8 * 24 };
  },
  async roundRobinOnly(t) {
    await t.startHandMade({ assignor: 'round_robin' });
    return { members: 8 * 24 };
  },
  async byHand(t) {
    const inputs = [
      ...HOT.map((topic) => ({ groupId: topic, topics: [topic], threads: 3 })),
      { groupId: 'logstash', topics: cold, threads: 1 },
    ];
    for (const { groupId, topics, threads } of inputs) {
      await t.admin.createPartitions({ topicPartitions: topics.map((topic) => ({ topic, count: 8 * threads })) });
      // These consumers start from `latest`, and would skip the first records of each new partition.
      const partitions = Array.from({ length: 8 * threads - 3 }, (_, i) => ({ partition: 3 + i, offset: '0' }));
      const offsets = topics.flatMap((topic) => partitions.map((partition) => ({ topic, ...partition })));
      await waitFor(`offsets for ${groupId}`, () => t.kafka.commit(groupId, offsets).then(() => true));
    }
    await t.startHandMade({ inputs });
    return { members: 8 * (3 + 3 + 1) };
  },
  async operator(t) {
    await setups.baseline(t);
    await stableGroups(t, 8 * 24);
    const operator = await t.startOperator();
    const { name } = (await t.apply(manifestFor(t))).metadata;
    await askedToStop(t, name);
    await stopHandMade(t);
    const stopped = Date.now();
    await t.waitForCondition('Settled', { status: 'True' }, name, 600_000);
    const { groups } = await t.status(name);
    console.log(`  settled ${Math.round((Date.now() - stopped) / 1000)} s after the old pods were told to stop`);
    for (const group of groups)
      console.log(
        `  ${group.name}: ${group.partitions} partitions, ${group.replicas} × ${group.threadsPerPod} threads`,
      );
    return { members: sum(groups.map((group) => group.replicas * group.threadsPerPod)), operator };
  },
};

async function measure(t: Fixture) {
  const [before, start] = [t.tally().delivered, performance.now()];
  let pods = 0;
  while (performance.now() - start < SECONDS * 1000) {
    pods = Math.max(pods, (await t.list('Pod')).filter(({ status }) => status.phase !== 'Succeeded').length);
    await sleep(1000);
  }
  const seconds = (performance.now() - start) / 1000;
  return { recordsPerSecond: Math.round((t.tally().delivered - before) / seconds), pods };
}

/** Replaces the pods with ones that have no speed limit, so that every record can be looked for within minutes. */
async function drain(t: Fixture) {
  await t.producer.pause();
  t.standInRates(Infinity, Infinity);
  for (const { metadata } of await t.list('Pod')) await t.delete('Pod', metadata.name);
  let [accepted, since] = [0, Date.now()];
  const finished = () => {
    if (t.sink.accepted !== accepted) [accepted, since] = [t.sink.accepted, Date.now()];
    return Date.now() - since > 90_000 || (Date.now() - since > 2000 && t.tally().missing === 0);
  };
  await waitFor('deliveries to end', finished, 1_800_000);
  const { missing, duplicates } = t.tally();
  return { missing, duplicates };
}

async function benchmark(name: string) {
  console.log(`${name}:`);
  const groups = name === 'byHand' ? ['logstash', ...HOT] : ['logstash'];
  const t = await startIncident({
    namespace: name.toLowerCase(),
    unreadMinutes: BACKLOG_MINUTES,
    timeScale: 1,
    groups,
  });
  try {
    t.runner.configure(t.namespace, { env: LOG_MEMBER_IDS });
    console.log(`  ${t.tally().missing} records unread`);
    const { members, operator } = await setups[name](t);
    const threads = await busyThreads(t, members);
    const { recordsPerSecond, pods } = await measure(t);
    const busyPods = new Set(threads.map(({ pod }) => pod)).size;
    const drainTime = (multiple: number) =>
      `${Math.round(drainMinutes(threads, multiple))} min`.replace('Infinity min', 'never');
    console.log(
      `  ${recordsPerSecond} records/s; ${busyPods} of ${pods} pods and ${threads.length} of ${members} threads busy`,
    );
    console.log(`  drain time: ${drainTime(1)} at this load, ${drainTime(2)} at twice it`);
    if (operator) console.log(`  the operator's memory: ${JSON.stringify(memoryOf(operator.pid))}`);
    return { recordsPerSecond, pods, busyPods, ...(await drain(t)) };
  } catch (error) {
    console.error(await t.report());
    throw error;
  } finally {
    await t.close();
    await t.kafka.kill();
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(setups);
expect(Object.keys(setups), 'the setups').to.include.members(names);
console.log(`The incident at 1/${SCALE}: ${Math.round(TOTAL_LOAD)} records/s in, ${SECONDS} s for each setup.`);
const results: Record<string, Awaited<ReturnType<typeof benchmark>>> = {};
for (const name of names) results[name] = await benchmark(name);

const { baseline, operator } = results;
const misses = [
  baseline && baseline.busyPods !== 3 && 'the baseline does not have 3 busy pods',
  baseline &&
    operator &&
    operator.recordsPerSecond < 2.9 * baseline.recordsPerSecond &&
    'the operator is under 2.9× the baseline',
  operator?.pods > 8 && 'the operator uses more than 8 pods',
  operator?.missing > 0 && 'records are missing',
].filter(Boolean);
for (const miss of misses) console.error(`Target missed: ${miss}.`);
console.log(JSON.stringify(results));
process.exit(misses.length ? 1 : 0);
