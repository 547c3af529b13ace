import { expect } from 'chai';
import { emptyHistory, loadHistory, saveHistory } from '../../../../src/core/sizing/measure/index.js';
import { parsePipeline } from '../../../../src/api/parse.js';
import { peaksAhead } from '../../../../src/core/sizing/measure/peaks.js';
import { KNOWN, manifestOf, START, World } from './world.js';

const running = (replicas: number, topic = {}, spec = {}) =>
  new World(spec).topic('a', { partitions: 24, rate: 20_000, ...topic }).reader('main', ['a'], replicas, 24 / replicas);
const pods = (layouts: string[]) => layouts.map((layout) => Number(/: (\d+)x/.exec(layout)[1]));
const podsNow = (world) => world.pass().groups[0].replicas;

describe('plan: growing and shrinking', () => {
  it('grows when traffic doubles, keeps within maxLag, and shrinks when it falls back', () => {
    const world = running(1);
    expect(pods(world.run(600))).to.deep.equal([1]);
    world.topics.get('a').rate = 40_000;
    for (let minute = 0; minute < 30; minute++) {
      world.run(60);
      expect(world.measured.groups.get('main').lagSeconds).to.be.below(300);
    }
    expect(podsNow(world)).to.equal(2);
    world.topics.get('a').rate = 20_000;
    expect(pods(world.run(280))).to.deep.equal([2]);
    expect(pods(world.run(900))).to.deep.equal([2, 1]);
  });

  it('rides out a short burst', () => {
    const world = running(1);
    world.run(300);
    world.topics.get('a').rate = 60_000;
    world.run(60);
    world.topics.get('a').rate = 10_000;
    expect(pods(world.run(600))).to.deep.equal([1]);
  });

  it('grows a size at a time when pods are slower than it was told, and stays there', () => {
    const world = running(1);
    world.speed.pod = 8000;
    expect(pods(world.run(3600, 20))).to.deep.equal([1, 2, 3]);
  });

  it('lets fixed threads idle only as the last resort of a group that falls behind', () => {
    const world = running(
      6,
      { rate: 170_000, stated: true },
      { logstash: { threadsPerPod: 4 }, topics: [{ name: 'a', ordering: 'Key' }] },
    );
    expect(pods(world.run(2400, 30))).to.deep.equal([6, 12, 8]);
    expect(world.plan.groups[0].reason).to.include('8 threads idle');
    world.workloads.clear();
    expect(podsNow(world)).to.equal(6);
  });

  it('waits longer to shrink for each recent resize', () => {
    const world = running(1);
    for (const replicas of [2, 3, 4, 3, 2, 3, 4, 6]) world.reader('main', ['a'], replicas, 24 / replicas).pass(10);
    expect(pods(world.run(13 * 60))).to.deep.equal([6]);
    expect(pods(world.run(3 * 60))).to.deep.equal([6, 1]);
  });

  it('removes no pod for a lost history, nor in the pause of a merge', () => {
    const world = running(6).watch(200);
    world.history = emptyHistory();
    expect(pods(world.run(290))).to.deep.equal([6]);
    expect(podsNow(running(6).reader('main', ['a'], 0, 4, { pausedFrom: 6 }))).to.equal(6);
  });

  it('does not shrink below what its busy workers show', () => {
    const world = Object.assign(running(3), { speed: { thread: 10_000, pod: 8000 }, waiting: 0 });
    expect(pods(world.run(900))).to.deep.equal([3]);
  });

  const HOLDS = {
    'the output is failing': (world) => (world.inputs = { sinks: new Map([['main', 'failing']]) }),
    'the bottleneck is Elasticsearch': (world) => (world.inputs = { bottleneck: { stage: 'Elasticsearch' } }),
    'the group rebalances': (world) => (world.tamper = ({ groups }) => (groups.get('main').state = 'Rebalancing')),
    'a rollout is under way': (world) => (world.workloads.get('main').rolledOut = false),
    'an HPA scales it': (world) => (world.workloads.get('main').scaledBy = 'HorizontalPodAutoscaler/x'),
    'no commit moves': (world) => (world.topics.get('a').frozen = [...new Array(24).keys()]),
  };
  for (const [name, hold] of Object.entries(HOLDS))
    it(`neither grows nor shrinks while ${name}`, () => {
      for (const rate of [100, 150_000]) {
        const world = running(2, { rate });
        hold(world);
        expect(world.watch(900, 30).layout).to.equal('main 24: 2x12');
        expect(running(2, { rate }).watch(900, 30).layout).to.not.equal('main 24: 2x12');
      }
    });

  it("lets an edit of the bounds through a failing output's hold", () => {
    const world = running(2, {}, { logstash: { replicas: { min: 4 } } });
    HOLDS['the output is failing'](world);
    expect(podsNow(world)).to.equal(4);
  });

  it('holds a group that has fewer threads than threadsPerPod, for want of partitions', () => {
    const topics = [{ name: 'a', ordering: 'Key', rate: '60k/s' }];
    const world = new World({ topics, logstash: { threadsPerPod: 4 } }).topic('a').reader('main', ['a'], 1, 3);
    HOLDS['the output is failing'](world);
    expect(world.pass().groups[0].reason).to.include('held while the output is failing');
  });

  it('adds no pod for a stuck partition, even after a rebalance, or for one that outruns its thread', () => {
    const stuck = running(1);
    stuck.topics.get('a').frozen = [0];
    stuck.tamper = ({ groups, now }) => (groups.get('main').members[0].memberId += Math.floor(now / 600_000));
    expect(pods(stuck.run(3600, 30))).to.deep.equal([1]);
    expect(pods(running(1, { shares: [1] }).run(1800, 30))).to.deep.equal([1]);
  });

  it('starts with pods for a backlog that nobody has been reading', () => {
    const waiting = new World().topic('a', { partitions: 24, rate: 1000, lag: 1e8 });
    const emptied = running(1, { rate: 1000, lag: 1e8 }).reader('main', ['a'], 0, 24);
    for (const world of [waiting, emptied]) expect(world.watch(120).layout).to.equal('main 24: 3x8');
  });

  it('acts on a declared rate at once', () => {
    expect(podsNow(running(1, {}, { topics: [{ name: 'a', ordering: 'None', rate: '60k/s' }] }))).to.equal(3);
  });

  it('changes nothing for a named topic that someone deleted', () => {
    const world = running(6, {}, { topics: [{ name: 'a', ordering: 'None' }] });
    world.topics.clear();
    expect(world.pass().groups[0]).to.include({ replicas: 6, threadsPerPod: 4 });
  });

  describe('the pin', () => {
    const pinned = (text: string) => running(2).edit({}, { 'syncpipeline.dev/replicas': text });

    it('sets the pods whatever the bounds, and empties a group with zero', () => {
      const layouts = ['main=4', ' main = 24 ,', 'main=0', 'main=5'].map((text) => pinned(text).planned());
      expect(layouts).to.deep.equal(['main 24: 4x6', 'main 24: 24x1', 'main 24: 0x12', 'main 24: 5x4']);
    });

    for (const text of ['main=-1', 'main:3', 'main=2.5', 'main', 'main=1,main=3', 'main=99999', '3', 'Main=3'])
      it(`reports "${text}" and changes nothing`, () => {
        const world = pinned(text);
        expect(podsNow(world)).to.equal(2);
        expect(world.finding('PinInvalid')).to.include('Write it as main=3');
      });
  });
});

describe('plan: peaks', () => {
  const sale = { name: 'sale', start: '2027-01-01T09:00:00+08:00', duration: '1h', percent: 200 };
  const withPeaks = (peaks, more = {}) => ({ capacity: { ...KNOWN, peaks }, ...more });

  it('prepares groups and partitions at once, and pods from the lead', () => {
    const world = new World(withPeaks([sale])).topic('a', { rate: 1e6 / 60, stated: true }).topic('b');
    expect(world.planned()).to.equal('main 3: 1x3, a 12: 1x12');
    expect(world.plan.topics[0].partitionsReason).to.equal(
      '33.3k/s in "sale", doubled for room, needs 8 threads at 90% of 10k/s',
    );
    const at = (minutes: number) => Object.assign(world, { inputs: { at: START + minutes * 60_000 } }).planned();
    expect([44, 45, 119].map(at)).to.deep.equal(['1x12', '2x6', '2x6'].map((size) => `main 3: 1x3, a 12: ${size}`));
    expect(at(121)).to.equal('main 3: 1x3, a 6: 1x6');
  });

  it('multiplies the rate from before it, not its own traffic, over a restart too', () => {
    const world = running(1, {}, withPeaks([sale]));
    expect(pods(world.run(3600, 30))).to.deep.equal([1, 2]);
    world.topics.get('a').rate = 40_000;
    expect(pods(world.run(1800, 30))).to.deep.equal([2]);
    world.history = loadHistory(saveHistory(world.history));
    expect(world.watch(60).plan.groups[0].reason).to.include('40k/s');
    expect(world.measured.topics.get('a').beforePeak().rate).to.equal(20_000);
    expect(pods(world.run(1740, 30))).to.deep.equal([2]);
    world.topics.get('a').rate = 20_000;
    expect(pods(world.run(1200, 30))).to.deep.equal([2, 1]);
    expect(saveHistory(world.history)).to.equal(undefined);
  });

  it('multiplies the declared rate when it has no earlier one', () => {
    const topics = [{ name: 'a', ordering: 'None', rate: '30k/s' }];
    const world = running(2, { rate: 45_000 }, withPeaks([sale], { topics }));
    world.now = START + 70 * 60_000;
    expect(world.watch(120).plan.topics[0].demand).to.equal(60_000);
  });

  it('takes the highest of overlapping peaks', () => {
    const world = running(1, { stated: true }, withPeaks([sale, { ...sale, name: 'flash', percent: 300 }]));
    world.now += 3_600_000;
    expect(world.pass().groups[0]).to.include({ replicas: 3 });
  });

  it('says in advance that the bounds cannot carry it', () => {
    const message = (spec, topic = {}) =>
      running(1, { stated: true, ...topic }, spec)
        .watch(0)
        .finding('PeakBeyondBounds');
    expect(message(withPeaks([sale]))).to.equal(undefined);
    expect(message(withPeaks([sale], { logstash: { replicas: { max: 1 } } })))
      .to.include('"sale" (200%, from 2027-01-01T01:00:00Z)')
      .and.include('logstash.replicas.max is 1');
    expect(message({ capacity: { ...KNOWN, maxPods: 1, peaks: [sale] } })).to.include('needs 2 pods');
    const ordered = withPeaks([sale], { topics: [{ name: 'a', ordering: 'Key' }] });
    expect(message(ordered, { partitions: 3 })).to.include('need more partitions');
  });

  it('follows its time zone through clock changes', () => {
    const next = (schedule: string, time: string) => {
      const peak = { name: 'x', schedule, timeZone: 'Europe/Berlin', duration: 600_000, percent: 200, lead: 1 };
      return new Date(peaksAhead([peak], Date.parse(time))[0].start).toISOString().slice(0, 16);
    };
    expect(next('30 11 * * *', '2027-03-27T00:00Z')).to.equal('2027-03-27T10:30');
    expect(next('30 11 * * *', '2027-03-27T10:39Z')).to.equal('2027-03-27T10:30');
    expect(next('30 11 * * *', '2027-03-27T10:41Z')).to.equal('2027-03-28T09:30');
    // 02:30 is skipped in March and comes twice in October; the peak comes once on both days.
    expect(next('30 2 * * *', '2027-03-27T12:00Z')).to.match(/^2027-03-28T01:/);
    expect(next('30 2 * * *', '2027-10-30T12:00Z')).to.equal('2027-10-31T00:30');
    for (const time of ['00:45', '01:15', '01:35'])
      expect(next('30 2 * * *', `2027-10-31T${time}Z`)).to.equal('2027-11-01T01:30');
  });

  const daily = { start: undefined, schedule: '0 9 * * *' };
  for (const [field, peak] of [
    ['.start', { start: '2027-01-02T00:00:00' }],
    ['.start', { start: '2027-02-30T00:00:00Z' }],
    ['.schedule', { ...daily, schedule: '61 * * * *' }],
    ['.schedule', { ...daily, schedule: '0 0 30 2 *' }],
    ['.schedule', { ...daily, schedule: '0 0 9 * * *' }],
    ['.timeZone', { ...daily, timeZone: 'Asia/Atlantis' }],
    ['.timeZone', { timeZone: 'UTC' }],
    ['.percent', { percent: 2 }],
    ['.duration', { duration: '999999999d' }],
    ['', { schedule: '0 9 * * *' }],
    ['', { start: undefined }],
  ])
    it(`refuses ${JSON.stringify(peak)} by name`, () => {
      const { issues } = parsePipeline(JSON.parse(JSON.stringify(manifestOf(withPeaks([{ ...sale, ...peak }])))));
      expect(issues.map((issue) => issue.field)).to.deep.equal([`spec.capacity.peaks[0]${field}`]);
    });
});
