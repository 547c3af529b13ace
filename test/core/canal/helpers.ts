import { seeClaim, seeSet } from '../../../src/core/canal/live.js';
import { nextMarks } from '../../../src/core/canal/drain.js';
import { canalSteps } from '../../../src/core/canal/steps.js';
import { parseChild } from '../../../src/core/groups/children/own.js';
import { timingAt } from '../../../src/core/model/timing.js';
import { pipelineOf } from '../groups/world.js';

export const MI = 2 ** 20;
export const CANAL = {
  mysql: { address: 'mysql:3306', username: 'canal', passwordSecretRef: { name: 'mysql' } },
  tables: [{ match: 'shop\\.orders', topic: 'orders' }],
};
export const at = (offset: number) => ({ file: 'bin.000001', offset });

export const canalPipeline = (spec = {}, generation = 1) =>
  pipelineOf({ topics: [], ...spec, canal: { ...CANAL, ...spec.canal } }, { generation });

/** Canal's objects, one topic and one Logstash pod. A test changes them, and `pass` decides and writes. */
export class Scene {
  now = 1e12;
  objects = new Map();
  pod;
  log;
  marks;
  samples = [];
  otherReaders = [];
  topic = {
    name: 'orders',
    start: [0n, 0n],
    end: [0n, 0n],
    config: { 'max.message.bytes': `${10 * MI}` },
    otherReaders: [],
  };
  commits = [0n, 0n];
  workload = { group: 'main', topics: ['orders'], maxMessageSize: 10 * MI, rolledOut: true };
  stats = { run: 'one', taken: 0, inMemory: 0 };

  constructor(public pipeline = canalPipeline()) {}

  #find = (kind) => [...this.objects.values()].find((object) => object.kind === kind);
  get set() {
    const live = this.#find('StatefulSet');
    return live && seeSet({ ...live, status: { observedGeneration: 1 } });
  }
  get claim() {
    const live = this.#find('PersistentVolumeClaim');
    return live && seeClaim(live);
  }
  remove(kind) {
    this.objects.delete(`${kind}/${this.#find(kind).metadata.name}`);
  }
  grow(partitions) {
    for (const list of [this.topic.start, this.topic.end]) while (list.length < partitions) list.push(0n);
  }

  /** The StatefulSet controller, and a Canal that logs this position as it starts. */
  control(position?) {
    const { replicas, template } = this.set;
    if (replicas === 0) this.pod = this.log = undefined;
    else if (this.pod?.template !== template) {
      this.pod = { name: 'canal-0', template, running: true, ready: true };
      this.log = { position };
    }
  }

  /** Makes the first `most` writes of one pass. */
  pass({ most = Infinity, uncached = true } = {}) {
    const { set, claim, pod, log, samples, otherReaders } = this;
    const members = [{ assignment: new Map([['orders', [...this.topic.end.keys()]]]) }];
    const observation = {
      ...{ now: this.now, uncached },
      topics: new Map([['orders', this.topic]]),
      groups: new Map([['main', { state: 'Stable', members, commits: new Map([['orders', this.commits]]) }]]),
      workloads: new Map([['main', this.workload]]),
      pods: [{ name: 'logstash-0', topics: ['orders'], stats: this.stats }],
      children: [...this.objects.values()].map((object) => parseChild(object).child),
      canal: { set, claim, pod, log, samples, otherReaders, marks: undefined },
    };
    observation.canal.marks = this.marks = nextMarks(this.pipeline.spec, observation, observation.canal, this.marks);
    const out = { steps: [], pending: [], findings: [], wantsUncached: false };
    canalSteps({ pipeline: this.pipeline, observation, timing: timingAt(), out });
    for (const step of out.steps.slice(0, most)) {
      if (step.action === 'apply') this.objects.set(`${step.object.kind}/${step.object.metadata.name}`, step.object);
      else this.objects.delete(`${step.kind}/${step.name}`);
    }
    return { ...out, codes: out.findings.map(({ code }) => code), waits: out.pending.map((p) => p.waitingFor).join() };
  }

  /** A pinned Canal that has sent ten records, all of them indexed. */
  static running(pipeline?) {
    const scene = new Scene(pipeline);
    for (let round = 0; round < 3; round++) {
      scene.pass();
      scene.control(at(100));
    }
    scene.topic.end = [5n, 5n];
    scene.commits = [5n, 5n];
    return scene;
  }
}
