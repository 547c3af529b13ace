// Seeded disruptions under load, counting documents in real Elasticsearch. SEED and ROUNDS change the run.
import { createFixture } from '../cluster/fixture.js';
import { startKafka } from '../cluster/kafka.js';
import { logstashKind } from '../cluster/logstash/image.js';
import { BROKER_RESTART, DISRUPTIONS } from '../e2e/scenarios/delivery/disruptions.js';
import { type Lane, recovers, startControl, startOurs, tally } from '../e2e/scenarios/delivery/lane.js';
import { logSource, rowSource } from '../e2e/scenarios/delivery/sources.js';
import { seeded } from '../seeded.js';

const seed = Number(process.env.SEED ?? 1);
const random = seeded(seed);
const kinds = [...DISRUPTIONS, { name: BROKER_RESTART, oursOnly: false, cause: async () => {} }];
const shuffled = () =>
  kinds
    .map((kind) => ({ kind, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ kind }) => kind);
const rounds = [...shuffled(), ...shuffled()].slice(0, Number(process.env.ROUNDS ?? Infinity));
const kafka = await startKafka();

/** Returns how many disruptions each lane met, and its tally. */
async function run(starts: ((t) => Promise<Lane>)[], plan: typeof rounds) {
  const fixtures = await Promise.all(starts.map(() => createFixture({ kafka })));
  try {
    const lanes = await Promise.all(starts.map((start, i) => start(fixtures[i])));
    for (const [number, { name, cause }] of plan.entries()) {
      const started = Date.now();
      if (name === BROKER_RESTART) await kafka.restart();
      await Promise.all(lanes.map((lane) => cause(lane).then(() => recovers(lane))));
      console.log(`${`${number + 1}`.padStart(3)}  ${name}: over in ${Math.round((Date.now() - started) / 1000)} s`);
    }
    const tallies = await Promise.all(lanes.map(tally));
    lanes.forEach(({ source }, i) => console.log(`     ${source.name}: ${JSON.stringify(tallies[i])}`));
    return tallies;
  } catch (error) {
    for (const t of fixtures) console.error(await t.report());
    throw error;
  } finally {
    await Promise.all(fixtures.map((t) => t.close()));
  }
}

console.log(
  `Logstash: ${logstashKind}. Seed ${seed}. Each disruption meets a pipeline of logs and one of Canal's rows.`,
);
const ours = await run([(t) => startOurs(t, logSource, seed), (t) => startOurs(t, rowSource, seed)], rounds);
console.log(
  'The control: the same logs and filter through the stock input, with each disruption that needs no operator.',
);
const forControl = rounds.slice(0, kinds.length).filter(({ oursOnly }) => !oursOnly);
const [control] = await run([(t) => startControl(t, logSource, seed)], forControl);

const total = (field: string) => ours.reduce((sum, counts) => sum + counts[field], 0);
const [missing, duplicates, rejectedLost] = ['missing', 'duplicates', 'rejectedLost'].map(total);
const runs = rounds.length * ours.length;
console.log(
  JSON.stringify({
    logstash: logstashKind,
    runs,
    missing,
    duplicates,
    rejectedLost,
    control: { missing: control.missing },
  }),
);
process.exit(missing + duplicates + rejectedLost === 0 && control.missing > 0 ? 0 : 1);
