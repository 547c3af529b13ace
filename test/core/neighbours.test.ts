import { expect } from 'chai';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { Directory } from '../../src/controller/pipelines/directory.js';
import { managerOf, findNeighbours } from '../../src/core/model/neighbours.js';
import { literalStart } from '../../src/core/model/prefixes.js';
import { pipelineOf } from './groups/world.js';

const ours = { pipeline: pipelineOf({}, { creationTimestamp: '2026-02-01T00:00:00Z' }), clusterId: 'one' };
const older = (spec = {}, namespace = 'other') =>
  pipelineOf(spec, { name: 'first', namespace, creationTimestamp: '2026-01-01T00:00:00Z' });
const owns = (peer) => findNeighbours(ours, ['a'], [peer]).some(({ sameGroupId }) => sameGroupId === 'Older');

describe('neighbours', () => {
  it('finds the pipelines that apply our group id on the same cluster', () => {
    expect(owns({ pipeline: older(), clusterId: 'one' })).to.equal(true);
    expect(owns({ pipeline: older(), clusterId: 'two' })).to.equal(false);
    expect(owns({ pipeline: older({ mode: 'Observe' }), clusterId: 'one' })).to.equal(false);
    expect(findNeighbours({ pipeline: older(), clusterId: 'one' }, [], [ours])[0].sameGroupId).to.equal('Newer');
  });

  it('goes by the address until a cluster has answered, within what that address can mean', () => {
    expect(owns({ pipeline: older({}, 'shop') })).to.equal(true);
    expect(owns({ pipeline: older({}, 'other') })).to.equal(false);
  });

  it('lets another tenant hold a topic only once it reads from this Kafka', () => {
    const kafka = { bootstrapServers: ['kafka.infra:9092'] };
    const held = (mode, clusterId) => {
      const pipeline = older({ mode, topics: [{ pattern: '.*', ordering: 'Key' }], logstash: { groupId: 'other' } });
      const [us, them] = [ours.pipeline, pipeline].map((one) => ({ ...one, spec: { ...one.spec, kafka } }));
      return findNeighbours({ ...ours, pipeline: us }, ['a'], [{ pipeline: them, clusterId }]).length > 0;
    };
    expect([held('Observe'), held('Apply'), held('Observe', 'one'), held('Apply', 'one')]).to.eql([
      false,
      false,
      false,
      true,
    ]);
  });

  it('leaves a topic to a KafkaTopic unless that has the id of another', () => {
    const [far, near, fresh] = [
      { key: 'far', topicId: 'BBBBBBBBxyz' },
      { key: 'near', topicId: 'AAAAAAAAxyz' },
      { key: 'fresh' },
    ];
    expect([[far], [far, fresh, near], [far, fresh]].map((all) => managerOf(all, 'AAAAAAAA'))).to.eql([
      undefined,
      'near',
      'fresh',
    ]);
    expect(managerOf([far])).to.equal('far');
  });

  it('looks only at the pipelines whose topics may be ours', () => {
    const directory = new Directory();
    const put = (name, rule) => {
      const spec = {
        topics: [{ ordering: 'None', config: { 'retention.ms': '1' }, ...rule }],
        logstash: { groupId: name },
      };
      directory.update(name, { pipeline: pipelineOf(spec, { name }) });
    };
    for (let n = 0; n < 50; n++) put(`p${n}`, n % 2 ? { name: `team${n}-a` } : { pattern: `team${n}-.*` });
    const found = () =>
      directory.peersOf(ours.pipeline, ['team4-a', 'team5-a']).map(({ pipeline }) => pipeline.metadata.name);
    expect(found()).to.eql(['p4', 'p5']);
    put('p4', { pattern: 'elsewhere' });
    put('p6', { pattern: '.*-a' });
    directory.update('p5', undefined);
    expect(found()).to.eql(['p6']);
  });

  it('never takes a pattern to start with more than its matches do', () => {
    const piece = fc.constantFrom('a', 'b', '\\.', '.', '*', '?', '+', '{0,1}', '|', '(?i)', '(a)', '[ab]', '\\Q\\E');
    const names = ['', 'a', 'b', 'A', '.', 'aa', 'ab', 'ba', 'aB', 'a.', 'aba', 'a.b'];
    const property = fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
      const pattern = pieces.join('');
      let compiled;
      try {
        compiled = RE2JS.compile(pattern);
      } catch {
        return fc.pre(false);
      }
      expect(
        names.filter((name) => compiled.matches(name) && !name.startsWith(literalStart(pattern))),
        pattern,
      ).to.eql([]);
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
    expect(literalStart('shop\\.orders-.*')).to.equal('shop.orders-');
  });

  it('reports the stricter ordering of a shared topic', () => {
    const pipeline = older({ topics: [{ pattern: 'a.*', ordering: 'Key' }], logstash: { groupId: 'other' } });
    expect(findNeighbours(ours, ['a', 'b'], [{ pipeline, clusterId: 'one' }])[0].keyOrdered).to.deep.equal(['a']);
  });
});
