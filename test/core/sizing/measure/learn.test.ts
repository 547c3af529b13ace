import { expect } from 'chai';
import { emptyHistory, loadHistory, saveHistory } from '../../../../src/core/sizing/measure/index.js';
import { World } from '../plan/world.js';

function world({ threads = 3, waiting = 0, capacity = {}, ...topic } = {}) {
  const result = new World({ capacity })
    .topic('a', { rate: 3000, lag: 1e7, ...topic })
    .reader('main', ['a'], 1, threads);
  return Object.assign(result, { speed: { thread: 2000, pod: 5000 }, waiting });
}
const ratesOf = ({ measured }) => {
  const { threadRate, podRate } = measured.groups.get('main');
  return [threadRate, podRate].map(({ perSecond, source }) => `${perSecond} ${source}`);
};
const ASSUMED = ['10000 assumed', '25000 assumed'];

describe('learning capacity', () => {
  it('learns both rates from a thread that is behind in a pod with time to spare', () => {
    expect(ratesOf(world({ threads: 1 }).watch(60))).to.deep.equal(ASSUMED);
    expect(ratesOf(world({ threads: 1 }).watch(120))).to.deep.equal(['2000 learned', '5000 learned']);
  });

  it('learns no thread rate under back-pressure, or from threads that keep up', () => {
    for (const topic of [{}, { lag: 0 }])
      expect(ratesOf(world(topic).watch(300))).to.deep.equal(['10000 assumed', '5000 learned']);
  });

  it('learns nothing from a nearly idle pod, a slow sink, a rebalance or pods without figures', () => {
    const rebalancing = world({ threads: 1 });
    rebalancing.tamper = ({ groups }) => (groups.get('main').state = 'Rebalancing');
    const mute = Object.assign(world({ threads: 1 }), { waiting: undefined });
    const slowSinks = [world({ waiting: 0.9 }), world({ waiting: 0.9, lag: 0 })];
    for (const each of [world({ rate: 30, lag: 0 }), ...slowSinks, rebalancing, mute])
      expect(ratesOf(each.watch(300))).to.deep.equal(ASSUMED);
  });

  it('follows a lasting change, but saves the same text through a small one', () => {
    const learning = world({ threads: 1 }).watch(300);
    const text = saveHistory(learning.history);
    learning.speed.thread = 2100;
    expect(saveHistory(learning.watch(600).history)).to.equal(text);
    learning.speed.thread = 1000;
    expect(learning.watch(1200).measured.groups.get('main').threadRate.perSecond).to.be.closeTo(1000, 120);
  });

  it('lets declared rates win, and then has nothing to save', () => {
    const declared = world({ threads: 1, capacity: { threadRate: '7/s', podRate: '9/s' } }).watch(200);
    expect(ratesOf(declared)).to.deep.equal(['7 declared', '9 declared']);
    expect(saveHistory(declared.history)).to.equal(undefined);
  });

  it('keeps learned rates over a restart', () => {
    const restarted = world({ threads: 1 }).watch(120);
    restarted.history = loadHistory(saveHistory(restarted.history));
    for (const seconds of [0, 40])
      expect(ratesOf(restarted.watch(seconds))).to.deep.equal(['2000 learned', '5000 learned']);
  });

  it('starts empty from saved text that is damaged or newer', () => {
    const negative = '{"version":1,"learned":[["main",{"podRate":-1}]]}';
    for (const text of [undefined, '', '{"version":1,"lea', 'null', '{"version":2,"learned":{}}', negative])
      expect(loadHistory(text)).to.deep.equal(emptyHistory());
  });
});
