import { parsePipeline } from '../../../src/api/parse.js';
import { childrenOf, parseChild } from '../../../src/core/groups/children/own.js';
import { decide } from '../../../src/core/decide.js';
import { emptyHistory } from '../../../src/core/sizing/measure/index.js';
import { clientIdOf, groupIdOf, groupNameOf, RECORDS } from '../../../src/core/model/names.js';
import { timingAt } from '../../../src/core/model/timing.js';

export function pipelineOf(spec = {}, metadata = {}) {
  const parsed = parsePipeline({
    apiVersion: 'syncpipeline.dev/v1alpha1',
    kind: 'SyncPipeline',
    metadata: { name: 'logs', namespace: 'shop', uid: 'uid', ...metadata },
    spec: {
      topics: [{ pattern: '.*', ordering: 'None' }],
      elasticsearch: { hosts: ['http://es:9200'] },
      ...spec,
      kafka: { bootstrapServers: ['kafka:9092'], ...spec.kafka },
      logstash: { groupId: 'ls', ...spec.logstash },
    },
  });
  if ('issues' in parsed) throw new Error(JSON.stringify(parsed.issues));
  return parsed.pipeline;
}

const topicsOf = ({ annotations }) => annotations[RECORDS.topics].split(',').filter(Boolean);

/** A model of Kafka and Kubernetes whose every change is a call, so that a test chooses their order. */
export class World {
  now = 1e12;
  topics = new Map();
  /** By group name, then topic. */
  commits = new Map();
  objects = new Map();
  pods = [];
  /** By topic and partition, the first record that nobody has delivered. */
  delivered = new Map();
  /** Laid over each observation. */
  extra = {};
  strangers = [];
  #made = 0;
  #recreated = new Set();

  constructor(public pipeline = pipelineOf()) {}

  addTopic(name, partitions = 2, records = 0, config = {}) {
    const zeros = () => Array(partitions).fill(0n);
    const defaults = { 'retention.ms': '604800000', 'cleanup.policy': 'delete', 'max.message.bytes': '1048588' };
    const end = zeros().fill(BigInt(records));
    this.topics.set(name, {
      name,
      id: `id${this.#made++}`,
      start: zeros(),
      end,
      config: { ...defaults, ...config },
      otherReaders: [],
    });
    this.delivered.set(name, zeros());
    return this;
  }

  /** Kafka drops the commits, but running consumers carry their position over. Skipping it is then no fault of ours. */
  recreate(name) {
    const { end } = this.topics.get(name);
    for (const [group, commits] of this.commits) {
      const reads = ({ metadata }) =>
        metadata.annotations[RECORDS.group] === group && topicsOf(metadata).includes(name);
      if (!this.pods.some(reads)) commits.delete(name);
    }
    this.#recreated.add(name);
    return this.addTopic(name, end.length, Number(end[0]) + 7);
  }

  commit(group, topic, offsets) {
    const commits = this.commits.get(group) ?? this.commits.set(group, new Map()).get(group);
    const before = commits.get(topic) ?? [];
    commits.set(
      topic,
      offsets.map((offset, partition) => offset ?? before[partition]),
    );
  }

  deployments = () => [...this.objects.values()].filter(({ kind }) => kind === 'Deployment');

  produce() {
    for (const topic of this.topics.values()) topic.end = topic.end.map((end) => end + 3n);
  }

  /** A pod reads to the end from its group's commits. It throws on a gap, or on a topic that has two readers. */
  consume(pod) {
    const group = pod.metadata.annotations[RECORDS.group];
    for (const name of topicsOf(pod.metadata).filter((topic) => this.topics.has(topic))) {
      const rival = this.pods.find(
        ({ metadata }) => metadata.annotations[RECORDS.group] !== group && topicsOf(metadata).includes(name),
      );
      if (rival) throw new Error(`${name} has two readers`);
      const { end } = this.topics.get(name);
      const delivered = end.map((last, partition) => {
        const from = this.commits.get(group)?.get(name)?.[partition] ?? 0n;
        const owed = this.delivered.get(name)[partition] ?? 0n;
        if (from > owed && this.#recreated.has(name)) return owed;
        if (from > owed) throw new Error(`${name} skipped from ${owed} to ${from}`);
        if (from < owed) this.replays++;
        return last;
      });
      this.delivered.set(name, delivered);
      this.commit(group, name, end);
    }
  }
  replays = 0;

  /** The Deployment controller: it starts the pods of the latest spec, and tells all others to stop. */
  control() {
    const wanted = new Set();
    for (const deployment of this.deployments()) {
      const { replicas, template } = deployment.spec;
      const text = JSON.stringify(template);
      const pods = this.pods.filter((pod) => pod.text === text && !pod.metadata.deletionTimestamp).slice(0, replicas);
      while (pods.length < replicas) {
        const metadata = { ...template.metadata, name: `pod-${this.#made++}` };
        pods.push({ kind: 'Pod', text, metadata, spec: template.spec });
        this.pods.push(pods.at(-1));
      }
      pods.forEach((pod) => wanted.add(pod));
      const observedGeneration = deployment.metadata.generation;
      deployment.status = { observedGeneration, replicas, updatedReplicas: replicas, readyReplicas: replicas };
    }
    for (const pod of this.pods) if (!wanted.has(pod)) pod.metadata.deletionTimestamp = 'now';
  }

  /** A pod that was told to stop reads on until it does. */
  reap(count = Infinity) {
    for (const pod of this.pods.filter(({ metadata }) => metadata.deletionTimestamp).slice(0, count)) {
      this.consume(pod);
      this.pods.splice(this.pods.indexOf(pod), 1);
    }
  }

  #membersOf({ name, topics, threads }) {
    return Array.from({ length: threads }, (_, thread) => ({
      memberId: `${name}-${thread}`,
      clientId: `${clientIdOf(this.pipeline)}-${thread}`,
      subscription: topics,
      assignment: new Map(topics.filter((topic) => this.topics.has(topic)).map((topic) => [topic, [thread]])),
    }));
  }

  observe(uncached = true) {
    const children = childrenOf([...this.objects.values(), ...this.pods].map(parseChild));
    const names = new Set([...this.commits.keys(), ...children.pods.map(({ group }) => group)]);
    const groups = [...names].map((name) => {
      const ours = children.pods.filter(({ group }) => group === name).flatMap((pod) => this.#membersOf(pod));
      const members = [...ours, ...(name === 'main' ? this.strangers : [])];
      const commits = new Map(this.commits.get(name));
      return [name, { groupId: groupIdOf('ls', name), state: members.length ? 'Stable' : 'Empty', members, commits }];
    });
    const topics = new Map([...this.topics].map(([name, topic]) => [name, { ...topic }]));
    const kafka = { clusterId: 'one', topics, groups: new Map(groups) };
    return { now: this.now, uncached, neighbours: [], ...kafka, ...children, ...this.extra };
  }

  /** With no history, as after a restart. */
  decide(observation = this.observe(), history = emptyHistory()) {
    return decide({ pipeline: this.pipeline, observation, history, timing: timingAt() });
  }

  /** One pass, which dies after `most` writes, and the wait for the next. */
  pass(most = Infinity, wait = 31_000) {
    const decision = this.decide(this.observe(), this.history);
    for (const step of decision.steps.steps.slice(0, most)) this.write(step);
    this.history = most < decision.steps.steps.length ? undefined : decision.history;
    this.now += wait;
    return decision.steps;
  }

  write(step) {
    const id = ({ kind, metadata, name }) => `${kind}/${metadata?.name ?? name}`;
    if (step.action === 'delete') this.objects.delete(id(step));
    else if (step.action === 'apply') {
      const before = this.objects.get(id(step.object));
      const metadata = { ...step.object.metadata, generation: (before?.metadata.generation ?? 0) + 1 };
      this.objects.set(id(step.object), { ...step.object, metadata, status: before?.status });
    } else if (step.action === 'commit') {
      const group = groupNameOf('ls', step.groupId);
      if (this.observe().groups.get(group)?.members.length) throw new Error(`${group} has members`);
      for (const [topic, offsets] of step.offsets) this.commit(group, topic, offsets);
    } else for (const topic of step.topics) this.#writeTopic(step.action, topic);
  }

  #writeTopic(action, { name, partitions, config }) {
    const topic = this.topics.get(name);
    if (action === 'createTopics') this.addTopic(name, partitions, 0, config);
    else if (action === 'setConfigs') topic.config = { ...topic.config, ...config };
    else
      for (const side of ['start', 'end'])
        topic[side] = Array.from({ length: partitions }, (_, partition) => topic[side][partition] ?? 0n);
  }

  /** Runs everything until a pass has nothing to write, and returns that pass. */
  settle() {
    for (let round = 0; round < 30; round++) {
      this.control();
      this.reap();
      this.pods.forEach((pod) => this.consume(pod));
      const steps = this.pass();
      if (steps.steps.length === 0 && !steps.pending.some(({ waitingFor }) => /measurement/.test(waitingFor)))
        return steps;
    }
    throw new Error('it never settles');
  }

  layout = () =>
    Object.fromEntries([...this.observe().workloads.values()].map(({ group, topics }) => [group, topics.join()]));
}
