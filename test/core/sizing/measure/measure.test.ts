import { expect } from 'chai';
import { emptyHistory, measure, pastTimes, totalsOf } from '../../../../src/core/sizing/measure/index.js';
import { timingAt } from '../../../../src/core/model/timing.js';
import { START, World } from '../plan/world.js';

const reading = (topic = {}) => new World().topic('a', { rate: 3000, ...topic }).reader('main', ['a'], 1, 3);
const a = (world) => world.measured.topics.get('a');

describe('measure', () => {
  it('knows lag at once, and rates from 30 s', () => {
    const world = reading({ lag: 3e6 }).watch(20);
    expect(a(world)).to.include({ produceRate: undefined, consumeRate: undefined, lagSeconds: undefined });
    expect(a(world).lag).to.be.closeTo(3e6 - 20 * 22_000, 5);
    world.pass(10);
    const main = world.measured.groups.get('main');
    expect(main.produceRate).to.equal(3000);
    expect(main.consumeRate).to.be.closeTo(25_000, 1);
    expect(main.drainSeconds).to.be.closeTo(main.lag / 22_000, 0.1);
  });

  it('gives the same rates however irregular the passes are, and keeps few samples', () => {
    const world = reading();
    for (let i = 0; i < 600; i++) world.pass([0.05, 13, 0.5, 2, 45][i % 5]);
    expect(a(world).produceRate).to.be.closeTo(3000, 1);
    expect(a(world).sustainedRate()).to.be.closeTo(3000, 1);
    expect(world.history.samples.frames.length).to.be.below(45);
  });

  it('shortens every window by the one factor', () => {
    const world = reading();
    world.timing = timingAt(60);
    expect(a(world.watch(0.5, 0.5)).meanRate).to.equal(3000);
    expect(a(world.watch(61, 0.5)).sustainedRate()).to.equal(3000);
  });

  it('leaves the history that it is given as it was', () => {
    const world = reading().watch(60);
    const before = world.history;
    const copy = structuredClone(before);
    world.topic('b').watch(60);
    expect(before).to.deep.equal(copy);
  });

  it('dates the oldest unread record by its own samples', () => {
    const world = reading().watch(60);
    world.reader('main', ['a'], 0, 3).watch(120);
    world.topics.get('a').rate = 900_000;
    expect(a(world.watch(60)).lagSeconds).to.be.closeTo(180, 1);
  });

  it('reads a backfill as new, whatever its timestamps say', () => {
    const past = [{ time: START - 3_600_000, offsets: [0n, 0n, 0n] }];
    const world = reading({ rate: 0, past }).watch(600);
    expect(a(world)).to.include({ lagSeconds: 0, silentSeconds: 600 });
    world.topics.get('a').ends[0] += 1e7;
    world.pass(10);
    expect(a(world).lagSeconds).to.be.within(0, 10);
    expect(a(world).silentSeconds).to.equal(0);
  });

  it('estimates the age of a backlog from before its samples, up to the retention', () => {
    const idle = (topic) => a(new World().topic('a', { rate: 3000, lag: 3e6, ...topic }).watch(30)).lagSeconds;
    expect(idle({})).to.be.closeTo(1030, 1);
    expect(idle({ config: { 'retention.ms': '600000' } })).to.equal(600);
  });

  it('starts afresh for a re-created topic, and keeps the rates of the others', () => {
    const world = reading().topic('b', { rate: 30 }).watch(120);
    Object.assign(world.topics.get('a'), { ends: [5, 5, 5], read: [0, 0, 0] });
    world.pass(10);
    expect(a(world).produceRate).to.equal(undefined);
    expect(world.measured.topics.get('b').produceRate).to.equal(30);
    expect(a(world.watch(30)).produceRate).to.equal(3000);
  });

  it('keeps the rate through added partitions', () => {
    const world = reading().watch(120);
    for (const list of ['ends', 'read']) world.topics.get('a')[list].push(0, 0, 0);
    world.watch(20);
    expect(a(world).widened).to.equal(true);
    expect(a(world).produceRate).to.be.closeTo(3000, 1);
    expect(a(world).consumeRate).to.be.closeTo(3000, 1);
  });

  it('counts neither a commit by hand nor a rewind as consumption', () => {
    const world = reading({ lag: 3e6 }).reader('main', ['a'], 0, 3).watch(60);
    world.topics.get('a').read[0] += 900_000;
    world.topics.get('a').read[1] -= 900_000;
    expect(a(world.watch(10)).consumeRate).to.equal(0);
  });

  it('forgets its rates after a gap, a clock set back, or another cluster', () => {
    const changes = [(w) => (w.now += 3_600_000), (w) => (w.now -= 3_600_000), (w) => (w.clusterId = 'two')];
    for (const change of changes) {
      const world = Object.assign(reading(), { clusterId: 'one' });
      world.tamper = (observation) => (observation.clusterId = world.clusterId);
      change(world.watch(120));
      world.pass(10);
      expect(a(world).produceRate).to.equal(undefined);
    }
  });

  it('counts lag from the present reader, else from the furthest group', () => {
    const world = reading({ rate: 0, lag: 900 });
    const commits = new Map([['a', [1n, 1n, 1n].map(() => 1_000_000_200n)]]);
    world.tamper = ({ groups }) => groups.set('x', { groupId: 'logstash.sp.x', state: 'Empty', members: [], commits });
    expect(a(world.watch(0))).to.include({ reader: 'main', lag: 900 });
    world.workloads.clear();
    expect(a(world.watch(0))).to.include({ reader: 'x', lag: 300 });
  });

  it('leaves lag unknown before a first start, and a total unknown with any of its parts', () => {
    const world = new World().topic('a', { lag: 900 });
    world.tamper = ({ groups }) => groups.clear();
    expect(a(world.watch(30)).lag).to.equal(undefined);
    world.topic('b').pass(10);
    expect(totalsOf(world.measured, ['a']).produceRate).to.equal(0);
    expect(totalsOf(world.measured, ['a', 'b']).produceRate).to.equal(undefined);
  });

  it('calls a partition stuck after a minute with lag, an owner and no commit; an idle one never', () => {
    const world = reading({ shares: [0.5, 0.5, 0] }).watch(60);
    world.topics.get('a').frozen = [0];
    const stuck = () => a(world).partitions.map((partition) => partition.stuck);
    world.watch(50);
    expect(stuck()).to.deep.equal([false, false, false]);
    world.watch(20);
    expect(stuck()).to.deep.equal([true, false, false]);
  });

  it('counts rebalances, but not those of a resize', () => {
    const world = reading().watch(20);
    world.reader('main', ['a'], 3, 1).watch(20);
    expect(world.measured.groups.get('main')).to.include({ rebalances: 0, stableSeconds: 20 });
    world.tamper = ({ groups }) => (groups.get('main').state = 'Rebalancing');
    expect(world.watch(20).measured.groups.get('main')).to.include({ rebalances: 1, stableSeconds: undefined });
  });

  describe('the sustained rate', () => {
    const pastAt = (rate: number) =>
      pastTimes(emptyHistory(), START, timingAt()).map((time) => ({
        time,
        offsets: new Array(3).fill(BigInt(1e9 - (((START - time) / 1000) * rate) / 3)),
      }));
    const firstSight = (rate: number) => {
      const world = reading({ past: pastAt(rate) }).watch(0);
      delete world.topics.get('a').state.past;
      return world;
    };

    it('is the lowest 5-minute rate of the hour, and unknown before there is an hour', () => {
      const world = reading({ rate: 600 }).watch(900, 30);
      world.topics.get('a').rate = 3000;
      expect(a(world.watch(2400, 30)).sustainedRate()).to.equal(undefined);
      expect(a(world.watch(600, 30)).sustainedRate()).to.equal(600);
      expect(a(world.watch(900, 30)).sustainedRate()).to.equal(3000);
    });

    it('comes from timestamps at first sight, but never exceeds the rate measured now', () => {
      expect(a(firstSight(1500)).sustainedRate()).to.equal(undefined);
      expect(a(firstSight(1500).watch(30)).sustainedRate()).to.equal(1500);
      expect(a(firstSight(90_000).watch(30)).sustainedRate()).to.equal(3000);
      expect(a(firstSight(1500).watch(3900, 30)).sustainedRate()).to.equal(3000);
    });

    it('asks for the past at first sight, and once more for a new topic', () => {
      const world = firstSight(1500);
      const asks = () => pastTimes(world.history, world.now + 10_000, world.timing)?.length;
      expect(asks()).to.equal(undefined);
      world.topic('b').pass(10);
      expect(asks()).to.equal(12);
      world.pass(10);
      expect(asks()).to.equal(undefined);
    });

    it("is unknown while the traffic is Canal's catch-up", () => {
      const world = firstSight(3000).watch(30);
      const observation = { ...world.observe(), distrustRates: ['a'] };
      world.history = measure(world.history, { ...world, observation }).history;
      expect(a(world.watch(200)).sustainedRate()).to.equal(undefined);
      expect(a(world.watch(110)).sustainedRate()).to.equal(3000);
    });
  });
});
