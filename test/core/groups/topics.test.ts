import { expect } from 'chai';
import { pipelineOf, World } from './world.js';

const named = (rule = {}, spec = {}) => pipelineOf({ topics: [{ name: 'a', ordering: 'None', ...rule }], ...spec });
function running(config = {}) {
  const world = new World(named()).addTopic('a', 2, 0, config);
  world.settle();
  world.produce();
  return world;
}

describe('topic settings', () => {
  const erasing = [
    [{}, { 'retention.ms': '86400000' }, 'those older than 1d'],
    [{ 'retention.ms': '-1' }, { 'retention.ms': '999999999999' }, 'those older than'],
    [{ 'retention.bytes': '-1' }, { 'retention.bytes': '1048576' }, 'down to 1Mi'],
    [{}, { 'cleanup.policy': 'compact' }, 'all but the last of each key'],
    [{}, { 'cleanup.policy': 'Delete, Compact' }, 'all but the last of each key'],
    [{ 'cleanup.policy': 'compact' }, { 'cleanup.policy': 'compact,delete' }, 'those past retention'],
  ];
  for (const [present, config, erased] of erasing)
    it(`holds back ${JSON.stringify(config)} until allowDataRemoval`, () => {
      const world = running(present);
      const before = world.topics.get('a').config;
      world.pipeline = named({ config });
      const [held] = world.settle().findings;
      expect(held).to.include({ code: 'DataRemovalHeld', stalls: true });
      expect(held.message).to.include('6 records').and.include(erased);
      expect(world.topics.get('a').config).to.deep.equal(before);
      world.pipeline = named({ config, allowDataRemoval: true });
      world.settle();
      expect(world.topics.get('a').config).to.include(config);
    });

  it('raises retention freely, never lowers a size limit, and sees through spelling', () => {
    const world = running({ 'min.cleanable.dirty.ratio': '1.0' });
    const config = { 'retention.ms': '-1', 'max.message.bytes': '1000', 'min.cleanable.dirty.ratio': '1' };
    world.pipeline = named({ config });
    const { steps, findings } = world.pass();
    expect(steps[0].topics).to.deep.equal([{ name: 'a', config: { 'retention.ms': '-1' } }]);
    expect(findings.map(({ code }) => code)).to.deep.equal(['SizeLimitKept']);
  });

  it('takes maxMessageSize to the consumers before the topics', () => {
    const world = running();
    const limit = () => world.topics.get('a').config['max.message.bytes'];
    world.pipeline = named({}, { maxMessageSize: '10Mi' });
    world.pass();
    world.pass();
    expect(limit()).to.equal('1048588');
    world.control();
    world.pass();
    expect(limit()).to.equal('10485760');
  });

  it("refuses a maxMessageSize that the broker's socket would drop", () => {
    const world = running();
    world.extra = { broker: { count: 1, config: { 'socket.request.max.bytes': '104857600' } } };
    world.pipeline = named({}, { maxMessageSize: '200Mi' });
    const { steps, findings } = world.pass();
    expect([steps.length, findings[0].code]).to.deep.equal([0, 'MessageSizeAboveBroker']);
  });

  it("leaves a setting to an older pipeline's other value", () => {
    const world = running();
    const config = new Map([['a', { 'retention.ms': '604800000' }]]);
    world.extra = { neighbours: [{ key: 'other/logs', keyOrdered: [], config }] };
    world.pipeline = named({ config: { 'retention.ms': '-1' } });
    expect(world.settle().findings[0].message).to.include('other/logs');
    expect(world.topics.get('a').config['retention.ms']).to.equal('604800000');
  });
});

describe('topics', () => {
  it('commits the start of a topic in the pass that creates it', () => {
    const { steps } = new World(named()).pass();
    expect(steps.map(({ action }) => action)).to.deep.equal(['createTopics', 'commit']);
    expect(steps[0].topics[0].partitions).to.equal(6);
  });

  for (const [kind, pipeline] of Object.entries({ named: named(), matched: pipelineOf() }))
    it(`only forgets its id when a ${kind} topic is deleted by someone else`, () => {
      const world = new World(pipeline).addTopic('a');
      world.settle();
      world.topics.delete('a');
      const { steps, findings } = world.pass();
      expect(steps.map(({ object }) => object?.data)).to.deep.equal([{ ids: '' }]);
      expect(findings[0]).to.include({ code: 'TopicDeleted', stalls: kind === 'named' });
    });

  it('stalls on another Kafka cluster', () => {
    const world = running();
    world.extra = { clusterId: 'two' };
    world.pipeline = named({ partitions: { min: 9 } });
    const { steps, findings } = world.pass();
    expect([steps.length, findings[0].code]).to.deep.equal([0, 'ClusterChanged']);
  });
});
