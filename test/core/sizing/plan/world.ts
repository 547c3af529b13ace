import { API_VERSION, pipelineSchema } from '../../../../src/api/pipeline.js';
import { emptyHistory, measure } from '../../../../src/core/sizing/measure/index.js';
import { clientIdOf, groupIdOf } from '../../../../src/core/model/names.js';
import type { Observation, Workload } from '../../../../src/core/model/observation.js';
import { plan } from '../../../../src/core/sizing/plan/index.js';
import { timingAt } from '../../../../src/core/model/timing.js';

export const START = Date.parse('2027-01-01T00:00:00Z');
export const KNOWN = { threadRate: '10k/s', podRate: '25k/s' };

export const manifestOf = (spec, annotations?) => ({
  apiVersion: API_VERSION,
  kind: 'SyncPipeline',
  metadata: { name: 'logs', annotations },
  spec: {
    topics: [{ pattern: '.*', ordering: 'None' }],
    capacity: KNOWN,
    elasticsearch: { hosts: ['http://es:9200'] },
    ...spec,
    kafka: { bootstrapServers: ['kafka:9092'], ...spec.kafka },
    logstash: { groupId: 'logstash', ...spec.logstash },
  },
});

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const offsets = (values: number[]) => values.map((value) => BigInt(Math.floor(value)));

/** Topics and readers in memory, on a clock of their own, for the real `measure` and `plan`. */
export class World {
  now = START;
  timing = timingAt();
  history = emptyHistory();
  pipeline;
  measured;
  plan;
  topics = new Map();
  workloads = new Map<string, Workload>();
  /** What threads and pods can really do. */
  speed = { thread: 10_000, pod: 25_000 };
  /** The part of a worker's time that it waits for the sink; undefined for pods that give no figures. */
  waiting?: number;
  /** Changes the observation, and adds to the inputs of `plan`. */
  tamper: (observation: Observation) => unknown = () => {};
  inputs = {};
  #pods = new Map();

  constructor(spec = {}) {
    this.edit(spec);
  }

  edit(spec, annotations?) {
    this.pipeline = pipelineSchema.parse(manifestOf(spec, annotations));
    return this;
  }

  /** `stated` makes its rate count as sustained at once, as a snapshot's does. `shares` is the split among partitions. */
  topic(name: string, { partitions = 3, rate = 0, lag = 0, stated = false, shares = undefined, ...state } = {}) {
    const ends = Array.from({ length: partitions }, () => 1e9 + lag / partitions);
    this.topics.set(name, { rate, stated, shares, state, ends, read: ends.map(() => 1e9), frozen: [] });
    return this;
  }

  reader(group: string, topics: string[], replicas: number, threadsPerPod: number, more = {}) {
    const settled = { readyReplicas: replicas, observed: true, rolledOut: true };
    this.workloads.set(group, { name: group, group, topics, replicas, threadsPerPod, ...settled, ...more });
    return this;
  }

  #threads({ topics, replicas, threadsPerPod }: Workload) {
    const threads = Array.from({ length: replicas * threadsPerPod }, () => []);
    const all = topics.flatMap((name) => this.topics.get(name)?.ends.map((_, p) => [name, p]) ?? []);
    all.forEach((partition, i) => threads[i % threads.length]?.push(partition));
    return threads;
  }

  #flow(seconds: number) {
    this.now += seconds * 1000;
    for (const { ends, rate, shares } of this.topics.values())
      for (const p of ends.keys()) ends[p] += rate * seconds * (shares ? (shares[p] ?? 0) : 1 / ends.length);
    const lagOf = ([name, p]) => {
      const { ends, read, frozen } = this.topics.get(name);
      return frozen.includes(p) ? 0 : ends[p] - read[p];
    };
    for (const workload of this.workloads.values())
      for (let pod = 0; pod < workload.replicas; pod++) {
        const threads = this.#threads(workload).filter((_, i) => i % workload.replicas === pod);
        const wishes = threads.map((own) => Math.min(sum(own.map(lagOf)), this.speed.thread * seconds));
        const done = Math.min(sum(wishes), this.speed.pod * seconds);
        threads.forEach((own, i) => {
          const share = (wishes[i] * done) / sum(wishes) / sum(own.map(lagOf)) || 0;
          for (const [name, p] of own) this.topics.get(name).read[p] += share * lagOf([name, p]) + 1e-6 * share;
        });
        this.#count(`${workload.group}-${pod}`, done, seconds);
      }
  }

  #count(name: string, done: number, seconds: number) {
    const { sent = 0, cpuMillis = 0 } = this.#pods.get(name) ?? {};
    const busy = done / seconds / this.speed.pod;
    const waiting = this.waiting ?? 0;
    this.#pods.set(name, {
      ...{ at: this.now, run: name, workers: 2, inMemory: 0, retried: 0, dropped: 0 },
      ...{ throughput: done / seconds, sent: sent + done, offered: sent + done },
      ...{ workerUtilization: busy, outputUtilization: busy * waiting, blockedThreads: busy > 0.99 ? 1 : 0 },
      ...{ cpuShare: busy * (1 - waiting), cpuMillis: cpuMillis + 2000 * seconds * busy * (1 - waiting) },
    });
  }

  #group(name: string) {
    const workload = this.workloads.get(name);
    const members = (workload ? this.#threads(workload) : []).map((own, i) => ({
      memberId: `${name}-${i}-${workload.replicas}`,
      clientId: `${clientIdOf(this.pipeline)}-${i}`,
      host: '10.0.0.1',
      subscription: workload.topics,
      assignment: new Map(workload.topics.map((t) => [t, own.filter(([topic]) => topic === t).map(([, p]) => p)])),
    }));
    const read = [...this.topics].filter(([topic]) => name === 'main' || workload.topics.includes(topic));
    const commits = new Map(read.map(([topic, { read }]) => [topic, offsets(read)]));
    return { groupId: groupIdOf('logstash', name), state: members.length ? 'Stable' : 'Empty', members, commits };
  }

  observe(): Observation {
    const topics = [...this.topics].map(([name, { ends, rate, stated, state }]) => {
      const log = { start: ends.map(() => 0n), end: offsets(ends), statedRate: stated ? rate : undefined };
      return [name, { name, config: {}, otherReaders: [], ...log, ...state }];
    });
    const pods = [...this.workloads.values()].flatMap(({ group, replicas }) =>
      Array.from({ length: replicas }, (_, i) => `${group}-${i}`).map((name) => ({
        ...{ name, group, terminating: false },
        stats: this.waiting === undefined ? undefined : this.#pods.get(name),
      })),
    );
    const observation = {
      ...{ now: this.now, uncached: true, topics: new Map(topics), workloads: new Map(this.workloads), pods },
      groups: new Map(['main', ...this.workloads.keys()].map((name) => [name, this.#group(name)])),
      ...{ replicaSets: [], children: [], neighbours: [] },
    };
    this.tamper(observation);
    return observation;
  }

  /** One pass, after letting `seconds` go by. */
  pass(seconds = 0) {
    if (seconds > 0) this.#flow(seconds);
    const inputs = { pipeline: this.pipeline, observation: this.observe(), timing: this.timing };
    ({ history: this.history, measured: this.measured } = measure(this.history, inputs));
    return (this.plan = plan({ ...inputs, measured: this.measured, ...this.inputs }));
  }

  /** Passes for `seconds`, changing nothing. */
  watch(seconds: number, every = 10) {
    this.pass();
    for (let gone = 0; gone < seconds; gone += every) this.pass(every);
    return this;
  }

  /** Passes for `seconds`, each plan coming true at once. Returns the layouts that it went through. */
  run(seconds: number, every = 10) {
    const layouts = [];
    for (let gone = 0; gone <= seconds; gone += every) {
      this.pass(gone && every);
      this.apply();
      if (this.layout !== layouts.at(-1)) layouts.push(this.layout);
    }
    return layouts;
  }

  apply() {
    for (const { name, partitions } of this.plan.topics) {
      if (!this.topics.has(name)) this.topic(name, { partitions });
      const { ends, read } = this.topics.get(name);
      while (ends.length < partitions) for (const list of [ends, read]) list.push(0);
    }
    this.workloads.clear();
    for (const group of this.plan.groups) this.reader(group.name, group.topics, group.replicas, group.threadsPerPod);
    return this;
  }

  /** Of the last plan: `main 3: 1x3, orders 6: 2x3`, as partitions: pods x threads. */
  get layout() {
    return this.plan.groups.map((g) => `${g.name} ${g.partitions}: ${g.replicas}x${g.threadsPerPod}`).join(', ');
  }

  /** The layout that a pass plans now. */
  planned() {
    this.pass();
    return this.layout;
  }

  finding = (code: string) => this.plan.findings.find((finding) => finding.code === code)?.message;
}
