import { expect } from 'chai';
import type { Fixture } from '../../cluster/fixture.js';
import { waitFor } from '../../cluster/wait.js';
import { findingOf, settlesAs } from './witness.js';

/** A change made while numbered records flow. The operator is running before `setUp`. */
export interface Scenario {
  /** Fails unless nothing was lost, and gives the count. Default: every numbered record arrives. */
  verify?(t: Fixture): Promise<{ missing: number; duplicates: number }>;
  setUp(t: Fixture): Promise<unknown>;
  trigger(t: Fixture): Promise<unknown>;
  /** Waits for the end state. */
  settle(t: Fixture): Promise<unknown>;
}

/** Topics `hot` and `cold`, the first with whatever `hot` says. Far below capacity, so only edits change the plan. */
export const specOf = (t: Fixture, hot: object = {}) => ({
  topics: [
    { name: `${t.prefix}hot`, ordering: 'None', ...hot },
    { pattern: `${t.prefix}.*`, ordering: 'None' },
  ],
  capacity: { threadRate: '10k/s', podRate: '25k/s' },
  logstash: { startFrom: 'Earliest' },
});

export async function startFlow(t: Fixture) {
  for (const name of ['hot', 'cold']) t.producer.rate(await t.createTopic(name, 2), 50);
}

export const flowing = (t: Fixture, more = 200) => {
  const before = t.tally().delivered;
  return waitFor('records to arrive', () => t.tally().delivered > before + more, 120_000);
};

export const TOGETHER = { main: 'cold,hot: 1 × 2' };
export const APART = { main: 'cold: 1 × 2', own: 'hot: 1 × 2' };

export async function running(t: Fixture, hot: object, layout: Record<string, string>) {
  await startFlow(t);
  await t.applyPipeline(specOf(t, hot));
  await settlesAs(t, layout);
  await flowing(t);
}

export const split: Scenario = {
  setUp: (t) => running(t, {}, TOGETHER),
  trigger: (t) => t.applyPipeline(specOf(t, { group: 'own' })),
  settle: (t) => settlesAs(t, APART),
};

export const merge: Scenario = {
  setUp: (t) => running(t, { group: 'own' }, APART),
  trigger: (t) => t.applyPipeline(specOf(t, { group: 'main' })),
  settle: (t) => settlesAs(t, TOGETHER),
};

export const growth: Scenario = {
  setUp: (t) => running(t, {}, TOGETHER),
  trigger: (t) => t.applyPipeline(specOf(t, { partitions: { min: 6 } })),
  async settle(t) {
    await settlesAs(t, { main: 'cold,hot: 1 × 6' });
    expect(await t.partitionsOf(`${t.prefix}hot`)).to.equal(6);
    await t.producer.send(`${t.prefix}hot`, 20, { partition: 5 });
  },
};

export const takeover: Scenario = {
  async setUp(t) {
    for (const name of ['hot', 'cold']) await t.producer.send(await t.createTopic(name, 2), 10);
    await t.markRead();
    await t.startHandMade({ replicas: 1, threads: 2 });
    for (const name of ['hot', 'cold']) t.producer.rate(t.prefix + name, 50);
    await flowing(t);
  },
  trigger: (t) => t.applyPipeline({ ...specOf(t, { group: 'own', partitions: { min: 4 } }), logstash: {} }),
  async settle(t) {
    await findingOf(t, 'StopOldConsumers');
    expect(await t.partitionsOf(`${t.prefix}hot`), 'partitions while the old pods read').to.equal(2);
    expect(await t.list('Deployment'), 'Deployments while the old pods read').to.have.length(1);
    await t.patch('Deployment', 'hand-made', { spec: { replicas: 0 } });
    await settlesAs(t, { main: 'cold: 1 × 2', own: 'hot: 1 × 4' });
  },
};
