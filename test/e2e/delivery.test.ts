import { expect } from 'chai';
import { scenarios } from '../cluster/scenarios.js';
import { DISRUPTIONS } from './scenarios/delivery/disruptions.js';
import { recovers, startControl, startOurs, tally } from './scenarios/delivery/lane.js';
import { logSource, rowSource } from './scenarios/delivery/sources.js';

async function after(lane, names) {
  for (const name of names) {
    await DISRUPTIONS.find((disruption) => disruption.name === name).cause(lane);
    await recovers(lane);
  }
  const counts = await tally(lane);
  expect(counts.refused).to.be.above(0);
  return counts;
}
const WHOLE = { missing: 0, duplicates: 0, rejectedLost: 0 };

// A sample of `make bench-delivery`.
scenarios('delivery under disruption', { concurrency: 3, timeoutMs: 900_000 }, (scenario) => {
  scenario('indexes every log record once', async (t) => {
    const names = [
      'SIGKILL with the sink down',
      'eviction with the sink at 429',
      'the password changes before the Secret does',
    ];
    expect(await after(await startOurs(t, logSource, 1), names)).to.include(WHOLE);
  });

  scenario("indexes every one of Canal's rows once", async (t) => {
    const names = [
      'SIGKILL while one record is split into thousands',
      'heap overflow with the sink slow',
      'a freeze past the session timeout',
    ];
    expect(await after(await startOurs(t, rowSource, 1), names)).to.include(WHOLE);
  });

  scenario('fails that check with the stock input', async (t) => {
    const counts = await after(await startControl(t, logSource, 1), ['eviction with the sink down']);
    expect(counts.missing).to.be.above(0);
  });
});
