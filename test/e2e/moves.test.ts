import { expect } from 'chai';
import { scenarios } from '../cluster/scenarios.js';
import { waitFor } from '../cluster/wait.js';
import { APART, flowing, growth, merge, running, specOf, split, takeover, TOGETHER } from './scenarios/moves.js';
import { eventOf, morePasses, settlesAs, startSabotaged, watchReaders, writesOf } from './scenarios/witness.js';

/** A rebalance may repeat the last moments. Starting a topic again would repeat all that `history` records. */
const history = 3000;
async function expectNoneMissingOrReplayed(t, timeoutMs?) {
  const { duplicates } = await t.expectAllDelivered(timeoutMs);
  expect(duplicates, 'duplicates').to.be.below(history);
}

async function withHistory(t) {
  await t.producer.send(`${t.prefix}hot`, history);
  await flowing(t, history);
  // What is delivered but not yet committed may be read again after any rebalance.
  await waitFor('the history to be committed', async () => {
    const [{ partitions }] = await t.admin.fetchOffsets({ groupId: t.groupId, topics: [`${t.prefix}hot`] });
    return partitions.reduce((sum, { offset }) => sum + Number(offset), 0) >= history;
  });
}

scenarios('moving topics, with numbered records flowing', { concurrency: 3 }, (scenario) => {
  scenario('misses no record in a split, growth and a merge, and is then quiet', async (t) => {
    const operator = await startSabotaged(t);
    const expectOneReader = watchReaders(t);
    await split.setUp(t);
    await withHistory(t);
    await split.trigger(t);
    await split.settle(t);
    await eventOf(t, 'OffsetsCopied', `${t.groupId}.sp.own`);
    await flowing(t);
    await merge.trigger(t);
    await merge.settle(t);
    await eventOf(t, 'GroupPaused');
    await growth.trigger(t);
    await growth.settle(t);
    await eventOf(t, 'PartitionsAdded', '2 → 6 partitions');
    await flowing(t);

    const childWrites = async () =>
      (await t.operatorWrites()).filter((write) => !/status|events/.test(JSON.stringify(write)));
    await morePasses(operator, 3);
    const before = [writesOf(t), await childWrites()];
    await morePasses(operator, 8);
    await operator.kill();
    await morePasses(await startSabotaged(t), 8);
    expect([writesOf(t), await childWrites()], 'writes of a settled pipeline, over a restart').to.deep.equal(before);
    await expectNoneMissingOrReplayed(t);
    expectOneReader();
  });

  scenario('misses no record after an edit, and a SIGKILL of the operator, in mid-move', async (t) => {
    let operator = await t.startOperator();
    const expectOneReader = watchReaders(t);
    await running(t, {}, TOGETHER);
    await withHistory(t);
    // A stopped pod cannot end, which holds the move at its second stage for as long as we need.
    const freeze = async () => {
      const pods = (await t.list('Pod')).map(({ metadata }) => metadata.name);
      for (const pod of pods) t.signal(pod, 'SIGSTOP');
      return () => pods.forEach((pod) => t.signal(pod, 'SIGCONT'));
    };
    const thaw = await freeze();
    await t.applyPipeline(specOf(t, { group: 'first' }));
    await eventOf(t, 'MoveStarted');
    await t.applyPipeline(specOf(t, { group: 'own' }));
    await waitFor('the new move to wait', async () =>
      (await t.status()).pending.some(({ step }) => /join group own/.test(step)),
    );
    await operator.kill();
    thaw();
    operator = await t.startOperator();
    await settlesAs(t, APART);
    await morePasses(operator, 1);
    await flowing(t);
    await expectNoneMissingOrReplayed(t);
    expectOneReader();
  });

  scenario('takes over a hand-made setup only once its pods have stopped', async (t) => {
    await t.startOperator();
    await takeover.setUp(t);
    await takeover.trigger(t);
    await takeover.settle(t);
    await flowing(t);
    await t.expectAllDelivered();
    expect((await t.list('Pod')).map(({ metadata }) => metadata.name).join()).not.to.include('check');
  });

  scenario('fails the check by a replay when the offset copy is left out', async (t) => {
    await startSabotaged(t, { LEAVE_OUT_COPY: '1' });
    await split.setUp(t);
    await withHistory(t);
    await split.trigger(t);
    await split.settle(t);
    await waitFor('the replay', () => t.tally().duplicates >= history);
    const verdict = await expectNoneMissingOrReplayed(t).catch((error) => error.message);
    expect(verdict).to.include('duplicates');
  });

  scenario('fails the check by missing records when it is left out and the reader starts at latest', async (t) => {
    await startSabotaged(t, { LEAVE_OUT_COPY: '1', READ_LATEST: '1' });
    await split.setUp(t);
    await split.trigger(t);
    await split.settle(t);
    const hot = `${t.prefix}hot`;
    const commits = () => t.admin.fetchOffsets({ groupId: `${t.groupId}.sp.own`, topics: [hot] });
    await waitFor('the new group to commit', async () =>
      (await commits())[0].partitions.every((p) => p.offset !== '-1'),
    );
    await t.producer.pause();
    const verdict = await expectNoneMissingOrReplayed(t, 3000).catch((error) => error.message);
    expect(verdict).to.include('every record to arrive');
    expect(t.tally().missing).to.be.above(0);
  });
});
