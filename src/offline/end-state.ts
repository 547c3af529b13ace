import type { Pipeline } from '../api/pipeline.js';
import { canalEndState } from '../core/canal/steps.js';
import type { Manifest } from '../core/model/objects.js';
import type { Observation } from '../core/model/observation.js';
import type { GroupPlan, Plan } from '../core/sizing/plan/types.js';
import { targetRefOf } from '../core/model/targets.js';
import type { Reader } from '../core/logstash/config.js';
import { LOGSTASH } from '../core/logstash/pod.js';
import { renderDisruptionBudget, targetOf, renderWorkload } from '../core/logstash/workloads.js';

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
    const { configMap, deployment } = renderWorkload(pipeline, readerOf(group), observation);
    return [configMap, deployment];
  });
  objects.push(...canalEndState(pipeline, plan, observation));
  const ours = plan.groups.some(({ name }) => !targetRefOf(pipeline.spec, name));
  return ours ? [...objects, renderDisruptionBudget(pipeline)] : objects;
}
