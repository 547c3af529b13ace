import { type CanalSpec, ownCanalOf } from '../../api/canal.js';
import type { Pipeline } from '../../api/pipeline.js';
import { DESTINATION, METRICS_PORT } from '../../core/canal/config.js';
import { grownTopics, nextMarks } from '../../core/canal/drain.js';
import { type LiveClaim, type LiveSet, seeClaim, seePod, seeSet } from '../../core/canal/live.js';
import { type CanalLog, parseLog } from '../../core/canal/log.js';
import { withSample } from '../../core/canal/metrics.js';
import { canalNameOf } from '../../core/canal/objects.js';
import { distrustedTopics } from '../../core/canal/source.js';
import type { CanalPod, CanalState } from '../../core/canal/state.js';
import type { LivePod } from '../../core/pods/live.js';
import type { Observation } from '../../core/model/observation.js';
import { KafkaError, type KafkaConnection } from '../kafka/index.js';
import { type Kube, KubeError } from '../kube/index.js';
import { authorityOf } from '../http.js';
import { readMetrics } from './metrics.js';

export interface CanalOptions {
  /** What the last pass saw. Without it there are no rates yet. */
  before?: CanalState;
  /** `status.canal.position`. */
  reportedPosition?: string;
  /** Pod addresses cannot be reached from outside the cluster. */
  podStats: boolean;
}

/** Read before Kafka, so that ends which are read after Canal was seen gone are its last. */
export async function readCanal(kube: Kube | undefined, pipeline: Pipeline, options: CanalOptions) {
  const { canal } = pipeline.spec;
  if (!canal) return undefined;
  const objects = kube ? await readObjects(kube, pipeline) : {};
  const { pod, claim } = objects;
  const [figures, log] = await Promise.all([
    options.podStats ? readFigures(canal, pod, options.before) : { samples: [] },
    kube && pod && readLog(kube, pipeline.metadata.namespace, pod, claim !== undefined && !claim.record.pin),
  ]);
  const { before, reportedPosition } = options;
  return { ...objects, ...figures, log, reportedPosition, marks: before?.marks } satisfies CanalState;
}

function metricsUrlOf(pod: CanalPod | undefined): string | undefined {
  if (!pod?.ip || !pod.running) return undefined;
  return `http://${authorityOf(pod.ip, METRICS_PORT)}/metrics`;
}

async function readFigures({ external }: CanalSpec, pod: CanalPod | undefined, before: CanalState = { samples: [] }) {
  const url = external?.metricsUrl ?? metricsUrlOf(pod);
  if (!url) return { samples: [] };
  const sample = await readMetrics(url, external?.destination ?? DESTINATION);
  const sameProcess = before.pod?.template === pod?.template && before.pod?.name === pod?.name;
  // A pod that is still starting owes no answer.
  const missed = !sample && (external !== undefined || pod?.ready);
  return {
    samples: withSample(sameProcess ? before.samples : [], sample),
    misses: missed ? (before.misses ?? 0) + 1 : 0,
  };
}

async function readObjects(kube: Kube, pipeline: Pipeline): Promise<Pick<CanalState, 'set' | 'pod' | 'claim'>> {
  const { namespace } = pipeline.metadata;
  if (!ownCanalOf(pipeline.spec)) {
    const labels = Object.entries(pipeline.spec.canal?.external?.podSelector ?? {});
    const labelSelector = labels.map((label) => label.join('=')).join(',');
    const pods = labelSelector ? (await kube.list<LivePod>('Pod', namespace, { labelSelector })).map(seePod) : [];
    return { pod: pods.find(({ running, terminating }) => running && !terminating) };
  }
  const name = canalNameOf(pipeline);
  // The set first: once it is seen at zero, no pod can come after the reading below.
  const set = await kube.get<LiveSet>('StatefulSet', namespace, name);
  const [pod, claim] = await Promise.all([
    kube.get<LivePod>('Pod', namespace, `${name}-0`),
    kube.get<LiveClaim>('PersistentVolumeClaim', namespace, name),
  ]);
  return { set: set && seeSet(set), pod: pod && seePod(pod), claim: claim && seeClaim(claim) };
}

async function readLog(kube: Kube, namespace: string, pod: CanalPod, needsPin: boolean): Promise<CanalLog | undefined> {
  const read = async (tailLines?: number) =>
    parseLog(await kube.podLog(namespace, pod.name, { container: pod.container, tailLines, limitBytes: 2 ** 20 }));
  try {
    const log = await read(200);
    // A Canal that is stuck on its first batch soon pushes its start out of the tail.
    return needsPin && !log.position ? { ...log, position: (await read()).position } : log;
  } catch (error) {
    if (error instanceof KubeError) return undefined;
    throw error;
  }
}

/** Completes an observation with what can be told of Canal only once Kafka has been read. */
export async function addCanal(
  kafka: KafkaConnection,
  { spec }: Pipeline,
  observation: Observation,
  state: CanalState,
) {
  observation.canal = { ...state, marks: nextMarks(spec, observation, state, state.marks) };
  observation.distrustRates = distrustedTopics(spec, observation);
  const record = state.claim?.record;
  const topics = grownTopics(spec, observation, record?.partitions);
  if (record?.drainingSince === undefined || topics.some(({ otherReaders }) => !otherReaders)) return;
  const groupIds = new Set(topics.flatMap(({ otherReaders = [] }) => otherReaders));
  try {
    observation.canal.otherReaders = await kafka.activeReaders([...groupIds], topics);
  } catch (error) {
    // Unknown, so the drain waits; failing the pass would leave Canal stopped past the drain's limit.
    if (!(error instanceof KafkaError)) throw error;
  }
}
