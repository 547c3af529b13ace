import { expect } from 'chai';
import { pipelineOf } from '../groups/world.js';
import { at, canalPipeline, MI, Scene } from './helpers.js';

const kinds = ({ steps }) => steps.map((step) => step.object?.kind ?? `delete ${step.kind}`);

describe("Canal's position", () => {
  it('is pinned from the log, stored before the restart, and then nothing more is written', () => {
    const scene = new Scene();
    expect(kinds(scene.pass())).to.deep.equal(['PersistentVolumeClaim', 'ConfigMap', 'StatefulSet']);
    scene.control(at(100));
    expect(kinds(scene.pass())).to.deep.equal(['PersistentVolumeClaim', 'StatefulSet']);
    expect(scene.set.run).to.deep.include({ start: at(100), pinned: true });
    scene.control(at(100));
    scene.log = { position: at(900) };
    expect(scene.pass()).to.deep.include({ steps: [], pending: [], wantsUncached: false });
  });

  it('holds back a restart until it is stored, unless Canal has read nothing', () => {
    const scene = new Scene();
    scene.pass();
    scene.control();
    scene.pipeline = canalPipeline({ canal: { settings: { 'kafka.linger.ms': 5 } } });
    scene.samples = [{ produced: 3 }];
    expect(scene.pass()).to.deep.include({ steps: [], waits: 'Canal to log where it starts in the binlog' });
    scene.samples = [{ produced: -1 }];
    expect(kinds(scene.pass())).to.include('StatefulSet');
  });

  it('moves up with a restart', () => {
    const scene = Scene.running();
    scene.log = { position: at(900) };
    scene.pipeline = canalPipeline({ canal: { heap: '2Gi' } });
    scene.pass();
    expect([scene.claim.record.pin, scene.set.run.start]).to.deep.equal([at(900), at(900)]);
  });

  it('is asked for when the topics hold records already, and may not lie in the future', () => {
    const scene = new Scene();
    scene.topic.end = [0n, 1n];
    expect(scene.pass()).to.deep.include({ steps: [], codes: ['CanalStartFromNeeded'] });
    scene.pipeline = canalPipeline({ canal: { startFrom: '2099-01-01T00:00:00Z' } });
    expect(scene.pass()).to.deep.include({ steps: [], codes: ['CanalStartInFuture'] });
    scene.pipeline = canalPipeline({ canal: { startFrom: 'bin.000001:4' } });
    scene.pass();
    expect(scene.set.run.start).to.deep.equal(at(4));
  });

  const losses = {
    'a deleted claim': (scene) => scene.remove('PersistentVolumeClaim'),
    'an emptied volume': (scene) => Object.assign(scene.pod, { running: false, exitCode: 78 }),
  };
  for (const [name, lose] of Object.entries(losses))
    it(`is not taken from an old startFrom after ${name}`, () => {
      const latest = canalPipeline({ canal: { startFrom: 'Latest' } });
      const scene = Scene.running(latest);
      scene.log = { position: at(900) };
      lose(scene);
      scene.pass();
      scene.control();
      const { steps, findings } = scene.pass();
      expect([steps, scene.set.replicas]).to.deep.equal([[], 0]);
      expect(findings[0].message).to.include('last known one is bin.000001:900');
      scene.pipeline = canalPipeline();
      expect(scene.pass().codes).to.deep.equal(['CanalStartFromNeeded']);
      scene.pipeline = latest;
      scene.pass();
      expect(scene.set).to.deep.nested.include({ replicas: 1, 'run.start': {}, 'run.pinned': false });
    });

  it('outlives the StatefulSet, and spec.canal', () => {
    const scene = Scene.running();
    scene.pipeline = pipelineOf();
    expect(kinds(scene.pass())).to.have.members(['delete ConfigMap', 'delete StatefulSet']);
    Object.assign(scene, { pipeline: canalPipeline(), pod: undefined, log: undefined });
    scene.pass();
    expect(scene.set.run).to.deep.include({ start: at(100), pinned: true });
  });
});

describe("Canal's partitions", () => {
  function stopped() {
    const scene = Scene.running();
    scene.grow(4);
    scene.pass();
    expect(scene.set.replicas).to.equal(0);
    return scene;
  }

  it('come into force only after the pod, every reader and every queue', () => {
    const scene = stopped();
    expect(scene.pass().waits).to.equal("Canal's pod to stop");
    scene.control();
    scene.topic.end[0] = 7n;
    expect(scene.pass().waits).to.equal('Logstash to read 2 records');
    scene.commits[0] = 7n;
    scene.stats = { run: 'one', taken: 12, inMemory: 2 };
    scene.topic.otherReaders = ['audit'];
    scene.otherReaders = undefined;
    expect(scene.pass().waits).to.include('offsets of the other groups');
    scene.otherReaders = [{ groupId: 'audit', commits: new Map([['orders', [7n]]]) }];
    expect(scene.pass().waits).to.equal('group audit to read 5 records');
    scene.otherReaders = [];
    expect(scene.pass().waits).to.equal('logstash-0 to send on all that it took in');
    // It reads logs too, so it is never empty.
    scene.stats = { run: 'one', taken: 50, inMemory: 9 };
    scene.pass();
    expect(scene.set).to.deep.nested.include({ replicas: 1, 'run.partitions': { orders: 4 } });
  });

  it('survive a crash after every write', () => {
    const scene = Scene.running();
    scene.grow(4);
    scene.topic.end[0] = 7n;
    for (let round = 0; round < 20; round++) {
      if (round === 8) scene.commits[0] = 7n;
      if (scene.pass({ most: 1 }).steps.length > 0) scene.marks = undefined;
      scene.control(at(100));
      if (round < 8) expect(scene.set.run.partitions).to.deep.equal({ orders: 2 });
    }
    expect(scene.set).to.deep.nested.include({ replicas: 1, 'run.partitions': { orders: 4 } });
  });

  it('are given up after five minutes, until the next edit', () => {
    const scene = stopped();
    scene.control();
    scene.commits = [0n, 0n];
    scene.now += 301_000;
    scene.pass();
    scene.control(at(100));
    expect(scene.set).to.deep.nested.include({ replicas: 1, 'run.partitions': { orders: 2 } });
    const { steps, findings } = scene.pass();
    expect(steps).to.deep.equal([]);
    expect(findings[0].message).to.include('Logstash to read 10 records');
    scene.pipeline = canalPipeline({}, 2);
    scene.pass();
    expect(scene.set.replicas).to.equal(0);
  });

  it('are not given up merely because the operator was away', () => {
    const scene = stopped();
    scene.control();
    scene.now += 3_600_000;
    scene.pass();
    scene.pass();
    expect(scene.set.run.partitions).to.deep.equal({ orders: 4 });
  });

  it('stop Canal only on an uncached observation, with Logstash rolled out', () => {
    const scene = Scene.running();
    scene.grow(4);
    expect(scene.pass({ uncached: false })).to.deep.include({ steps: [], wantsUncached: true });
    scene.workload.rolledOut = false;
    expect(scene.pass()).to.deep.include({ steps: [], waits: 'Logstash to take up the new partitions' });
  });

  it('are never more than a re-created topic has', () => {
    const scene = Scene.running();
    Object.assign(scene.topic, { start: [0n], end: [0n] });
    scene.pass();
    expect(scene.set.run.partitions).to.deep.equal({ orders: 1 });
  });
});

describe("Canal's message size", () => {
  it('rises after the consumers and the topics', () => {
    const scene = Scene.running();
    scene.pipeline = canalPipeline({ maxMessageSize: '20Mi' });
    Object.assign(scene.workload, { maxMessageSize: 20 * MI, rolledOut: false });
    expect(scene.pass()).to.deep.include({ steps: [], waits: 'pods that fetch records of that size' });
    scene.workload.rolledOut = true;
    scene.topic.config['max.message.bytes'] = `${11 * MI}`;
    expect(scene.pass()).to.deep.include({ steps: [], codes: ['CanalSizeBelowSpec'] });
    scene.topic.config['max.message.bytes'] = `${20 * MI}`;
    const [{ object }] = scene.pass().steps;
    expect(object.data['canal.properties']).to.include(`size=${20 * MI}\nkafka.buffer.memory=${40 * MI}\n`);
  });

  it('is refused, like a compacted topic, when Kafka would refuse the records', () => {
    const scene = new Scene();
    scene.topic.config['segment.bytes'] = `${MI}`;
    expect(scene.pass()).to.deep.include({ steps: [], codes: ['MessageSizeAboveSegment'] });
    scene.topic.config['cleanup.policy'] = 'compact,delete';
    expect(scene.pass()).to.deep.include({ steps: [], codes: ['CanalTopicCompacted'] });
  });
});
