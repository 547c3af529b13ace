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

/** Its consumers carry their position over, and commit what follows it. */
function recreated(world = running()) {
  world.recreate('a').pods.forEach((pod) => world.consume(pod));
  expect([world.delivered.get('a'), world.commits.get('main').get('a')]).to.deep.equal([
    [0n, 0n],
    [10n, 10n],
  ]);
  return world;
}

const recordOf = (world) => [...world.objects.values()].find(({ data }) => data?.ids !== undefined);

/** Passes until the rewind is made, while the pods of before read nothing. Gives the reasons of the Events. */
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

  it('is read from its start by the group that it was already moving to', () => {
    const world = running();
    world.pipeline = inGroup('own');
    world.pass();
    world.control();
    expect(world.layout()).to.deep.equal({ main: 'b' });
    expect(rewind(recreated(world)))
      .to.include('TopicRecreated')
      .and.not.include('OffsetsCopied');
    world.settle();
    expect([world.layout(), world.delivered.get('a')]).to.deep.equal([{ main: 'b', own: 'a' }, [10n, 10n]]);
  });

  it('is read from its start if its Deployment is deleted as well', () => {
    const world = recreated();
    world.objects.delete(`Deployment/${world.deployments()[0].metadata.name}`);
    world.settle();
    expect(world.delivered.get('a')).to.deep.equal([10n, 10n]);
  });

  it('pauses nothing while an autoscaler would undo that, and names it', () => {
    const world = recreated();
    const observation = world.observe();
    observation.workloads.get('main').scaledBy = 'HorizontalPodAutoscaler/cpu';
    const { steps, pending } = world.decide(observation).steps;
    expect(steps).to.deep.equal([]);
    expect(pending[0].waitingFor).to.include('remove HorizontalPodAutoscaler/cpu');
  });

  it('stops no pod if its readers were seen to let go of it', () => {
    const world = running();
    const [{ metadata }] = world.pods;
    world.topics.delete('a');
    world.commits.get('main').delete('a');
    world.pass();
    world.history = undefined;
    world.addTopic('a', 2, 10).settle();
    expect([world.delivered.get('a'), world.pods[0].metadata.name]).to.deep.equal([[10n, 10n], metadata.name]);
  });

  describe("under the user's own Deployment", () => {
    function theirs(world, declaresEarliest) {
      world.pipeline = pipelineOf({ groups: [{ name: 'main', scaleTargetRef: { name: 'theirs' } }] });
      const observation = world.observe();
      observation.workloads.get('main').target = { container: 'logstash', groupId: 'ls', declaresEarliest };
      return world.decide(observation).steps.steps;
    }

    it('is no first start, though the last commits went with it', () => {
      const world = running().recreate('a');
      world.commits.clear();
      world.deployments()[0].spec.replicas = 0;
      world.control();
      world.pods = [];
      expect(theirs(world, true)[0].changes[0].reason).to.equal('TopicRecreated');
    });

    it('stays on record while it is gone, if their pods would begin at the end of the next one', () => {
      const world = running();
      world.topics.delete('a');
      const records = (declaresEarliest) => theirs(world, declaresEarliest).flatMap(({ object }) => object?.data ?? []);
      expect([records(true), records(false)]).to.deep.equal([[{ ids: 'b id1\n' }], []]);
    });
  });

  it('is not suspected where the brokers begin or cease to give ids', () => {
    const world = running();
    const [{ metadata }] = world.pods;
    const topic = world.topics.get('a');
    for (const id of [undefined, topic.id]) {
      topic.id = id;
      expect(world.pass().steps).to.deep.equal([]);
    }
    recordOf(world).data.ids = '';
    topic.id = 'first';
    world.settle();
    expect([world.pods[0].metadata.name, world.replays]).to.deep.equal([metadata.name, 0]);
    expect(recordOf(world).data.ids).to.equal('a first\nb id1\n');
  });

  it('is not suspected from the ids of another Kafka cluster', () => {
    const world = running();
    recordOf(world).metadata.annotations['syncpipeline.dev/cluster-id'] = 'other';
    world.topics.get('a').id = 'mirrored';
    expect(world.pass().steps.map(({ object }) => object.data)).to.deep.equal([{ ids: 'a mirrored\nb id1\n' }]);
  });

  it('stalls a pipeline whose ids no ConfigMap would hold', () => {
    const world = running();
    world.topics.get('a').id = 'x'.repeat(2 ** 20);
    recordOf(world).data.ids = '';
    const { steps, findings } = world.pass();
    expect(steps).to.deep.equal([]);
    expect(findings.find(({ stalls }) => stalls).code).to.equal('PipelineTooLarge');
  });
});
