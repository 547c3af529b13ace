import { expect } from 'chai';
import { neighboursOf } from '../../src/core/neighbours.js';
import { pipelineOf } from './steps/world.js';

const ours = { pipeline: pipelineOf({}, { creationTimestamp: '2026-02-01T00:00:00Z' }), clusterId: 'one' };
const older = (spec = {}, namespace = 'other') =>
  pipelineOf(spec, { name: 'first', namespace, creationTimestamp: '2026-01-01T00:00:00Z' });
const owns = (peer) => neighboursOf(ours, ['a'], [peer]).some(({ ownsGroupId }) => ownsGroupId);

describe('neighbours', () => {
  it('gives a group id to the older pipeline that applies it on the same cluster', () => {
    expect(owns({ pipeline: older(), clusterId: 'one' })).to.equal(true);
    expect(owns({ pipeline: older(), clusterId: 'two' })).to.equal(false);
    expect(owns({ pipeline: older({ mode: 'Observe' }), clusterId: 'one' })).to.equal(false);
    expect(neighboursOf({ pipeline: older(), clusterId: 'one' }, [], [ours])).to.deep.equal([]);
  });

  it('goes by the address until a cluster has answered, within what that address can mean', () => {
    expect(owns({ pipeline: older({}, 'shop') })).to.equal(true);
    expect(owns({ pipeline: older({}, 'other') })).to.equal(false);
  });

  it('reports the stricter ordering of a shared topic', () => {
    const pipeline = older({ topics: [{ pattern: 'a.*', ordering: 'Key' }], logstash: { groupId: 'other' } });
    expect(neighboursOf(ours, ['a', 'b'], [{ pipeline, clusterId: 'one' }])[0].keyOrdered).to.deep.equal(['a']);
  });
});
