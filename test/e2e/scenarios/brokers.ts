import type { Fixture } from '../../cluster/fixture.js';
import { waitFor } from '../../cluster/wait.js';
import type { Disturbance } from './disturbances.js';

/** It leads the one partition of the offsets topic, so every group loses its coordinator with it. */
async function coordinatorOf({ admin, kafka }: Fixture) {
  const { topics } = await waitFor('the offsets topic', () =>
    admin.fetchTopicMetadata({ topics: ['__consumer_offsets'] }),
  );
  return kafka.brokers[topics[0].partitions[0].leader - 1];
}

/** For a Kafka of three brokers. The move must end while the broker is away. */
export const BROKER_FAULTS: Record<string, Disturbance> = {
  'a killed broker': {
    async strike(t) {
      const broker = await coordinatorOf(t);
      await broker.process.kill();
      t.defer(broker.start);
    },
  },
  'a frozen broker': {
    async strike(t) {
      const { process } = await coordinatorOf(t);
      process.signal('SIGSTOP');
    },
    // The test's own producer would wait for it for ever, if it is the first of its addresses.
    heal: ({ kafka }) => kafka.brokers.forEach(({ process }) => process.signal('SIGCONT')),
  },
};
