import { expect } from 'chai';
import { openShop, PATIENCE, type Shop } from '../../cluster/canal/shop.js';
import type { Fixture } from '../../cluster/fixture.js';
import { waitFor } from '../../cluster/wait.js';
import type { Scenario } from './moves.js';

/** Asks for more partitions, with writes under way. */
export async function askForPartitions(t: Fixture, shop: Shop, partitions: number) {
  shop.startWriting();
  await t.editPipeline({ topics: [{ name: shop.topic, ordering: 'Key', partitions: { min: partitions } }] });
}

export const spreadsOver = (t: Fixture, shop: Shop, partitions: number) =>
  waitFor(
    `Canal to write to ${partitions} partitions`,
    async () => {
      const ends = await t.admin.fetchTopicOffsets(shop.topic);
      return expect(ends.filter(({ high }) => Number(high) > 0)).to.have.length(partitions);
    },
    PATIENCE,
  );

const shops = new WeakMap<Fixture, Shop>();

/** A Canal topic goes from two partitions to four, under continuous inserts, updates and deletes. */
export const repartitionScenario: Scenario = {
  async setUp(t) {
    const shop = await openShop(t);
    shops.set(t, shop);
    await shop.apply();
    await shop.settled();
    await shop.keepWriting();
  },
  trigger: (t) => askForPartitions(t, shops.get(t), 4),
  async settle(t) {
    await spreadsOver(t, shops.get(t), 4);
    await shops.get(t).settled();
  },
  async verify(t) {
    const shop = shops.get(t);
    await shop.keepWriting();
    await shop.expectMirrored('a repartition');
    // A row that is written twice is still one document.
    return { missing: (await shop.differences()).length, duplicates: 0 };
  },
};
