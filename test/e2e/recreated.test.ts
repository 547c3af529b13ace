import { expect } from 'chai';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { specOf } from './scenarios/moves.js';
import { startTheirs } from './scenarios/theirs.js';
import { eventOf, settlesAs } from './scenarios/witness.js';

async function readThirty(t, topic) {
  await t.producer.send(topic, 30);
  await t.expectAllDelivered();
  await t.waitForCondition('Settled');
}

/** The pod sleeps through it, and so goes on from its old offset. It has done that before any operator looks. */
async function recreate(t, operator, name) {
  const topic = t.prefix + name;
  const pods = await t.list('Pod');
  const reads = (pod) => pod.metadata.annotations?.['syncpipeline.dev/topics']?.includes(topic) ?? true;
  const { metadata } = pods.find(reads);
  await operator.kill();
  await t.signal(metadata.name, 'SIGSTOP');
  await t.admin.deleteTopics({ topics: [topic] });
  await waitFor('the deletion', async () => expect(await t.admin.listTopics()).not.to.include(topic));
  await t.producer.send(await t.createTopic(name, 1), 100);
  await t.signal(metadata.name, 'SIGCONT');
  await waitFor('the pod to read on', () => t.tally().missing <= 40);
  await t.startOperator();
}

async function expectRewound(t) {
  await t.expectAllDelivered(120_000);
  expect((await eventOf(t, 'TopicRecreated')).message).to.include('is set to the start, so all 100 records are read');
  await t.waitForCondition('Settled');
}

scenarios('a topic that someone deletes and creates again misses no record', { concurrency: 3 }, (scenario) => {
  scenario('under our pods', async (t) => {
    const operator = await t.startOperator();
    await t.applyPipeline({ logstash: { startFrom: 'Earliest' } });
    await readThirty(t, await t.createTopic('a', 1));
    await recreate(t, operator, 'a');
    await expectRewound(t);
  });

  scenario('in mid-move', async (t) => {
    const operator = await t.startOperator();
    await t.createTopic('cold', 1);
    const topic = await t.createTopic('hot', 1);
    await t.applyPipeline(specOf(t));
    await readThirty(t, topic);

    // While its successor is not yet available the old pod reads on, though its Deployment has dropped the topic.
    const [{ metadata }] = await t.list('Deployment');
    await t.patch('Deployment', metadata.name, { spec: { minReadySeconds: 600 } });
    await t.applyPipeline(specOf(t, { group: 'own' }));
    await eventOf(t, 'MoveStarted');
    await recreate(t, operator, 'hot');
    await t.patch('Deployment', metadata.name, { spec: { minReadySeconds: 0 } });
    await expectRewound(t);
    await settlesAs(t, { main: 'cold: 1 × 1', own: 'hot: 1 × 1' });
  });

  scenario("under the user's own Deployment", async (t) => {
    const topic = await startTheirs(t, { partitions: 1 });
    const operator = await t.startOperator();
    await t.applyPipeline({ groups: [{ name: 'main', scaleTargetRef: { name: 'theirs' } }], elasticsearch: null });
    await waitFor('one pod, with our variables', async () => {
      const pods = await t.list('Pod');
      return expect(pods.map(({ spec }) => spec.containers[0].env?.at(-1).name)).to.deep.equal([
        'SYNCPIPELINE_THREADS',
      ]);
    });
    await readThirty(t, topic);
    await recreate(t, operator, 'a');
    await expectRewound(t);
  });
});
