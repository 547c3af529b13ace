import { canalSteps } from './canal/steps.js';
import { finding } from './model/findings.js';
import type { Part, Steps } from './model/writes.js';
import { type Context, stall, type StepsInput } from './model/step-context.js';
import { isFirstStart } from './groups/first-start.js';
import { groupSteps } from './groups/index.js';
import { groupIdTaken } from './groups/ownership.js';
import { strangers } from './groups/takeover.js';
import { checkBrokerSize, topicSteps } from './topics/index.js';

/** The writes that are safe now on the way to the plan, and what the others wait for. */
export function steps(input: StepsInput): Steps {
  const all: Steps = { steps: [], pending: [], findings: [], wantsUncached: input.plan.wantsUncached };
  const whole = { ...input, out: all };
  if (!checkOwnership(whole) || !checkBrokerSize(whole)) return all;

  function run<T>(part: Part, decidePart: (context: Context) => T): T {
    const out: Steps = { steps: [], pending: [], findings: [], wantsUncached: false };
    const result = decidePart({ ...input, out });
    all.steps.push(...out.steps.map((step) => ({ ...step, part })));
    all.pending.push(...out.pending);
    all.findings.push(...out.findings);
    all.wantsUncached ||= out.wantsUncached;
    return result;
  }
  const mayGrow = !strangers(input) && !isFirstStart(input.observation);
  const created = run('topics', (context) => topicSteps(context, mayGrow));
  run('groups', (context) => groupSteps(context, created));
  run('canal', canalSteps);
  return all;
}

/** The Kafka cluster that the pipeline's pods have been reading, if it has any. */
export function recordedClusterId({ workloads, statusClusterId }: StepsInput['observation']): string | undefined {
  const reading = [...workloads.values()].filter(({ topics }) => topics.length > 0);
  return reading.length > 0 ? (reading.find(({ clusterId }) => clusterId)?.clusterId ?? statusClusterId) : undefined;
}

function checkOwnership(context: Context): boolean {
  const { observation, pipeline } = context;
  const recorded = recordedClusterId(observation);
  const taken = groupIdTaken(pipeline, observation);
  if (recorded && observation.clusterId && recorded !== observation.clusterId) {
    const message =
      `The brokers now belong to Kafka cluster ${observation.clusterId}, but the offsets are in ${recorded}, so nothing ` +
      `is changed. Correct kafka.bootstrapServers, or delete and re-create this SyncPipeline to start on the new cluster.`;
    stall(context, finding('ClusterChanged', 'error', message));
  } else if (taken) stall(context, taken);
  else return true;
  return false;
}
