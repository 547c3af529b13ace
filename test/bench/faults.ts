import type { Fixture, FixtureOptions } from '../cluster/fixture.js';
import { KAFKA_VERSIONS, type KafkaVersion, startKafka } from '../cluster/kafka.js';
import { withFixture } from '../cluster/scenarios.js';
import { BROKER_FAULTS } from '../e2e/scenarios/brokers.js';
import { dieAfterWrite, disturb, DISTURBANCES, editAtRandom, MOVES, obstruct } from '../e2e/scenarios/disturbances.js';
import { growth, takeover } from '../e2e/scenarios/moves.js';
import { OBSTACLES } from '../e2e/scenarios/obstacles.js';
import { repartitionScenario } from '../e2e/scenarios/repartition.js';

/** ONLY=regex picks runs by name; AT_ONCE says how many share the cluster at a time. */
const only = new RegExp(process.env.ONLY ?? '');
const atOnce = Number(process.env.AT_ONCE ?? 3);
const SEEDS = [1, 2, 3, 4];
const total = { runs: 0, missing: 0, duplicates: 0, notConverged: 0, longestUnreadSeconds: 0 };
const MOST_UNREAD_SECONDS = 180;

type Tally = { missing: number; duplicates: number; unreadSeconds?: number };

/** Gives what the run returned; nothing if it failed or was not picked. */
async function run<T extends Tally>(name: string, body: (t: Fixture) => Promise<T>, fixture?: FixtureOptions) {
  if (!only.test(name)) return undefined;
  const began = Date.now();
  let result: T | undefined;
  let tally: Tally = { missing: 0, duplicates: 0 };
  const counted = async (t: Fixture) => {
    try {
      tally = result = await body(t);
    } catch (error) {
      await t.producer.pause();
      tally = t.tally();
      throw error;
    }
  };
  await withFixture(counted, { timeoutMs: 600_000, fixture }).catch((error) => {
    total.notConverged++;
    console.log(`FAILED ${name}: ${error.message}`);
  });
  total.runs++;
  total.missing += tally.missing;
  total.duplicates += tally.duplicates;
  total.longestUnreadSeconds = Math.max(total.longestUnreadSeconds, tally.unreadSeconds ?? 0);
  const seconds = Math.round((Date.now() - began) / 1000);
  console.log(
    `${name}: ${tally.missing} missing, ${tally.duplicates} duplicates, unread for ${tally.unreadSeconds} s, ${seconds} s`,
  );
  return result;
}

const together = (worker: () => Promise<void>) => Promise.all(Array.from({ length: atOnce }, worker));
async function inTurns(jobs: (() => Promise<unknown>)[]) {
  await together(async () => {
    while (jobs.length > 0) await jobs.shift()();
  });
}

// The number of writes is not known beforehand, so each change goes on until the operator outlives it.
for (const [name, scenario] of Object.entries({ ...MOVES, growth, takeover, repartition: repartitionScenario })) {
  let next = 1;
  await together(async () => {
    for (let died = true; died;) {
      const write = next++;
      const result = await run(`${name}, killed after write ${write}`, (t) => dieAfterWrite(t, scenario, write));
      died = result?.died ?? false;
      if (result && !died && write === 1) throw new Error(`${name}: the operator was never killed`);
    }
  });
}

const disturbed = Object.entries(DISTURBANCES).flatMap(([what, disturbance]) =>
  Object.entries(MOVES).map(([name, move]) => ({
    alone: disturbance.alone,
    job: () => run(`${name}, with ${what}`, (t) => disturb(t, move, disturbance)),
  })),
);
for (const { job } of disturbed.filter(({ alone }) => alone)) await job();
const obstructed = Object.entries(OBSTACLES).flatMap(([what, obstacle]) =>
  Object.entries(MOVES).map(
    ([name, move]) =>
      () =>
        run(`${name}, beside ${what}`, (t) => obstruct(t, move, obstacle), obstacle.realClock && { timeScale: 1 }),
  ),
);
await inTurns([
  ...obstructed,
  ...disturbed.filter(({ alone }) => !alone).map(({ job }) => job),
  ...SEEDS.map((seed) => () => run(`random edits, seed ${seed}`, (t) => editAtRandom(t, seed))),
]);

for (const version of Object.keys(KAFKA_VERSIONS) as KafkaVersion[])
  for (const [what, fault] of Object.entries(BROKER_FAULTS))
    for (const [name, move] of Object.entries(MOVES)) {
      const title = `${name} on Kafka ${version}, with ${what}`;
      if (!only.test(title)) continue;
      const kafka = await startKafka({ version, brokers: 3 });
      await run(title, (t) => disturb(t, move, fault), { kafka }).finally(kafka.kill);
    }

console.log(JSON.stringify(total));
const passed = total.runs > 0 && total.missing + total.notConverged === 0;
process.exit(passed && total.longestUnreadSeconds <= MOST_UNREAD_SECONDS ? 0 : 1);
