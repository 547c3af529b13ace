import type { Pipeline } from '../../api/pipeline.js';
import { canalEndState } from '../canal/steps.js';
import type { Manifest } from '../objects.js';
import type { Observation } from '../observation.js';
import type { GroupPlan, Plan } from '../plan/types.js';
import { targetRefOf } from '../targets.js';
import type { Reader } from './config.js';
import { LOGSTASH } from './pod.js';
import { disruptionBudgetOf, targetOf, workloadOf } from './workloads.js';

export const readerOf = ({ name, topics, replicas, threadsPerPod }: GroupPlan): Reader => ({
  group: name,
  topics,
  replicas,
  threadsPerPod,
});

/** The Kubernetes objects once the plan is carried out. No Secret is among them. */
export function endState(pipeline: Pipeline, plan: Plan, observation: Observation): Manifest[] {
  const objects = plan.groups.flatMap((group) => {
    const ref = targetRefOf(pipeline.spec, group.name);
    const container = observation.workloads.get(group.name)?.target?.container ?? ref?.container ?? LOGSTASH;
    if (ref) return [targetOf(pipeline, readerOf(group), ref.name, container)];
    const { configMap, deployment } = workloadOf(pipeline, readerOf(group), observation);
    return [configMap, deployment];
  });
  objects.push(...canalEndState(pipeline, plan, observation));
  const ours = plan.groups.some(({ name }) => !targetRefOf(pipeline.spec, name));
  return ours ? [...objects, disruptionBudgetOf(pipeline)] : objects;
}
