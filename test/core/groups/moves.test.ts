import { expect } from 'chai';
import { decide } from '../../../src/core/decide.js';
import { emptyHistory } from '../../../src/core/sizing/measure/index.js';
import { computeStatus } from '../../../src/core/status/index.js';
import { preview } from '../../../src/core/preview.js';
import { timingAt } from '../../../src/core/model/timing.js';
import { pipelineOf, World } from './world.js';

const inGroup = (group, more = {}) =>
  pipelineOf({
    topics: [
      { name: 'a', ordering: 'None', group },
      { pattern: '.*', ordering: 'None' },
    ],
    ...more,
  });

function reading(group = 'main') {
  const world = new World(inGroup(group)).addTopic('a').addTopic('b');
  world.settle();
  world.produce();
  world.settle();
  return world;
}
const actions = ({ steps }) => steps.map((step) => step.object?.kind ?? step.action);
const codes = ({ findings }) => findings.map(({ code }) => code);
const reasons = ({ steps }) => steps.flatMap(({ changes }) => changes.map(({ reason }) => reason));
const stranger = {
  memberId: 'm',
  clientId: 'logstash-0',
  host: '10.0.0.1',
  subscription: ['a', 'b'],
  assignment: new Map(),
};

describe('a move', () => {
  it('is decided only from an uncached observation', () => {
    const world = reading();
    world.pipeline = inGroup('x');
    const { steps } = world.decide(world.observe(false));
    expect(steps.wantsUncached).to.equal(true);
    expect(reasons(steps)).not.to.include('MoveStarted');
  });

  it('waits for a reader that was rewound, and names the offset', () => {
    const world = reading();
    world.commit('x', 'a', [3n, 3n]);
    world.commit('main', 'a', [1n, 3n]);
    world.pipeline = inGroup('x');
    const { pending } = world.pass();
    expect(world.layout()).to.deep.equal({ main: 'a,b' });
    expect(pending[0].waitingFor).to.include('group main to reach offset 3 of partition 0');
    world.settle();
    expect(world.layout()).to.deep.equal({ main: 'b', x: 'a' });
  });

  it('stalls on an offset past the end of the log', () => {
    const world = reading();
    world.commit('x', 'a', [99n, 0n]);
    world.pipeline = inGroup('x');
    expect(world.settle().findings[0]).to.include({ code: 'OffsetPastEnd', stalls: true });
    expect(world.layout()).to.deep.equal({ main: 'a,b' });
  });

  it('names a missing ACL before the topic leaves its reader', () => {
    const world = reading();
    world.extra = { denied: [{ resource: 'group', name: 'ls.sp.x', operation: 'Read' }] };
    world.pipeline = inGroup('x');
    expect(world.settle().findings[0].message).to.include('Read on group ls.sp.x');
    expect(world.layout()).to.deep.equal({ main: 'a,b' });
  });

  it('takes a rebalancing group as unknown', () => {
    const world = reading();
    world.pipeline = inGroup('x');
    world.pass();
    world.control();
    world.reap();
    const observation = world.observe();
    Object.assign(observation.groups.get('main'), { state: 'Rebalancing', members: [] });
    const { steps } = world.decide(observation);
    expect(actions(steps)).not.to.include('commit');
    expect(steps.pending[0].waitingFor).to.equal('group ls to finish rebalancing');
  });

  it('resumes a merged group at the size that it had', () => {
    const world = reading('x');
    const main = world.deployments().find(({ metadata }) => metadata.name.includes('main'));
    main.spec = { ...main.spec, replicas: 2 };
    world.pipeline = inGroup('main', { logstash: { threadsPerPod: 1 } });
    for (let i = 0; i < 5 && world.observe().workloads.get('main').replicas > 0; i++) {
      world.history = undefined;
      world.pass();
      world.control();
      world.reap();
    }
    expect(world.observe().workloads.get('main')).to.include({ replicas: 0, pausedFrom: 2 });
    world.history = undefined;
    world.pass();
    expect(world.observe().workloads.get('main')).to.deep.include({ replicas: 2, topics: ['a', 'b'] });
  });

  it('leaves strangers in our group alone, and does the rest', () => {
    const world = reading();
    world.strangers = [stranger];
    world.pipeline = inGroup('x', { logstash: { filter: 'drop {}' } });
    const made = world.pass();
    expect(codes(made)).to.include('StrangersInGroup');
    expect(reasons(made)).to.deep.equal(['GroupUpdated']);
    expect(world.layout()).to.deep.equal({ main: 'a,b' });
  });
});

describe('a healthy reader', () => {
  /** A pod that never ends, and that Kafka no longer counts as a member. */
  function strand(world, pod = world.pods[0]) {
    const metadata = {
      ...pod.metadata,
      name: 'on-a-dead-node',
      deletionTimestamp: new Date(world.now - 60_000).toISOString(),
    };
    world.objects.set('stuck', { ...pod, metadata });
  }
  const waitsOf = ({ pending }) => pending.map(({ waitingFor }) => waitingFor).join();

  for (const [move, from, to] of [
    ['split', 'main', 'x'],
    ['merge', 'x', 'main'],
  ]) {
    const podOf = (world, group) =>
      world.pods.find(({ metadata }) => metadata.annotations['syncpipeline.dev/group'] === group);

    it(`keeps its topic in a ${move} while a pod is stuck`, () => {
      const world = reading(from);
      const before = world.layout();
      strand(world, podOf(world, from));
      world.pipeline = inGroup(to);
      expect(waitsOf(world.settle())).to.include('delete pod on-a-dead-node --force');
      expect(world.layout()).to.eql(before);
    });

    it(`gets its topic back when a pod sticks in mid-${move}, and ends the move once it has gone`, () => {
      const world = reading(from);
      const [before, pod] = [world.layout(), podOf(world, from)];
      world.pipeline = inGroup(to);
      expect(reasons(world.pass())).to.include('MoveStarted');
      world.control();
      world.reap();
      strand(world, pod);
      const made = world.pass();
      expect([reasons(made), codes(made)].flat()).to.include.members(['MoveUndone', 'TopicUnread']);
      world.produce();
      world.settle();
      expect([world.layout(), world.delivered.get('a')]).to.eql([before, world.topics.get('a').end]);
      world.objects.delete('stuck');
      world.settle();
      expect([world.layout()[to].split(','), world.replays]).to.containSubset([['a'], 0]);
    });

    it(`keeps its topic in a ${move} until pods of a new image have run`, () => {
      const world = reading(from);
      const before = world.layout();
      world.pipeline = inGroup(to, { logstash: { image: 'typo' } });
      for (let pass = 0; pass < 3; pass++) expect(waitsOf(world.pass())).to.include('to roll out');
      expect(world.layout()).to.eql(before);
    });

    it(`keeps its topic in a ${move} while a rollout is paused`, () => {
      const world = reading(from);
      const main = world.deployments().find(({ metadata }) => metadata.name.includes('main'));
      main.spec = { ...main.spec, paused: true };
      world.pipeline = inGroup(to);
      const made = world.pass();
      expect(waitsOf(made)).to.include('rollout resume');
      expect(reasons(made)).not.to.include('MoveStarted');
    });
  }

  it('is not paused for a re-created topic while a pod is stuck', () => {
    const world = reading();
    strand(world);
    world.recreate('a');
    expect(waitsOf(world.pass())).to.include('on-a-dead-node');
    expect(world.observe().workloads.get('main').replicas).to.equal(1);
  });

  it('is missed in Ready, even where the spec was in force', () => {
    const world = reading('x');
    const unschedulable = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
    for (const pod of world.pods)
      pod.status =
        pod.metadata.annotations['syncpipeline.dev/group'] === 'x'
          ? unschedulable
          : { conditions: [{ type: 'Ready', status: 'True' }] };
    const previous = { conditions: [{ type: 'Ready', status: 'True', reason: 'InForce', observedGeneration: 1 }] };
    const outcome = { pipeline: world.pipeline, observation: world.observe(), decision: world.decide() };
    const [ready] = computeStatus(outcome, { previous, generation: 1, now: 0 }).conditions;
    expect(ready).to.include({ status: 'False', reason: 'TopicUnread' });
    expect(ready.message).to.match(/^No pod reads a\. .*pod-\d+, which is in Unschedulable/);
  });
});

describe('a first start', () => {
  it('waits for startFrom, with the count and the groups that do have offsets', () => {
    const world = new World().addTopic('a', 2, 500);
    world.topics.get('a').otherReaders = ['logstash'];
    const made = world.pass();
    expect(made.steps).to.deep.equal([]);
    expect(made.findings[0]).to.include({ code: 'StartFromNeeded', stalls: true });
    expect(made.findings[0].message).to.match(/1k records.*These groups do: logstash/);
  });

  it('commits the start to groupId before any pod or split', () => {
    const world = new World(inGroup('x', { logstash: { startFrom: 'Latest' } })).addTopic('a', 2, 9);
    world.topics.get('a').startOffsets = [7n, 8n];
    const made = world.pass();
    expect(made.steps).to.have.length(1);
    expect(made.steps[0]).to.deep.include({ groupId: 'ls', offsets: new Map([['a', [7n, 8n]]]) });
    world.pass();
    expect(world.commits.get('x').get('a')).to.deep.equal([7n, 8n]);
  });

  it('does not guess a start that could not be read', () => {
    const world = new World(pipelineOf({ logstash: { startFrom: 'Latest' } })).addTopic('a', 2, 9);
    expect(world.pass().steps).to.deep.equal([]);
  });
});

describe('a takeover', () => {
  it('checks the configuration, and then asks for the old pods to stop', () => {
    const world = new World(inGroup('x')).addTopic('a', 2, 9).addTopic('b');
    world.commit('main', 'a', [5n, 5n]);
    world.strangers = [stranger];
    expect(preview(world.pipeline, world.decide().plan, world.observe()).map(({ reason }) => reason)).to.deep.equal([
      'StopOldConsumers',
      'MoveStarted',
      'GroupStarted',
      'GroupStarted',
    ]);
    expect(actions(world.pass())).to.deep.equal(['ConfigMap', 'Pod']);
    const check = [...world.objects.values()].find(({ kind }) => kind === 'Pod');
    expect(check.spec.containers[0].args).to.deep.equal(['--config.test_and_exit']);
    check.status = { phase: 'Failed' };
    expect(codes(world.pass())).to.deep.equal(['ConfigCheckFailed']);
    check.status = { phase: 'Succeeded' };
    const made = world.pass();
    expect(made.steps).to.deep.equal([]);
    expect(made.findings[0].message).to.include('Stop 1 member of group ls (client logstash-*, at 10.0.0.1)');
  });
});

describe('while the output is failing', () => {
  const stats = { run: 'r', workers: 4, outputUtilization: 1, workerUtilization: 1, offered: 9, sent: 4, inMemory: 5 };
  /** A rollout is due. Returns what each of two passes, from a fresh start, does about it. */
  function twoPasses(commitsIndexed, edit, later = {}) {
    const world = reading();
    edit(world);
    let kept = { history: emptyHistory() };
    return [{}, later].map((change, pass) => {
      const observation = { ...world.observe(), now: world.now + pass * 10_000 };
      for (const pod of observation.pods)
        Object.assign(pod, { commitsIndexed, stats: { ...stats, ...change, at: observation.now } });
      kept = decide({ ...kept, pipeline: world.pipeline, observation, timing: timingAt() });
      const rolls = kept.steps.steps.some(({ object }) => object?.kind === 'Deployment');
      return rolls ? 'rolls' : /loses its queue/.test(JSON.stringify(kept.steps.pending)) && 'waits';
    });
  }
  const edits = {
    'a change of ours': (world) => (world.extra = { secretsVersion: 'new' }),
    "a user's edit": (world) => (world.pipeline = inGroup('main', { logstash: { filter: 'drop {}' } })),
  };

  for (const [name, edit] of Object.entries(edits)) {
    it(`stops no pod without our input for ${name}, even just after a restart`, () => {
      expect(twoPasses(false, edit)).to.eql(['waits', 'waits']);
      expect(twoPasses(false, edit, { sent: 9 })).to.eql(['waits', 'rolls']);
    });

    it(`stops pods with our input for ${name}`, () => {
      expect(twoPasses(true, edit)).to.eql(['rolls', 'rolls']);
    });
  }
});
