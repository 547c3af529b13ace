import { expect } from 'chai';
import { review } from '../../../src/offline/audit/index.js';
import { spreadOf, spreadText } from '../../../src/core/sizing/diagnose/spread.js';
import { observeSnapshot } from '../../../src/offline/snapshot/load.js';
import { replay } from '../../../src/offline/snapshot/replay.js';
import { pipelineWith, snapshotWith } from '../../cli/helpers.js';

const SOUND = {
  'retention.ms': 86_400_000,
  'max.message.bytes': 2 ** 20,
  'min.insync.replicas': 2,
  'segment.bytes': 2 ** 30,
};

function findings({ config, ...topic } = {}, spec = {}) {
  const pipeline = pipelineWith(spec);
  const entry = { partitions: 3, rate: '100/s', replicationFactor: 3, ...topic, config: { ...SOUND, ...config } };
  const snapshot = snapshotWith({ topics: ['a', 'b'].map((name) => ({ name, ...entry })) });
  return review({ pipeline, ...replay(pipeline, observeSnapshot(pipeline, snapshot, 0), snapshot) }).findings;
}
const peak = (percent) => ({
  capacity: { peaks: [{ name: 'sale', start: '2030-01-01T00:00:00Z', duration: '1h', percent }] },
});

describe('audit', () => {
  it('finds nothing in sound settings', () => expect(findings()).to.deep.equal([]));

  const cases = {
    TopicLimitTooLow: [{}, { maxMessageSize: '10Mi' }],
    MessageSizeUnset: [{}, { topics: [{ pattern: '.*', ordering: 'Key', format: 'CanalFlat' }] }],
    SizeChainBroken: [{ config: { 'segment.bytes': 1000 } }],
    LagNearRetention: [{ lag: 5_000_000 }],
    RetentionShort: [{ config: { 'retention.ms': 600_000 } }],
    SingleReplica: [{ replicationFactor: 1 }],
    NoSpareReplica: [{ replicationFactor: 2 }],
    AcksOnOneReplica: [{ config: { 'min.insync.replicas': 1 } }],
  };
  for (const [code, given] of Object.entries(cases))
    it(`reports ${code} once for topics that share it`, () => {
      const found = findings(...given);
      expect(found.map((finding) => finding.code)).to.deep.equal([code]);
      expect(found[0].message).to.match(/^a and b: /);
    });

  it('says whether a declared peak fits', () => {
    expect(findings({}, peak(200))[0].message).to.include('fits: it takes 1 pod, and the bounds allow 12');
    const codes = findings({ rate: '9k/s' }, peak(9000)).map(({ code }) => code);
    expect(codes).to.include('PeakBeyondBounds').and.not.include('PeakFits');
  });
});

describe('the spread of a group', () => {
  const group = (hostOf, isBusy) =>
    Array.from({ length: 192 }, (_, i) => [Math.floor(i / 24), i % 24]).map(([pod, thread]) => ({
      host: hostOf(pod),
      clientId: `logstash-${thread}`,
      assignment: new Map(isBusy(pod, thread) ? [['a', [0]]] : []),
    }));
  const range = (pod, thread) => pod < 3 && thread === 0;

  it('tells pods apart by host, or behind one host by repeated client ids', () => {
    for (const hostOf of [String, () => 'nat'])
      expect(spreadText(spreadOf(group(hostOf, range)))).to.equal('192 threads, 3 busy, 5 of 8 pods idle');
  });

  it('does not guess at idle pods that one host hides', () => {
    const scattered = (pod, thread) => pod < 3 && thread === pod;
    expect(spreadText(spreadOf(group(() => 'nat', scattered)))).to.equal('192 threads, 3 busy, in 8 pods');
  });
});
