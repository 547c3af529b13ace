import { expect } from 'chai';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { eventOf, findingOf, morePasses, settlesAs } from './scenarios/witness.js';

/** The tests' clock runs ten times as fast: `maxLag: 600s` is 60 s, and a shrink waits 30 s. */
const CAPACITY = { threadRate: '100/s', podRate: '100/s' };
/** With a filter, the stand-in spends its time there, and a loaded machine does not read as a slow sink. */
const LOGSTASH = { startFrom: 'Earliest', filter: 'mutate { add_tag => ["seen"] }' };
const LONG = 240_000;

/** One topic of two partitions, read by one pod that can do 100 records a second. */
async function start(t, rate: number, capacity = {}) {
  const topic = await t.createTopic('a', 2);
  t.standInRates(100, 100);
  const operator = await t.startOperator();
  await t.applyPipeline({
    topics: [{ name: topic, ordering: 'Key' }],
    capacity: { ...CAPACITY, ...capacity },
    logstash: { ...LOGSTASH, threadsPerPod: 1 },
  });
  await settlesAs(t, { main: 'a: 1 × 1' });
  await waitFor('the pod to join', async () => (await t.status()).groups[0].members === 1, LONG);
  t.producer.rate(topic, rate);
  return { topic, operator };
}

const pin = (t, text: string | null) =>
  t.patch('SyncPipeline', 'logs', { metadata: { annotations: { 'syncpipeline.dev/replicas': text } } });
const resizesOf = async (t) => (await t.events()).filter(({ reason }) => reason === 'GroupResized');
const groupOf = async (t, name = 'main') => (await t.status()).groups.find((group) => group.name === name);

scenarios('sizing', { concurrency: 5, timeoutMs: 480_000 }, (scenario) => {
  scenario('grows when traffic doubles, keeps within maxLag, and shrinks when it falls back', async (t) => {
    const { topic } = await start(t, 80, { maxLag: '600s', catchUpWithin: '5m' });
    await waitFor('a measured rate', async () => (await groupOf(t)).produceRate, LONG);
    t.producer.rate(topic, 160);
    let oldest = 0;
    const until = (what: string, replicas: number) =>
      waitFor(
        what,
        async () => {
          const group = await groupOf(t);
          oldest = Math.max(oldest, group.lagSeconds ?? 0);
          return group.replicas === replicas && group.members === replicas;
        },
        LONG,
      );
    await until('a second pod', 2);
    t.producer.rate(topic, 40);
    await until('one pod again', 1);

    expect(oldest).to.be.within(10, 60);
    const [up, down, ...more] = (await resizesOf(t)).map(({ message }) => message);
    expect(up).to.match(/behind and losing ground; .* a pod does 100\/s \(declared\)/);
    expect(down).to.include('no more was needed for');
    expect(more).to.deep.equal([]);
    await t.expectAllDelivered();
  });

  scenario('neither shrinks nor grows while the sink fails', async (t) => {
    const { topic, operator } = await start(t, 10, { maxLag: '200s' });
    await pin(t, 'main=2');
    await settlesAs(t, { main: 'a: 2 × 1' });
    await waitFor('both pods to join', async () => (await groupOf(t)).members === 2, LONG);
    await t.editPipeline({ topics: [{ name: topic, ordering: 'None', partitions: { min: 4, max: 4 } }] });
    await eventOf(t, 'PartitionsAdded');
    t.sink.faults.itemStatus = 429;
    await waitFor('the sink to be named', async () => (await t.status()).bottleneck?.stage === 'Elasticsearch', LONG);
    await pin(t, null);

    // A pass takes a second, so these outlast the 30 s after which this little traffic would lose a pod.
    await morePasses(operator, 35);
    t.producer.rate(topic, 250);
    await waitFor('lag well past maxLag', async () => (await groupOf(t)).lagSeconds > 25, LONG);
    expect(await groupOf(t)).to.include({ replicas: 2 });
    expect((await groupOf(t)).reason).to.include('held while the output is');
    expect(await resizesOf(t)).to.have.length(1);

    await t.producer.pause();
    t.sink.faults = {};
    await t.expectAllDelivered(LONG);
  });

  scenario('cures a backlog with no capacity given, and keeps what it learned over a restart', async (t) => {
    const [hot, cold] = [await t.createTopic('hot', 1), await t.createTopic('cold', 1)];
    t.standInRates(100, 1000);
    const operator = await t.startOperator();
    await t.producer.send(hot, 500);
    t.producer.rate(hot, 130);
    t.producer.rate(cold, 10);
    // Declared, so that the test need not last the hour that makes a measured rate sustained.
    const topics = [hot, cold].map((name) => ({ name, ordering: 'None', rate: name === hot ? '130/s' : undefined }));
    await t.applyPipeline({ topics, logstash: LOGSTASH });

    await waitFor('the hot topic to gain partitions', async () => (await t.partitionsOf(hot)) === 6, LONG);
    expect(await eventOf(t, 'MoveStarted', hot))
      .to.have.property('message')
      .that.not.includes('10k/s');
    await waitFor('the backlog to go', async () => (await groupOf(t, hot)).lagSeconds < 10, LONG);
    await t.expectAllDelivered();

    // With no traffic there is nothing to learn from, so the rate can only come from the saved state.
    expect((await groupOf(t, hot)).threadRate).to.include('learned');
    await operator.kill();
    await t.editPipeline({ capacity: { maxLag: '6m' } });
    await t.startOperator();
    await t.waitForCondition('Ready');
    const { threadRate } = await groupOf(t, hot);
    expect(threadRate).to.include('learned');
    expect(parseFloat(threadRate)).to.be.within(70, 130);
  });

  scenario('has the pods of a peak before it starts, and gives them back after it', async (t) => {
    await start(t, 30);
    await waitFor('a measured rate', async () => parseFloat((await groupOf(t)).produceRate) > 25, LONG);
    const begins = Date.now() + 35_000;
    const sale = { name: 'sale', start: new Date(begins).toISOString(), duration: '10s', lead: '20s', percent: 500 };
    await t.editPipeline({ capacity: { peaks: [sale] } });

    const added = await eventOf(t, 'GroupResized', 'in "sale"');
    expect(Date.parse(added.firstTimestamp)).to.be.within(begins - 21_000, begins);
    await waitFor('the pod to be given back', async () => (await resizesOf(t)).length === 2, LONG);
    expect(Date.now()).to.be.above(begins + 10_000);
    await settlesAs(t, { main: 'a: 1 × 1' });
    await t.expectAllDelivered();
  });

  scenario('empties a group pinned at zero, and replays it from a rewound offset', async (t) => {
    const { topic } = await start(t, 0);
    await t.producer.send(topic, 200);
    await t.expectAllDelivered();
    await pin(t, 'main=none');
    expect((await findingOf(t, 'PinInvalid')).message).to.include('main=none');

    await pin(t, 'main=0');
    await settlesAs(t, { main: 'a: 0 × 1' });
    await findingOf(t, 'GroupPinned');
    const partitions = [0, 1].map((partition) => ({ partition, offset: '0' }));
    await waitFor('the group to take a rewind', async () => {
      await t.admin.setOffsets({ groupId: t.groupId, topic, partitions });
      return true;
    });
    await pin(t, null);
    await waitFor('every record again', () => expect(t.tally()).to.include({ missing: 0, duplicates: 200 }), LONG);
  });
});
