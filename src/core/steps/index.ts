import { canalSteps } from '../canal/steps.js';
import { finding } from '../finding.js';
import { refusalFindings } from '../refusals.js';
import { CONFIG_COMPONENT } from '../render/config.js';
import { LOGSTASH } from '../render/pod.js';
import { CHECK_COMPONENT, disruptionBudgetOf } from '../render/workloads.js';
import type { Steps } from '../step.js';
import { change } from './changes.js';
import { type Context, ensure, stall, type StepsInput } from './context.js';
import { firstStart, isFirstStart } from './first-start.js';
import { unreadFindings } from './obstacles.js';
import { groupIdTaken } from './ownership.js';
import { readers } from './readers.js';
import { strangers, takeOver } from './takeover.js';
import {
  addPartitions,
  brokerTakesSize,
  createTopics,
  reportDeletedTopics,
  reportLeaderless,
  setConfigs,
} from './topics.js';

/** The writes that are safe now on the way to the plan, and what the others wait for. */
export function steps(input: StepsInput): Steps {
  const out: Steps = { steps: [], pending: [], findings: [], wantsThorough: input.plan.wantsThorough };
  const context: Context = { ...input, out };
  const { observation } = input;
  if (!isOursToRun(context) || !brokerTakesSize(context)) return out;

  reportDeletedTopics(context);
  reportLeaderless(context);
  out.findings.push(...refusalFindings(observation));
  const created = createTopics(context);
  setConfigs(context);
  const others = strangers(context);
  if (others && observation.workloads.size === 0) prune(context, takeOver(context, others));
  else if (isFirstStart(observation)) firstStart(context, created);
  else {
    if (others) {
      const message = `Not ours: ${others}. Until they stop, no partition is added and no topic moves to or from their group.`;
      out.findings.push(finding('StrangersInGroup', 'warning', message));
    } else addPartitions(context);
    const keep = readers(context);
    out.findings.push(...unreadFindings(context));
    if (keep.length > 0) {
      const budget = disruptionBudgetOf(input.pipeline);
      ensure(context, budget);
      keep.push(budget.metadata.name);
    }
    prune(context, keep);
  }
  canalSteps(context);
  return out;
}

/** The Kafka cluster that the pipeline's pods have been reading, if it has any. */
export function recordedClusterId({ workloads, statusClusterId }: StepsInput['observation']): string | undefined {
  const reading = [...workloads.values()].filter(({ topics }) => topics.length > 0);
  return reading.length > 0 ? (reading.find(({ clusterId }) => clusterId)?.clusterId ?? statusClusterId) : undefined;
}

function isOursToRun(context: Context): boolean {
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

const PRUNED = new Set<string | undefined>([LOGSTASH, CONFIG_COMPONENT, CHECK_COMPONENT]);

/** Removes our children that nothing needs any more. */
function prune({ observation, out }: Context, keep: string[]): void {
  for (const { kind, name, uid, component, inUse } of observation.children) {
    if (!PRUNED.has(component) || inUse || keep.includes(name)) continue;
    const changes = kind === 'Deployment' ? [change('GroupRemoved', `${name}: removed; its offsets stay`)] : [];
    out.steps.push({ action: 'delete', kind, name, uid, changes });
  }
}
