import { expect } from 'chai';
import { failureOf } from '../../../src/controller/pipelines/failures.js';
import { failure, onTopic } from '../../../src/io/kafka/errors.js';
import { MetadataReader } from '../../../src/io/kafka/metadata.js';

describe("Kafka's errors", () => {
  const stateOf = (code) => failureOf(failure(code, onTopic('create', 'a'))).state;

  it('stall a pipeline only where trying again is of no use', () => {
    const passing = [3, 5, 6, 7, 13, 14, 15, 16, 19, 41, 56, 60, 74, 75, 78, 88, 89];
    expect(passing.filter((code) => stateOf(code) !== 'Reconciling')).to.eql([]);
    expect([17, 37, 38, 40, 44].filter((code) => stateOf(code) !== 'Stalled')).to.eql([]);
  });

  it('include metadata without brokers, which says nothing of topics', async () => {
    const answer = { brokers: [], controller: -1, topics: [{ name: 'a', error: 3, partitions: [] }] };
    const link = { offers: () => false, send: async () => answer };
    const reader = new MetadataReader({ bootstrap: async () => link }, () => {});
    expect(await reader.layout(['a']).catch((error) => error)).to.include({ reason: 'Unreachable', transient: true });
  });
});
