import { expect } from 'chai';
import { pipelineOf, World } from './world.js';

const inGroup = (group?: string) =>
  pipelineOf({
    topics: [
      { name: 'a', ordering: 'None', group },
      { name: 'b', ordering: 'None' },
    ],
  });

function running() {
  const world = new World(inGroup()).addTopic('a').addTopic('b');
  world.settle();
  world.produce();
  world.settle();
  return world;
}

/** Its consumers have carried their position over, and committed it. The world fails if they go on from there. */
function recreated() {
  const world = running().addTopic('a', 2, 10);
  expect(() => world.consume(world.pods[0])).to.throw('a skipped from 0 to 3');
  return world;
}

/** Passes until there is nothing to write, while the pods of before read nothing. Gives the reasons of the Events. */
function rewind(world, most = Infinity) {
  const reasons = [];
  for (let round = 0; round < 20; round++) {
    const { steps } = world.pass(most);
    reasons.push(...steps.slice(0, most).flatMap(({ changes }) => changes.map(({ reason }) => reason)));
    if (reasons.includes('TopicRecreated')) break;
    world.control();
    world.pods = world.pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  }
  return reasons;
}

describe('a topic that is deleted and created again', () => {
  it('is read from its start, and the others from where they were', () => {
    const world = recreated();
    expect(rewind(world)).to.deep.equal(['GroupPaused', 'TopicRecreated', 'GroupResumed']);
    expect(Object.fromEntries(world.commits.get('main'))).to.deep.equal({ a: [0n, 0n], b: [3n, 3n] });
    world.settle();
    expect([world.delivered.get('a'), world.replays, world.pods.length]).to.deep.equal([[10n, 10n], 0, 1]);
  });

  it('is so after a crash at each write, too', () => {
    const world = recreated();
    expect(rewind(world, 1)).to.deep.equal(['GroupPaused', 'TopicRecreated']);
    world.settle();
    expect(world.delivered.get('a')).to.deep.equal([10n, 10n]);
  });

  it('moves to another group only after that', () => {
    const world = recreated();
    world.pipeline = inGroup('own');
    expect(rewind(world)).to.include('TopicRecreated').and.not.include('MoveStarted');
    world.settle();
    expect([world.layout(), world.delivered.get('a')]).to.deep.equal([{ main: 'b', own: 'a' }, [10n, 10n]]);
  });

  it('stops no pod if its readers were seen to let go of it, unless that is forgotten', () => {
    for (const forgets of [false, true]) {
      const world = running();
      const [pod] = world.pods;
      world.topics.delete('a');
      world.commits.get('main').delete('a');
      expect(world.pass().steps).to.deep.equal([]);
      if (forgets) world.history = undefined;
      world.addTopic('a', 2, 10).settle();
      expect([world.delivered.get('a'), world.pods.includes(pod)]).to.deep.equal([[10n, 10n], !forgets]);
    }
  });

  it('is not suspected where the brokers begin or cease to give ids', () => {
    const world = running();
    const [pod] = world.pods;
    const topic = world.topics.get('a');
    for (const id of [undefined, topic.id]) {
      topic.id = id;
      expect(world.pass().steps).to.deep.equal([]);
    }
    delete world.deployments()[0].metadata.annotations['syncpipeline.dev/topic-ids'];
    topic.id = 'first';
    world.settle();
    expect([world.pods, world.replays]).to.deep.equal([[pod], 0]);
  });
});
