import type { Pipeline, Spec } from '../../api/pipeline.js';
import { type Finding, finding, listOf } from './findings.js';
import { groupIdOf } from './names.js';
import type { GroupState, Observation, Workload } from './observation.js';

/** All that we own of a user's Deployment, beside `replicas`. */
export const TARGET_ENV = {
  topics: 'SYNCPIPELINE_TOPICS',
  groupId: 'SYNCPIPELINE_GROUP_ID',
  threads: 'SYNCPIPELINE_THREADS',
};

/** For a Deployment whose configuration is in its image, where we cannot read it. */
export const EARLIEST_ANNOTATION = 'syncpipeline.dev/auto-offset-reset';

export const targetRefOf = (spec: Spec, group: string) =>
  spec.groups?.find(({ name }) => name === group)?.scaleTargetRef;

/** Why partitions must not be added to the topics that the user's own Deployment reads. */
export function targetFaults(pipeline: Pipeline, observation: Observation, group: string): Finding[] {
  const workload = observation.workloads.get(group);
  if (!workload?.target) return [];
  const faults: Finding[] = [];
  if (!workload.target.declaresEarliest)
    faults.push(
      finding(
        'TargetNotEarliest',
        'warning',
        `Deployment ${workload.name} does not declare auto_offset_reset => "earliest", so it would lose the first ` +
          `records of a new partition, and none is added. Set it in the kafka input; if that is not in a mounted ` +
          `ConfigMap, also annotate the Deployment with ${EARLIEST_ANNOTATION}: earliest.`,
      ),
    );
  const groupId = groupIdOf(pipeline.spec.logstash.groupId, group);
  const ignored = settled(observation, workload) && disobedience(workload, observation.groups.get(group), groupId);
  if (ignored)
    faults.push(
      finding(
        'TargetIgnoresEnv',
        'warning',
        `The pods of Deployment ${workload.name} ${ignored}, so no partition is added. Its kafka input needs ` +
          `topics => "[\${${TARGET_ENV.topics}}]", group_id => "\${${TARGET_ENV.groupId}}" and ` +
          `consumer_threads => "\${${TARGET_ENV.threads}}".`,
      ),
    );
  return faults;
}

/** Whether Kafka has shown that the pods of a user's Deployment read what its variables say. */
export function targetObeys(pipeline: Pipeline, observation: Observation, workload: Workload): boolean {
  const state = observation.groups.get(workload.group);
  const groupId = groupIdOf(pipeline.spec.logstash.groupId, workload.group);
  return (
    workload.replicas === 0 ||
    (settled(observation, workload) && state?.state === 'Stable' && !disobedience(workload, state, groupId))
  );
}

const settled = (observation: Observation, workload: Workload) =>
  workload.rolledOut &&
  workload.replicas > 0 &&
  workload.topics.length > 0 &&
  !observation.pods.some((pod) => pod.group === workload.group && pod.terminating);

function disobedience(workload: Workload, state: GroupState | undefined, groupId: string): string | undefined {
  if (!state || state.state === 'Empty') return `have not joined group ${groupId}`;
  if (state.state !== 'Stable') return undefined;
  const wanted = new Set(workload.topics);
  const odd = state.members.find(
    ({ subscription }) => subscription.length !== wanted.size || subscription.some((topic) => !wanted.has(topic)),
  );
  if (odd) return `read ${listOf(odd.subscription) || 'nothing'} instead of ${listOf(workload.topics)}`;
  const members = workload.replicas * workload.threadsPerPod;
  return state.members.length === members ? undefined : `run ${state.members.length} threads instead of ${members}`;
}
