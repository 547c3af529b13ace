import { expect } from 'chai';
import fc from 'fast-check';
import type { Fixture } from '../../cluster/fixture.js';
import type { Operator } from '../../cluster/operator.js';
import { waitFor } from '../../cluster/wait.js';
import { metricOf, waitForPasses } from '../operator-metrics.js';
import { startSilentProxy } from '../silent-proxy.js';
import { flowing, merge, running, type Scenario, specOf, split, TOGETHER } from './moves.js';
import type { Obstacle } from './obstacles.js';
import { eventOf, goesQuiet, settlesAs, startSabotaged, watchReaders } from './witness.js';

/** Each run here changes a pipeline with records flowing, does it harm, and fails unless it ends well and quiet. */

async function finish(t: Fixture, scenario: Scenario, operator: Operator) {
  if (!scenario.verify) await flowing(t, 50);
  await goesQuiet(t, operator);
  const { missing, duplicates } = await (scenario.verify?.(t) ?? t.expectAllDelivered());
  return { missing, duplicates };
}

/** SIGKILL after the given write. `died` is false once the change takes fewer writes than that. */
export async function dieAfterWrite(t: Fixture, scenario: Scenario, write: number) {
  const readers = watchReaders(t);
  const doomed = await startSabotaged(t, { DIE_AFTER_WRITES: `${write}` });
  await scenario.setUp(t);
  doomed.signal('SIGUSR2');
  await waitFor('the count to start', () => t.operatorLog().includes('"armed"'));
  const successor = doomed.exited.then(() => startSabotaged(t));
  await scenario.trigger(t);
  await scenario.settle(t);
  const died = t.operatorLog().includes('"dying"');
  const counted = t.operatorLog().split('"armed"')[1].split('"wrote"').length - 1;
  expect(died, `a kill, after ${counted} writes`).to.equal(counted >= write);
  if (died) await successor;
  await doomed.kill();
  const tally = await finish(t, scenario, await successor);
  return { ...tally, ...readers(), died };
}

export interface Disturbance {
  /** It restarts a program that other tests share. */
  alone?: boolean;
  start?(t: Fixture): Promise<Operator>;
  /** Called once the move has begun. It may return the operator that goes on. */
  strike(t: Fixture, operator: Operator): Promise<Operator | void>;
  /** Called once the move has ended. */
  heal?(t: Fixture): unknown;
}

const leads = async (operator: Operator) => (await metricOf(operator, 'syncpipeline_leader')) === 1;
const replica = (t: Fixture) => startSabotaged(t, {}, { args: ['--leader-elect'] });
const proxies = new WeakMap();

export const DISTURBANCES: Record<string, Disturbance> = {
  'an API server restart': { alone: true, strike: (t) => t.kubernetes.restartApiServer() },
  'a broker restart': { alone: true, strike: async (t) => void (await t.kafka.restart()) },
  'silent watch connections': {
    async start(t) {
      const proxy = await startSilentProxy(Number(new URL(t.kubernetes.server).port));
      proxies.set(t, proxy);
      t.defer(proxy.stop);
      const kubeconfig = t.kubernetes.kubeconfigFor((await t.account()).token, t.namespace, `https://${proxy.address}`);
      return startSabotaged(t, {}, { kubeconfig });
    },
    async strike(t) {
      proxies.get(t).silence();
      proxies.get(t).resume();
    },
  },
  'a stale cache': { start: (t) => startSabotaged(t, { WATCH_DELAY_MS: '4000' }), strike: async () => {} },
  'a paused old leader': {
    start: replica,
    async strike(t, leader) {
      leader.signal('SIGSTOP');
      const successor = await replica(t);
      await waitFor('the standby to lead', () => leads(successor));
      await t.waitForCondition('Settled', { status: 'True' }, 'logs', 180_000);
      leader.signal('SIGCONT');
      await leader.exited;
      return successor;
    },
  },
  'deleted children': {
    strike: async (t) => void (await t.kubectl('delete', 'deploy,cm,pdb', '-l', 'syncpipeline.dev/pipeline=logs')),
  },
  'a deleted status': {
    strike: async (t) => void (await t.patch('SyncPipeline', 'logs/status', { status: null })),
  },
};

export const MOVES = { split, merge };

export async function disturb(t: Fixture, scenario: Scenario, { start = startSabotaged, strike, heal }: Disturbance) {
  const readers = watchReaders(t);
  const first = await start(t);
  await scenario.setUp(t);
  await scenario.trigger(t);
  await eventOf(t, 'MoveStarted');
  const operator = (await strike(t, first)) || first;
  await scenario.settle(t);
  heal?.(t);
  const tally = await finish(t, scenario, operator);
  return { ...tally, ...readers() };
}

/** Fails unless both topics are read for as long as the obstacle stands, and the move ends once it is gone. */
export async function obstruct(t: Fixture, move: Scenario, { place }: Obstacle) {
  const readers = watchReaders(t);
  const operator = await startSabotaged(t);
  await move.setUp(t);
  const cure = await place(t, move);
  const produced = new Map(t.producer.produced);
  await waitFor('what was produced so far', () => expect(t.sink.tally(produced)).to.include({ missing: 0 }), 180_000);
  await cure();
  await move.settle(t);
  return { ...(await finish(t, move, operator)), ...readers() };
}

const edit = fc.record({
  group: fc.constantFrom('main', 'own', 'other'),
  min: fc.integer({ min: 2, max: 4 }),
  passes: fc.integer({ min: 1, max: 8 }),
});

/** Five edits, each a few passes after the last, whatever is still under way. */
export async function editAtRandom(t: Fixture, seed: number) {
  const readers = watchReaders(t);
  const operator = await startSabotaged(t);
  await running(t, {}, TOGETHER);
  for (const { group, min, passes } of fc.sample(edit, { seed, numRuns: 5, unbiased: true })) {
    await t.applyPipeline(specOf(t, { group, partitions: { min } }));
    await waitForPasses(operator, passes);
  }
  await t.applyPipeline(specOf(t, { group: 'own', partitions: { min: 4 } }));
  await settlesAs(t, { main: 'cold: 1 × 2', own: 'hot: 1 × 4' });
  const tally = await finish(t, split, operator);
  return { ...tally, ...readers() };
}
