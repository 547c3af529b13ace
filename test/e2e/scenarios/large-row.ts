import { PATIENCE, type Shop } from '../../cluster/canal/shop.js';
import type { Fixture } from '../../cluster/fixture.js';
import { waitFor } from '../../cluster/wait.js';

/** With its columns' names and types, a record of about 1,350,613 bytes. */
export const insertLargeRow = (shop: Shop, id: number) =>
  shop.sql("INSERT INTO orders VALUES (?, 'large', REPEAT('x', 1350213))", [id]);

/** Waits until `kubectl describe` gives the record's size and the value to set. */
export async function describedCure(t: Fixture) {
  const [, bytes, size] = await waitFor(
    'kubectl describe to explain the stall',
    async () => {
      const text = (await t.kubectl('describe', 'syncpipeline', 'logs')).replace(/\s+/g, ' ');
      return /a record of (\d+) bytes[^:]*: set maxMessageSize: (\w+)/.exec(text);
    },
    PATIENCE,
  );
  return { bytes: Number(bytes), size };
}
