import { expect } from 'chai';
import { statusSchema } from '../../../src/api/status.js';
import { blindStatus, computeStatus } from '../../../src/core/status/index.js';
import { urgentFields, statusEvents } from '../../../src/core/status/news.js';
import { pipelineOf, World } from '../groups/world.js';

function status(world, previous?, generation = 1) {
  const observation = world.observe();
  const outcome = { pipeline: world.pipeline, observation, decision: world.decide(observation, world.history) };
  return statusSchema.parse(computeStatus(outcome, { previous, generation, now: world.now }));
}
/** The conditions that kstatus reads. */
const kstatus = ({ conditions }) =>
  conditions
    .filter(({ type }) => ['Ready', 'Reconciling', 'Stalled'].includes(type))
    .map(({ type, status: value, reason }) => `${type}=${value} ${reason}`);

function settled() {
  const world = new World().addTopic('a');
  world.settle();
  return world;
}

describe('status', () => {
  it('is Reconciling, Stalled or Ready, and never two of them', () => {
    expect(kstatus(status(new World().addTopic('a')))).to.deep.equal([
      'Ready=False Progressing',
      'Reconciling=True Progressing',
    ]);
    expect(kstatus(status(new World().addTopic('a', 1, 5)))).to.deep.equal([
      'Ready=False StartFromNeeded',
      'Stalled=True StartFromNeeded',
    ]);
    expect(kstatus(status(settled()))).to.deep.equal(['Ready=True InForce']);
  });

  it('stays Ready through a change of its own, but not through an edit', () => {
    const world = settled();
    const before = status(world);
    world.addTopic('b');
    expect(kstatus(status(world, before))).to.deep.equal(['Ready=True InForce']);
    expect(status(world, before).conditions.find(({ type }) => type === 'Settled').status).to.equal('False');
    expect(kstatus(status(world, before, 2))).to.include('Reconciling=True Progressing');
  });

  it('lists what Observe and suspend hold back', () => {
    const observing = status(new World(pipelineOf({ mode: 'Observe' })).addTopic('a'));
    expect(kstatus(observing)).to.deep.equal(['Ready=True Observing']);
    expect(observing.pending.at(-1)).to.include({ waitingFor: 'mode: Apply' });
    const annotations = { 'syncpipeline.dev/suspend': 'True' };
    const suspended = status(new World(pipelineOf({}, { annotations })).addTopic('a'));
    expect(kstatus(suspended)).to.deep.equal(['Ready=False Suspended']);
  });

  it('stays small with 1,000 topics', () => {
    const world = new World(pipelineOf({ mode: 'Observe' }));
    for (let i = 0; i < 1000; i++) world.addTopic(`topic-${i}`);
    expect(JSON.stringify(status(world)).length).to.be.below(5000);
  });

  it('treats figures as no news, and drops them when nothing can be measured', () => {
    const world = settled();
    world.pass();
    world.pass(Infinity, 5000);
    const before = status(world);
    world.produce();
    const after = status(world, before);
    expect(after.groups[0].lag).to.equal(6);
    expect(urgentFields(after)).to.equal(urgentFields(before));
    expect(statusEvents(before, after)).to.deep.equal([]);

    const failure = { state: 'Reconciling', reason: 'KafkaUnreachable', message: 'no answer' };
    const blind = blindStatus(failure, { previous: after, generation: 1, now: world.now });
    expect(blind.groups[0]).to.include({ replicas: 1 }).and.not.have.property('lag');
    expect(statusEvents(after, blind)).to.deep.equal([
      { reason: 'KafkaUnreachable', message: 'no answer', warning: true },
    ]);
  });
});
