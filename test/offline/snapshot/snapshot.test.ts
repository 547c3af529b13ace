import { expect } from 'chai';
import fc from 'fast-check';
import { parse } from 'yaml';
import { snapshotText } from '../../../src/cli/snapshot-file.js';
import { review } from '../../../src/offline/audit/index.js';
import { emptyHistory } from '../../../src/core/sizing/measure/index.js';
import { observeSnapshot } from '../../../src/offline/snapshot/load.js';
import { replay } from '../../../src/offline/snapshot/replay.js';
import { takeSnapshot } from '../../../src/offline/snapshot/save.js';
import { pipelineWith, snapshotWith } from '../../cli/helpers.js';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const pipeline = pipelineWith({ capacity: { threadRate: '10k/s', podRate: '25k/s' } });
const reviewed = (seen, snapshot) => review({ pipeline, ...replay(pipeline, seen, snapshot) });
const planned = (file) => reviewed(observeSnapshot(pipeline, snapshotWith(file), NOW), snapshotWith(file));

describe('snapshots', () => {
  it('counts a written rate as sustained, and a sampled one only as far as it has lasted', () => {
    const topic = { name: 'a', partitions: 3, rate: '20k/s' };
    expect(planned({ topics: [topic] }).plan.topics[0].partitions).to.equal(6);
    expect(planned({ topics: [{ ...topic, sustainedRate: '1k/s' }] }).plan.topics[0].partitions).to.equal(3);
    expect(planned({ topics: [{ ...topic, sustainedRate: '20k/s' }] }).plan.topics[0].partitions).to.equal(6);
    expect(planned({ topics: [{ ...topic, readers: ['audit'] }] }).plan.topics[0].partitions).to.equal(3);
  });

  it('gives the core the figures that it states, and none that it does not', () => {
    const { measured } = planned({
      topics: [
        { name: 'a', partitions: 2, rate: '400/s', shares: [3, 1], consumeRate: '200/s', lag: [70, 0] },
        { name: 'b', partitions: 3, rate: '1/s', lag: 10 },
      ],
      groups: [{ name: 'main', members: [{ host: 'h', clientId: 'c' }] }],
    });
    const figures = (name) => measured.topics.get(name).partitions.map((p) => [p.produceRate, p.consumeRate, p.lag]);
    expect(figures('a')).to.deep.equal([
      [300, 150, 70],
      [100, 50, 0],
    ]);
    expect(measured.topics.get('b')).to.include({ lag: 10, consumeRate: undefined });
  });

  it('plans from the saved text what it planned from the readings', () => {
    const partition = fc.record({ rate: fc.nat(9000), lag: fc.nat(5e7), start: fc.nat(1e9), read: fc.nat(9000) });
    const topic = fc.record({ partitions: fc.array(partition, { minLength: 1, maxLength: 4 }), lasting: fc.boolean() });
    const property = fc.property(fc.array(topic, { minLength: 1, maxLength: 4 }), fc.boolean(), (topics, started) => {
      const at = (ago) => {
        const offsets = (partitions, of) => partitions.map((p) => BigInt(p.start + 1e8 + of(p)));
        const states = topics.map(({ partitions, lasting }, i) => ({
          name: `t${i}`,
          start: partitions.map((p) => BigInt(p.start)),
          end: offsets(partitions, (p) => -ago * p.rate),
          config: { 'retention.ms': lasting ? '604800000' : '600000' },
          otherReaders: [],
          past: [{ time: NOW - 3_600_000, offsets: offsets(partitions, (p) => (lasting ? -3600 * p.rate : 0)) }],
        }));
        const commits = topics.map(({ partitions }, i) => [`t${i}`, offsets(partitions, (p) => -p.lag - ago * p.read)]);
        const members = [
          { memberId: 'm', clientId: 'c', host: 'h', subscription: [], assignment: new Map([['t0', [0]]]) },
        ];
        const group = { groupId: 'logstash', state: 'Stable', members, commits: new Map(commits) };
        return {
          ...observeSnapshot(pipeline, { topics: [], groups: [] }, NOW - ago * 1000),
          topics: new Map(states.map((state) => [state.name, state])),
          groups: new Map(started ? [['main', group]] : []),
        };
      };
      const file = takeSnapshot(at(7), at(0), emptyHistory());
      const [live, saved] = [reviewed(at(0), snapshotWith(file)), planned(parse(snapshotText(file)))];
      expect([saved.plan, saved.steps, saved.findings]).to.deep.equal([live.plan, live.steps, live.findings]);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
