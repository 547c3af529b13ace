import { expect } from 'chai';
import { decide } from '../../src/core/decide.js';
import { storedLosses } from '../../src/core/status/losses.js';
import { emptyHistory } from '../../src/core/sizing/measure/index.js';
import { conditionOf } from '../../src/core/status/conditions.js';
import { blindStatus, computeStatus } from '../../src/core/status/index.js';
import { timingAt } from '../../src/core/model/timing.js';
import { pipelineOf, World } from './groups/world.js';

const iso = (millis) => new Date(millis).toISOString().replace('.000', '');

/** Every pass is the first of a new process, which has nothing but the stored status. */
function scene() {
  const world = new World(pipelineOf({ logstash: { startFrom: 'Earliest' } })).addTopic('a', 2, 100);
  world.settle();
  world.topics.get('a').end = [900n, 900n];
  const state = { status: undefined, note: '', running: true };
  function pass(seen?) {
    world.now += 60_000;
    const annotations = seen ? { 'syncpipeline.dev/losses-seen': seen } : {};
    const pipeline = { ...world.pipeline, metadata: { ...world.pipeline.metadata, annotations } };
    const observation = { ...world.observe(), ...(!state.running && { pods: [] }) };
    observation.groups.get('main').notes = [{ topic: 'a', partition: 0, text: state.note }];
    const losses = storedLosses(state.status);
    const decision = decide({ pipeline, observation, losses, history: emptyHistory(), timing: timingAt() });
    const status = computeStatus(
      { pipeline, observation, decision },
      { previous: state.status, generation: 1, now: world.now },
    );
    state.status = JSON.parse(JSON.stringify(status));
    return [conditionOf(status, 'Intact').status, status.summary.lost];
  }
  const erase = (offset) => (world.topics.get('a').start = [offset, 0n]);
  const codes = () => state.status.findings.map(({ code }) => code);
  return { world, state, pass, erase, codes, seconds: () => world.now / 1000 };
}

describe('losses', () => {
  it("leaves the count to a running pod, and keeps it after the pod's note has gone", () => {
    const { world, state, pass, erase, codes, seconds } = scene();
    expect(pass()).to.eql(['True', 0]);
    erase(400n);
    expect([pass(), codes()]).to.eql([['Unknown', 0], ['UnreadRecordsErased']]);
    const when = iso(world.now);
    state.note = `sp1 erased,150,399,250,${seconds()}`;
    world.commit('main', 'a', [500n, undefined]);
    expect([pass(), codes()]).to.eql([['False', 250], ['RecordsLost']]);
    state.note = '';
    expect(pass()).to.eql(['False', 250]);
    expect(state.status.losses).to.eql([
      { what: 'Erased', when, topic: 'a', partition: 0, offsets: { first: 150, last: 399 }, count: 250 },
    ]);
    const blind = blindStatus(
      { state: 'Reconciling', reason: 'KafkaUnreachable', message: '' },
      { previous: state.status, generation: 1, now: 0 },
    );
    expect([conditionOf(blind, 'Intact').status, blind.summary.lost, blind.losses]).to.eql([
      'False',
      250,
      state.status.losses,
    ]);
    expect(state.status.findings[0].message).to.include(`losses-seen=${when}`);
    expect(pass(when)).to.eql(['True', 0]);
  });

  it('sees a loss while no pod runs, and tells of it again only if it grows', () => {
    const { world, state, pass, erase, seconds } = scene();
    state.running = false;
    erase(400n);
    expect(pass()).to.eql(['False', 300]);
    const seen = iso(world.now);
    expect([pass(seen), pass(seen)]).to.eql([
      ['True', 0],
      ['True', 0],
    ]);
    state.running = true;
    pass(seen);
    state.note = `sp1 erased,100,399,300,${seconds()}`;
    world.commit('main', 'a', [500n, undefined]);
    expect([pass(seen), pass(seen)]).to.eql([
      ['True', 0],
      ['True', 0],
    ]);
    state.running = false;
    erase(520n);
    expect(pass(seen)).to.eql(['False', 20]);
  });

  for (const seen of ['yes', '2999-01-01T00:00:00Z'])
    it(`takes ${seen} for no acknowledgement`, () => {
      const { state, pass, codes, seconds } = scene();
      state.note = `sp1 cut,7,9,2,${seconds()}`;
      expect([pass(seen), codes()]).to.eql([
        ['False', 2],
        ['RecordsLost', 'LossesSeenInvalid'],
      ]);
    });

  it("ignores other programs' metadata, and names a crashing record until it is passed", () => {
    const { world, state, pass, codes, seconds } = scene();
    state.note = `mine erased,1,2,2,${seconds()}`;
    expect(pass()).to.eql(['True', 0]);
    state.note = `sp1 crash,120,120,3,${seconds()}`;
    expect([pass(), codes()]).to.eql([['True', 0], ['RecordCrashesLogstash']]);
    expect(state.status.findings[0].message).to.include('offset 120 of a, partition 0');
    world.commit('main', 'a', [121n, undefined]);
    expect([pass(), codes()]).to.eql([['True', 0], []]);
  });
});

describe('what "every record arrives" cannot cover', () => {
  const messagesFor = (logstash) =>
    new World(pipelineOf({ logstash })).decide().diagnosis.findings.map(({ message }) => message);

  it('is named, and nothing else is', () => {
    expect(messagesFor({ filter: 'grok {}', output: 'elasticsearch {} kafka {}' })).to.eql([]);
    expect(messagesFor({ filter: 'if [a] { aggregate {} }', output: 's3 {}' })).to.eql([
      'A pod that is killed can lose events: the filter aggregate holds events in memory and the output s3 may buffer events.',
    ]);
  });
});
