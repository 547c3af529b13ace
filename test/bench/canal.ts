// For how long a repartition stops the flow of rows, when there is no backlog. The clock is real.
import { setTimeout as sleep } from 'node:timers/promises';
import { openShop } from '../cluster/canal/shop.js';
import { withFixture } from '../cluster/scenarios.js';
import { askForPartitions, spreadsOver } from '../e2e/scenarios/repartition.js';

const result = { secondsStopped: 0, secondsInAll: NaN, rowsMissing: NaN };

await withFixture(
  async (t) => {
    const [shop] = await Promise.all([openShop(t), t.startOperator({ timeScale: 1 })]);
    await shop.apply();
    await shop.settled();
    await shop.keepWriting();
    await shop.expectMirrored('the start');

    const began = performance.now();
    await askForPartitions(t, shop, 4);
    let spread = false;
    const spreading = spreadsOver(t, shop, 4).finally(() => (spread = true));
    // The longest time in which Elasticsearch took no write, until it has taken one after Canal's return.
    let last = { writes: 0, at: began };
    for (let resumed = false; !resumed; await sleep(250)) {
      const wasSpread = spread;
      const { _all } = await shop.es.request('GET', `/${shop.indexOf('orders')}/_stats/indexing`);
      const now = { writes: _all.primaries.indexing.index_total, at: performance.now() };
      if (now.writes === last.writes) continue;
      result.secondsStopped = Math.max(result.secondsStopped, Math.round((now.at - last.at) / 100) / 10);
      [last, resumed] = [now, wasSpread];
    }
    await spreading;
    result.secondsInAll = Math.round((performance.now() - began) / 1000);
    result.rowsMissing = await shop.rowsMissing();
  },
  { timeoutMs: 900_000, fixture: { timeScale: 1 } },
);

console.log(JSON.stringify(result));
process.exit(result.secondsStopped < 60 && result.rowsMissing === 0 ? 0 : 1);
