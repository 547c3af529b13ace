/** Puts the model before the shipped `measure` and `plan`, as the operator would observe it. */
import { API_VERSION, pipelineSchema } from '../../src/api/pipeline.js';
import { emptyHistory, measure } from '../../src/core/sizing/measure/index.js';
import { clientIdOf, MAIN } from '../../src/core/model/names.js';
import type { Member, Observation } from '../../src/core/model/observation.js';
import { plan } from '../../src/core/sizing/plan/index.js';
import { timingAt } from '../../src/core/model/timing.js';
import { PARTITIONS, POD_RATE, PODS, type Policy, type Size, THREAD_RATE } from './autoscale-model.js';

const TOPIC = 'logs';
const EPOCH = Date.UTC(2027, 0, 4);

export function ours(logstash: { threadsPerPod?: number } = {}, capacity = {}): Policy {
  const pipeline = pipelineSchema.parse({
    apiVersion: API_VERSION,
    kind: 'SyncPipeline',
    metadata: { name: 'replay' },
    spec: {
      kafka: { bootstrapServers: ['kafka:9092'] },
      topics: [{ name: TOPIC, ordering: 'None' }],
      capacity: { threadRate: `${THREAD_RATE}/s`, podRate: `${POD_RATE}/s`, ...capacity },
      logstash: { groupId: 'logstash', replicas: PODS, ...logstash },
      elasticsearch: { hosts: ['http://elasticsearch:9200'] },
    },
  });
  const timing = timingAt();
  const start = new Array<bigint>(PARTITIONS).fill(0n);
  let history = emptyHistory();
  let joined: { size: Size; members: Member[] } | undefined;

  const membersOf = ({ replicas, threadsPerPod }: Size, seconds: number) =>
    Array.from({ length: replicas * threadsPerPod }, (_, thread): Member => {
      const partitions = [...start.keys()].filter((p) => p % (replicas * threadsPerPod) === thread);
      return {
        memberId: `${seconds}-${thread}`,
        clientId: `${clientIdOf(pipeline)}-${Math.floor(thread / replicas)}`,
        host: '10.0.0.1',
        subscription: [TOPIC],
        assignment: new Map([[TOPIC, partitions]]),
      };
    });

  return ({ seconds, end, commits, wanted, running, paused }) => {
    if (joined?.size !== running) joined = { size: running, members: membersOf(running, seconds) };
    const rolledOut = wanted.replicas === running.replicas && wanted.threadsPerPod === running.threadsPerPod;
    const ends = start.map(() => BigInt(Math.floor(end)));
    const group = {
      groupId: 'logstash',
      state: paused ? ('Rebalancing' as const) : ('Stable' as const),
      members: joined.members,
      commits: new Map([[TOPIC, start.map((_, p) => BigInt(Math.floor(commits[p])))]]),
    };
    const workload = { name: MAIN, group: MAIN, topics: [TOPIC], readyReplicas: running.replicas, observed: true };
    const observation: Observation = {
      now: EPOCH + seconds * 1000,
      uncached: false,
      topics: new Map([[TOPIC, { name: TOPIC, start, end: ends, config: {} }]]),
      groups: new Map([[MAIN, group]]),
      workloads: new Map([[MAIN, { rolledOut, ...workload, ...wanted }]]),
      pods: [],
      replicaSets: [],
      children: [],
      neighbours: [],
    };
    const result = measure(history, { pipeline, observation, timing });
    history = result.history;
    return plan({ pipeline, observation, measured: result.measured, timing }).groups[0];
  };
}
