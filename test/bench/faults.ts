import type { Fixture } from '../cluster/fixture.js';
import { withFixture } from '../cluster/scenarios.js';
import { dieAfterWrite, disturb, DISTURBANCES, editAtRandom, MOVES } from '../e2e/scenarios/disturbances.js';
import { growth, takeover } from '../e2e/scenarios/moves.js';
import { repartitionScenario } from '../e2e/scenarios/repartition.js';

/** ONLY=regex picks runs by name; AT_ONCE says how many share the cluster at a time. */
const only = new RegExp(process.env.ONLY ?? '');
const atOnce = Number(process.env.AT_ONCE ?? 3);
const SEEDS = [1, 2, 3, 4];
const total = { runs: 0, missing: 0, duplicates: 0, notConverged: 0 };

/** Gives what the run returned; nothing if it failed or was not picked. */
async function run<T extends { missing: number; duplicates: number }>(name: string, body: (t: Fixture) => Promise<T>) {
  if (!only.test(name)) return undefined;
  const began = Date.now();
  let result: T | undefined;
  let tally = { missing: 0, duplicates: 0 };
  const counted = async (t: Fixture) => {
    try {
      tally = result = await body(t);
    } catch (error) {
      await t.producer.pause();
      tally = t.tally();
      throw error;
    }
  };
  await withFixture(counted, { timeoutMs: 400_000 }).catch((error) => {
    total.notConverged++;
    console.log(`FAILED ${name}: ${error.message}`);
  });
  total.runs++;
  total.missing += tally.missing;
  total.duplicates += tally.duplicates;
  const seconds = Math.round((Date.now() - began) / 1000);
  console.log(`${name}: ${tally.missing} missing, ${tally.duplicates} duplicates, ${seconds} s`);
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
await inTurns([
  ...disturbed.filter(({ alone }) => !alone).map(({ job }) => job),
  ...SEEDS.map((seed) => () => run(`random edits, seed ${seed}`, (t) => editAtRandom(t, seed))),
]);

console.log(JSON.stringify(total));
process.exit(total.missing + total.notConverged > 0 ? 1 : 0);
