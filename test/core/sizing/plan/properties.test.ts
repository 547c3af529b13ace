import { expect } from 'chai';
import fc from 'fast-check';
import { World } from './world.js';

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const upTo = (max: number) => fc.integer({ min: 1, max });
const bounds = (most: number) =>
  fc
    .tuple(maybe(upTo(most)), maybe(upTo(most)))
    .map(([min, max]) => (min > max ? { min: max, max: min } : { min, max }));
const rate = fc.oneof(fc.nat(2000), fc.nat(150_000));

const topic = fc.record({
  state: fc.record({ partitions: upTo(30), rate, lag: fc.oneof(fc.constant(0), fc.nat(1e8)) }),
  rule: fc.record({
    ordering: fc.constantFrom('None', 'None', 'Key'),
    rate: maybe(rate.map((perSecond) => `${perSecond}/s`)),
    partitions: bounds(60),
    group: fc.constantFrom(undefined, undefined, undefined, 'main', 'other'),
  }),
});
const cases = fc.record({
  topics: fc.array(topic, { minLength: 1, maxLength: 6 }),
  logstash: fc.record({ replicas: bounds(16), maxThreadsPerPod: maybe(upTo(48)), threadsPerPod: maybe(upTo(8)) }),
  capacity: fc.record({
    threadRate: fc.constantFrom(undefined, '3k/s', '10k/s'),
    podRate: fc.constantFrom(undefined, '8k/s', '25k/s'),
    maxPods: maybe(upTo(30)),
  }),
  present: maybe(fc.tuple(upTo(12), upTo(12))),
});

function worldOf({ topics, logstash, capacity, present }) {
  const names = topics.map((_, i) => `t${i}`);
  const rules = topics.map(({ rule }, i) => ({ name: names[i], ...rule }));
  const world = new World(JSON.parse(JSON.stringify({ topics: rules, logstash, capacity })));
  topics.forEach(({ state }, i) => world.topic(names[i], { ...state, stated: true }));
  if (present) world.reader('main', names, ...present);
  world.pass();
  return world;
}

const always = (title: string, check) =>
  it(title, () => {
    const numRuns = Number(process.env.PROPERTY_RUNS ?? 80);
    fc.assert(
      fc.property(cases, (given) => void check(worldOf(given), given)),
      { seed: 20270101, numRuns },
    );
  });

const totalOf = (plan, group) => plan.topics.reduce((sum, t) => sum + (t.group === group.name ? t.partitions : 0), 0);

describe('every plan', () => {
  always('puts each topic in one group', ({ plan }, { topics }) => {
    expect(plan.groups.flatMap((group) => group.topics).sort()).to.deep.equal(topics.map((_, i) => `t${i}`));
    for (const { name, group } of plan.topics)
      expect(plan.groups.find((g) => g.name === group).topics).to.include(name);
  });

  always('never lowers partitions, passes max, or reorders keys unasked', ({ plan }, { topics, capacity }) => {
    topics.forEach(({ state, rule: { ordering, partitions } }, i) => {
      const least = Math.max(state.partitions, partitions.min ?? 0);
      const mayGrow = ordering === 'None' && (capacity.threadRate ?? capacity.podRate);
      expect(plan.topics[i].partitions).to.be.within(least, Math.max(least, mayGrow ? (partitions.max ?? 48) : 0));
    });
  });

  always(
    'leaves no thread idle, and keeps to the bounds',
    (world, { logstash: { replicas, threadsPerPod }, capacity, present }) => {
      const { plan } = world;
      for (const group of plan.groups) {
        const total = totalOf(plan, group);
        const isLastResort = threadsPerPod && present;
        expect(group.replicas * group.threadsPerPod).to.be.within(1, isLastResort ? Infinity : total);
        expect(group.replicas).to.be.within(
          Math.min(replicas.min ?? 1, total),
          replicas.max ?? Math.max(12, replicas.min ?? 0),
        );
        expect(group.reason).to.not.match(/NaN|Infinity|undefined/);
      }
      if (plan.groups.reduce((sum, group) => sum + group.replicas, 0) > capacity.maxPods) {
        expect(world.finding('MaxPodsExceeded')).to.be.a('string');
        for (const group of plan.groups) expect(group.replicas).to.be.at.most(replicas.min ?? 1);
      }
    },
  );

  always('has threads × replicas = partitions whenever a divisor fits', (_, given) => {
    const { replicas, maxThreadsPerPod = 48 } = given.logstash;
    const capacity = { threadRate: '10k/s', podRate: '25k/s' };
    const topics = [{ ...given.topics[0], state: { ...given.topics[0].state, lag: 0 } }];
    const { plan } = worldOf({ topics, capacity, logstash: { replicas, maxThreadsPerPod }, present: undefined });
    const [{ partitions, demand }] = plan.topics;
    const fits = (pods: number) =>
      partitions % pods === 0 &&
      pods >= (replicas.min ?? 1) &&
      pods <= (replicas.max ?? Math.max(12, replicas.min ?? 0)) &&
      partitions / pods <= maxThreadsPerPod &&
      demand / 0.9 <= Math.min(pods * 25_000, partitions * 10_000);
    const smallest = Array.from({ length: partitions }, (_, i) => i + 1).find(fits);
    if (smallest) expect(plan.groups[0]).to.include({ replicas: smallest, threadsPerPod: partitions / smallest });
  });

  always('plans the same again once it has come true', (world, { logstash }) => {
    const end = ({ topics }) => [world.layout, topics.map(({ group, partitions }) => [group, partitions])];
    // Once it runs and is behind, a group with fixed threads has its last resort too.
    if (logstash.threadsPerPod) for (const topic of world.topics.values()) topic.read = [...topic.ends];
    const first = end(world.plan);
    expect(end(world.apply().pass())).to.deep.equal(first);
  });
});
