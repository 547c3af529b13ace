import { finding } from '../model/findings.js';
import type { TopicPlan } from '../sizing/plan/types.js';
import { CONFIG_COMPONENT } from '../logstash/config.js';
import { LOGSTASH } from '../logstash/pod.js';
import { CHECK_COMPONENT, renderDisruptionBudget } from '../logstash/workloads.js';
import { change } from '../model/changes.js';
import { type Context, ensure } from '../model/step-context.js';
import { firstStart, isFirstStart } from './first-start.js';
import { unreadFindings } from './obstacles.js';
import { readers } from './readers.js';
import { strangers, takeOver } from './takeover.js';

/** Brings the consumer groups and their pods to the plan. `created` are the topics that this pass creates. */
export function groupSteps(context: Context, created: TopicPlan[]): void {
  const { observation, pipeline, out } = context;
  const others = strangers(context);
  if (others && observation.workloads.size === 0) return prune(context, takeOver(context, others));
  if (isFirstStart(observation)) return firstStart(context, created);
  if (others) {
    const message = `Not ours: ${others}. Until they stop, no partition is added and no topic moves to or from their group.`;
    out.findings.push(finding('StrangersInGroup', 'warning', message));
  }
  const keep = readers(context);
  out.findings.push(...unreadFindings(context));
  if (keep.length > 0) {
    const budget = renderDisruptionBudget(pipeline);
    ensure(context, budget);
    keep.push(budget.metadata.name);
  }
  prune(context, keep);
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
