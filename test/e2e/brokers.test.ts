import { expect } from 'chai';
import { startKafka } from '../cluster/kafka.js';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { BROKER_FAULTS } from './scenarios/brokers.js';
import { disturb } from './scenarios/disturbances.js';
import { APART, flowing, merge, specOf, startFlow } from './scenarios/moves.js';
import { findingOf, layoutOf, settlesAs } from './scenarios/witness.js';

let kafka;

// `make bench-faults` runs both moves and both faults on each version.
scenarios('three brokers of Kafka 2.8', { concurrency: 1, fixture: () => ({ kafka }) }, (scenario) => {
  before(async () => (kafka = await startKafka({ version: '2.8', brokers: 3 })));
  after(() => kafka.kill());

  scenario('end a merge while the coordinator is dead', (t) => disturb(t, merge, BROKER_FAULTS['a killed broker']));

  scenario('lose the one replica of a topic, and the other topics go on', async (t) => {
    const lone = `${t.prefix}lone`;
    await t.admin.createTopics({ topics: [{ topic: lone, replicaAssignment: [{ partition: 0, replicas: [3] }] }] });
    await startFlow(t);
    await t.startOperator();
    await t.applyPipeline(specOf(t));
    await settlesAs(t, { main: 'cold,hot,lone: 1 × 2' });

    await kafka.brokers[2].process.stop();
    expect((await findingOf(t, 'TopicLeaderless')).message).to.include(lone);
    await t.applyPipeline(specOf(t, { group: 'own' }));
    const layout = { ...APART, main: 'cold,lone: 1 × 2' };
    await waitFor('the split', async () => expect(await layoutOf(t)).to.eql(layout), 180_000);
    await flowing(t);
    await t.waitForCondition('Ready', { status: 'False', reason: 'TopicLeaderless' });
    await waitFor('a rate', async () => expect((await t.status()).summary.in).to.match(/\d\/s/));

    await kafka.brokers[2].start();
    await settlesAs(t, layout);
    await t.producer.send(lone, 10);
    await t.expectAllDelivered();
    expect((await t.events()).map(({ reason }) => reason).join()).not.to.match(/TopicDeleted|TopicRecreated/);
  });
});
