import { type Finding, finding, listOf } from '../model/findings.js';
import type { ConsumerPod } from '../model/observation.js';
import { renderWorkload } from '../logstash/workloads.js';
import type { StepsInput } from '../model/step-context.js';

/* What keeps a group's pods from stopping or from starting. A healthy reader is stopped only where nothing does. */

type Given = Pick<StepsInput, 'pipeline' | 'observation' | 'timing'>;

/** A kubelet reports a killed pod within seconds. */
const STUCK_AFTER = 30_000;

export const isStuck = ({ killedAt }: ConsumerPod, { observation, timing }: Given) =>
  killedAt !== undefined && observation.now - killedAt > timing.scaled(STUCK_AFTER);

/** Each of these completes "waiting for", and gives the cure. */
export function stuckPodIn(group: string, given: Given): string | undefined {
  const pod = given.observation.pods.find((candidate) => candidate.group === group && isStuck(candidate, given));
  if (!pod) return undefined;
  const cure = `kubectl -n ${given.pipeline.metadata.namespace} delete pod ${pod.name} --force`;
  return `pod ${pod.name}, which is stuck in Terminating: if its node is gone, run ${cure}`;
}

function faultOf(group: string, { pipeline, observation }: Given): string | undefined {
  const workload = observation.workloads.get(group);
  const { namespace } = pipeline.metadata;
  if (workload?.rolloutPaused) return `you to run kubectl -n ${namespace} rollout resume deployment ${workload.name}`;
  if (workload?.failure) return `Deployment ${workload.name} to get its pods: ${workload.failure}`;
  const pods = observation.pods.filter((pod) => pod.group === group && !pod.terminating && !pod.ready);
  const broken = pods.find(({ failure }) => failure);
  if (broken)
    return `pod ${broken.name}, which is in ${broken.failure}: see kubectl -n ${namespace} describe pod ${broken.name}`;
  const early = pods.find(({ stats }) => stats?.outputFault);
  return early && `pod ${early.name} to be able to write to Elasticsearch`;
}

/** Nothing, once pods of the present spec have been seen to run in this group. */
export function unprovenIn(group: string, given: Given): string | undefined {
  const { pipeline, observation } = given;
  const workload = observation.workloads.get(group);
  const fault = faultOf(group, given);
  if (fault || !workload?.replicas || workload.target) return fault;
  const { topics, replicas, threadsPerPod, template, rolledOut, name } = workload;
  const present = renderWorkload(pipeline, { group, topics, replicas, threadsPerPod }, observation).templateDigest;
  return rolledOut && template === present
    ? undefined
    : `Deployment ${name} to roll out, which shows that new pods can run`;
}

/** Topics that no pod reads, and that none will until something is mended. An ordinary move or start is not named. */
export function unreadFindings(input: Given & Pick<StepsInput, 'plan'>): Finding[] {
  const { observation, plan } = input;
  const read = new Set(observation.pods.flatMap((pod) => (pod.ready && !isStuck(pod, input) ? pod.topics : [])));
  return plan.groups.flatMap(({ name, topics, replicas }) => {
    const unread = topics.filter((topic) => observation.topics.has(topic) && !read.has(topic));
    if (unread.length === 0 || replicas === 0) return [];
    const others = observation.pods.filter((pod) => pod.topics.some((topic) => unread.includes(topic)));
    const groups = [...new Set([name, ...others.map(({ group }) => group)])];
    const cause = groups.map((group) => faultOf(group, input) ?? stuckPodIn(group, input)).find(Boolean);
    return cause ? finding('TopicUnread', 'error', `No pod reads ${listOf(unread)}. That waits for ${cause}.`) : [];
  });
}
