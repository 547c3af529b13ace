// The large row: one record stalls Canal, kubectl describe explains it, and one edit cures it. The clock is real.
import { openShop } from '../cluster/canal/shop.js';
import { logstashKind } from '../cluster/logstash/image.js';
import { withFixture } from '../cluster/scenarios.js';
import { describedCure, insertLargeRow } from '../e2e/scenarios/large-row.js';

const heading = (text: string) => console.log(`\n== ${text}\n`);
const say = (text: string) => console.log(`   ${text}`);
const secondsSince = (start: number) => Math.round((performance.now() - start) / 100) / 10;
const options = (namespace: string) => ({ timeoutMs: 900_000, fixture: { namespace, timeScale: 1 } });
const result = { secondsToDiagnose: NaN, secondsToRecover: NaN, rowsMissing: NaN, stalledWithDefaults: true };

heading('Starting MySQL, Kafka, Kubernetes and Elasticsearch');
say(`Canal: its real 1.1.7 libraries. Logstash: ${logstashKind}.`);

await withFixture(async (t) => {
  const [shop] = await Promise.all([openShop(t), t.startOperator({ timeScale: 1 })]);
  heading('A pipeline with maxMessageSize: 1Mi, the limit that Canal ships with');
  await shop.apply({ maxMessageSize: '1Mi' });
  await shop.settled();
  await shop.keepWriting();
  await shop.expectMirrored('the start');
  say('The index equals the table.');

  heading('One row of 1.35 MB, among ordinary writes');
  shop.startWriting();
  const inserted = performance.now();
  await insertLargeRow(shop, 500);
  const { size } = await describedCure(t);
  result.secondsToDiagnose = secondsSince(inserted);
  await shop.stopWriting();
  const { bottleneck, summary } = await t.status();
  say(`After ${result.secondsToDiagnose} s, kubectl describe says: ${bottleneck.message}`);
  say(`${(await shop.differences()).length} rows are missing or stale, while the lag in Kafka is ${summary.lag}.`);

  heading(`The one edit: maxMessageSize: ${size}`);
  const earlier = (await t.events()).length;
  const edited = performance.now();
  await t.editPipeline({ maxMessageSize: size });
  result.rowsMissing = await shop.rowsMissing();
  result.secondsToRecover = secondsSince(edited);
  for (const { reason, message } of (await t.events()).slice(earlier)) say(`${reason}: ${message}`);
  say(`After ${result.secondsToRecover} s, ${result.rowsMissing} rows differ between the table and the index.`);
}, options('incident'));

await withFixture(async (t) => {
  const [shop] = await Promise.all([openShop(t), t.startOperator({ timeScale: 1 })]);
  heading('The same row, with default settings');
  await shop.apply();
  await shop.settled();
  await insertLargeRow(shop, 500);
  await shop.keepWriting();
  const arrived = await shop.expectMirrored('the large row').then(
    () => true,
    () => false,
  );
  const log = await t.logs(`${await shop.canalName()}-0`);
  result.stalledWithDefaults = !arrived || log.includes('RecordTooLargeException');
  say(result.stalledWithDefaults ? 'It stalled Canal.\n' : 'It passes.\n');
}, options('defaults'));

console.log(JSON.stringify(result));
process.exit(result.secondsToDiagnose <= 60 && result.rowsMissing === 0 && !result.stalledWithDefaults ? 0 : 1);
