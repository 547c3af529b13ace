import { expect } from 'chai';
import { KNOWN, World } from './world.js';

const named = (rule = {}) => ({ topics: [{ name: 'a', ordering: 'None', ...rule }] });
const hot = (spec = {}, topic = {}) => new World(spec).topic('a', { rate: 20_000, stated: true, ...topic });

/** Two hot topics and 22 small ones, each of three partitions, `minutes` behind. */
function backlog(minutes: number, spec = {}) {
  const world = new World(spec);
  const add = (name, perMinute) => world.topic(name, { rate: perMinute / 60, lag: perMinute * minutes, stated: true });
  for (const name of ['order', 'user']) add(name, 1e6);
  for (let i = 0; i < 22; i++) add(`small-${i}`, 600_000 / 22);
  return world;
}

describe('plan: groups', () => {
  it('splits the hot topics off, and says why', () => {
    const world = backlog(0);
    expect(world.planned()).to.equal('main 3: 1x3, order 6: 1x6, user 6: 1x6');
    expect(world.plan.topics[0]).to.include({
      groupReason: '16.7k/s measured is 38% of the traffic, and more than one thread at 90% of 10k/s',
      partitionsReason: '16.7k/s sustained for an hour, doubled for room, needs 4 threads at 90% of 10k/s',
    });
    expect(world.plan.findings).to.deep.equal([]);
  });

  it('drains an old backlog with the fewest pods that are as fast as any', () => {
    const world = backlog(57);
    expect(world.planned()).to.equal('main 3: 2x3, order 6: 2x3, user 6: 2x3');
    expect(world.plan.groups[1].drainSeconds).to.be.closeTo(19e6 / (10_000 - 1e6 / 360), 1);
    expect(world.plan.groups[1].reason).to.include('more pods would not help; the backlog drains in 43m51s');
  });

  it('leaves the last topic in main, and one that is under a fifth of the traffic', () => {
    expect(hot().topic('b', { rate: 19_000, stated: true }).planned()).to.equal('main 6: 1x6, a 6: 1x6');
    const world = hot().topic('b', { rate: 90_000, stated: true }).topic('c');
    expect(world.pass().topics.map(({ group }) => group)).to.deep.equal(['main', 'b', 'main']);
  });

  it('keeps a split when the traffic is gone, and merges only by group', () => {
    const world = new World().topic('a').topic('b').reader('main', ['b'], 1, 3).reader('a', ['a'], 1, 3);
    expect(world.watch(600).layout).to.equal('main 3: 1x3, a 3: 1x3');
    world.edit({ topics: [{ pattern: '.*', ordering: 'None', group: 'main' }] });
    expect(world.planned()).to.equal('main 3: 1x3');
  });

  it('finishes a move after a restart: by the commits, or once the rate is known', () => {
    const world = new World().topic('a', { rate: 20_000 }).topic('b').reader('main', ['b'], 1, 3);
    expect(world.pass().topics[0].group).to.equal(undefined);
    expect(world.watch(30).plan.topics[0].group).to.equal('a');

    const copied = new World().topic('a').topic('b').reader('main', ['b'], 1, 3);
    copied.tamper = ({ groups }) => groups.set('a', { ...groups.get('main'), state: 'Empty', members: [] });
    expect(copied.pass().topics[0].group).to.equal('a');
  });

  it("splits nothing beside a user's Deployment, with a failing output, past maxPods or on Canal's catch-up", () => {
    const failing = hot().reader('main', ['a', 'b'], 1, 3);
    failing.inputs = { sinks: new Map([['main', 'failing']]) };
    const distrusted = hot();
    distrusted.tamper = (observation) => (observation.distrustRates = ['a']);
    const own = hot({ groups: [{ name: 'main', scaleTargetRef: { name: 'mine' } }] });
    for (const world of [own, failing, hot({ capacity: { ...KNOWN, maxPods: 1 } }), distrusted])
      expect(world.topic('b').pass().groups).to.have.length(1);
  });

  it("plans named topics offline, spreads a pattern's rate, and names a pattern that matches nothing", () => {
    const topics = [...named({ rate: '50k/s' }).topics, { pattern: 'x.*', ordering: 'None', rate: '30k/s' }];
    const world = new World({ topics });
    expect(world.planned()).to.equal('main 12: 3x4');
    expect(world.finding('PatternMatchesNothing')).to.include('x.*');
    world.topic('x1', { rate: 2, stated: true }).topic('x2', { stated: true });
    expect(world.pass().topics.map(({ demand }) => demand)).to.deep.equal([50_000, 15_001, 14_999]);
  });
});

describe('plan: partitions', () => {
  const partitions = (world) => world.pass().topics[0].partitions;

  it('keeps a count that suffices, and else climbs 6, 12, 24, 48, 120, 240', () => {
    const rates = [13_500, 13_501, 27_001, 54_001, 108_001, 216_001, 540_001];
    const counts = rates.map((rate) => partitions(hot(named({ partitions: { max: 500 } }), { rate })));
    expect(counts).to.deep.equal([3, 6, 12, 24, 48, 120, 240]);
    expect(partitions(hot({}, { partitions: 5 }))).to.equal(5);
  });

  it('starts a new topic at min, else 6, within max', () => {
    const counts = [{}, { min: 2 }, { max: 4 }].map((bounds) => partitions(new World(named({ partitions: bounds }))));
    expect(counts).to.deep.equal([6, 2, 4]);
  });

  it('adds none for lag or a spike', () => {
    expect(partitions(hot({}, { rate: 100, lag: 1e9 }))).to.equal(3);
    const world = new World().topic('a', { rate: 100 }).watch(3600, 60);
    world.topics.get('a').rate = 90_000;
    expect(partitions(world.watch(3000, 60))).to.equal(3);
    expect(partitions(world.watch(900, 60))).to.equal(24);
  });

  it('grows on a measured rate once a day, and on a declared one at once', () => {
    const world = hot();
    world.run(10);
    world.topics.get('a').rate = 50_000;
    expect(partitions(world.watch(23 * 3600, 3600))).to.equal(6);
    expect(partitions(world.edit(named({ rate: '100k/s' })))).to.equal(24);
    expect(partitions(world.edit({}).watch(3600, 3600))).to.equal(12);
  });

  const stranger = ({ groups }) => (groups.get('main').members[0].clientId = 'logstash-0');
  const HOLDS = [
    ['PartitionsHeldByOrder', 'ordering: Key', { rule: { ordering: 'Key' }, minWins: true }],
    [
      'PartitionsHeldByOrder',
      'compacted',
      { topic: { config: { 'cleanup.policy': 'compact,delete' } }, minWins: true },
    ],
    [
      'PartitionsHeldByOrder',
      'shop/rows',
      { tamper: (o) => o.neighbours.push({ key: 'shop/rows', keyOrdered: ['a'] }), minWins: true },
    ],
    ['PartitionsHeldByReaders', 'billing', { topic: { otherReaders: ['billing'] }, minWins: true }],
    ['OtherReadersUnknown', 'allowOtherReaders', { topic: { otherReaders: undefined }, minWins: true }],
    ['CapacityAssumed', 'capacity.threadRate', { spec: { capacity: {} }, minWins: true }],
    ['PartitionsManagedElsewhere', 'kafka/a', { topic: { managedBy: 'kafka/a' } }],
    ['PartitionsRecommended', 'Recommend', { spec: { kafka: { manage: { partitions: 'Recommend' } } } }],
    ['PartitionsHeldByStrangers', 'logstash', { tamper: stranger }],
    ['PartitionsHeldByStrangers', 'not ours', { tamper: ({ groups }) => (groups.get('main').state = 'Opaque') }],
    ['PartitionsHeldByTarget', 'TargetNotEarliest', { workload: { target: { container: 'logstash' } } }],
  ];
  for (const [code, words, { rule, spec, topic, tamper, workload, minWins }] of HOLDS)
    it(`holds them, and sizes for those there are: ${code}, ${words}`, () => {
      const world = hot({ ...named(rule), ...spec }, topic).reader('main', ['a'], 1, 3, workload);
      if (tamper) world.tamper = tamper;
      expect(world.planned()).to.equal('main 3: 1x3');
      expect(world.finding(code)).to.include('a should have 6 partitions, not 3').and.include(words);
      world.edit({ ...named({ ...rule, partitions: { min: 8 } }), ...spec });
      expect(partitions(world)).to.equal(minWins ? 8 : 3);
    });

  it('stops at max, and says what it wanted', () => {
    const world = hot(named({ partitions: { max: 4 } }));
    expect(partitions(world)).to.equal(4);
    expect(world.finding('PartitionsAtMax')).to.include('should have 6 partitions, not 4');
  });

  it('asks for an uncached look only when unknown readers are all that holds it', () => {
    const wants = (rule) => {
      const world = hot(named(rule), { otherReaders: undefined });
      world.tamper = (observation) => (observation.uncached = false);
      return world.pass().wantsUncached;
    };
    const rules = [{}, { ordering: 'Key' }, { partitions: { allowOtherReaders: true } }];
    expect(rules.map(wants)).to.deep.equal([true, false, false]);
  });

  it('takes a known pod rate as evidence, and shows the end of a takeover', () => {
    expect(partitions(hot({ capacity: { podRate: '5k/s' } }))).to.equal(12);
    const takeover = hot();
    takeover.tamper = ({ groups }) => (groups.get('main').state = 'Opaque');
    expect(partitions(takeover)).to.equal(6);
  });
});

describe('plan: pods and threads', () => {
  const sized = (partitions: number, rate: number, logstash = {}, topic = {}) => {
    const world = hot({ ...named({ ordering: 'Key' }), logstash }, { partitions, rate, ...topic });
    world.pass();
    return world;
  };

  it('takes the smallest divisor that carries the need', () => {
    const layouts = [22_500, 22_501, 91_000].map((rate) => sized(24, rate).layout);
    expect(layouts).to.deep.equal(['main 24: 1x24', 'main 24: 2x12', 'main 24: 6x4']);
    expect(sized(7, 30_000).layout).to.equal('main 7: 7x1');
    expect(sized(24, 1, { maxThreadsPerPod: 5 }).layout).to.equal('main 24: 6x4');
  });

  it('takes the closest fit with no idle thread where no divisor does, and says so', () => {
    const world = sized(23, 30_000, { replicas: { max: 4 } });
    expect(world.layout).to.equal('main 23: 2x11');
    expect(world.plan.groups[0].reason).to.include('22 threads is the closest fit to 23 partitions');
    expect(sized(3, 1, { replicas: { min: 5 } }).layout).to.equal('main 3: 3x1');
  });

  it('fits the busiest pod, not the average', () => {
    // Five pods would do on average, but one of them is dealt 10 of the 48 partitions.
    expect(sized(48, 110_000, { threadsPerPod: 4 }).layout).to.equal('main 48: 6x4');
    expect(sized(48, 105_000, { threadsPerPod: 4 }).layout).to.equal('main 48: 5x4');
  });

  it('names the bound that binds', () => {
    const limit = (logstash) => sized(6, 50_000, logstash).finding('GroupAtLimit');
    expect(limit({ replicas: { max: 2 } })).to.include('logstash.replicas.max is 2');
    expect(limit({ threadsPerPod: 1, replicas: { max: 3 } })).to.include('logstash.threadsPerPod is 1');
    expect(limit({})).to.equal(undefined);
  });

  it('blames no bound for a backlog that sits in one partition', () => {
    const world = new World().topic('a', { partitions: 6, rate: 17_800, stated: true });
    world.topics.get('a').ends[0] += 16_800_000;
    expect(world.planned()).to.equal('main 6: 1x6');
    expect(world.plan.groups[0].reason).to.include('one thread at most reads each partition');
    expect(world.finding('GroupAtLimit')).to.equal(undefined);
  });

  it('applies overrides by group, and names one that has no effect', () => {
    const groups = [
      { name: 'order', replicas: { min: 3 } },
      { name: 'user', capacity: { podRate: '10k/s' } },
      { name: 'usr', threadsPerPod: 1 },
    ];
    const world = backlog(0, { groups });
    expect(world.planned()).to.equal('main 3: 1x3, order 6: 3x2, user 6: 2x3');
    expect(world.finding('GroupOverrideUnused')).to.include('usr');
  });

  it('shares maxPods out, and says who goes short', () => {
    const world = backlog(57, { capacity: { ...KNOWN, maxPods: 5 } });
    expect(world.planned()).to.equal('main 3: 1x3, order 6: 2x3, user 6: 2x3');
    expect(world.finding('GroupAtLimit')).to.match(/^main .* capacity.maxPods is 5 and it wants 2 pods/);
  });
});
