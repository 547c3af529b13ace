import type { LifecycleStatus } from '../../api/lifecycle.js';
import { finding } from '../../core/model/findings.js';
import { planLifecycle, policyNameOf } from '../../core/outputs/elasticsearch/lifecycle/plan.js';
import type { LifecycleResult } from '../../core/outputs/elasticsearch/lifecycle/types.js';
import { requestsOf } from '../../io/elasticsearch/act.js';
import type { Client } from '../../io/elasticsearch/client.js';
import { observeLifecycle } from '../../io/elasticsearch/observe.js';
import { describeFailure, type IndexTarget, type Writer } from './target.js';

const REASONS = {
  PutPolicy: 'PolicyWritten',
  PutTemplate: 'TemplateWritten',
  DeleteTemplate: 'TemplateRemoved',
  Attach: 'PolicyAttached',
  Detach: 'PolicyDetached',
};

/**
 * Brings the policy, the template and the indices to the spec; without a writer, only says what that takes. Never
 * rejects. `before` is the last status, which is all that remembers a removed lifecycle until it is retired.
 */
export async function reconcileLifecycle(
  client: Client,
  target: IndexTarget,
  writer?: Writer,
  before?: LifecycleStatus,
): Promise<LifecycleResult> {
  if (!target.pipeline.spec.elasticsearch?.lifecycle && !before) return { findings: [], pending: [] };
  try {
    const { status, findings, steps } = await converge(client, target, writer);
    return {
      status: status ?? (steps.length > 0 ? before : undefined),
      findings,
      pending: steps.map(({ text }) => text),
    };
  } catch (error) {
    const message = `The index lifecycle may not be in force, and is tried again: ${describeFailure(error)}.`;
    return { status: before, findings: [finding('LifecycleFailed', 'warning', message)], pending: [] };
  }
}

async function converge(client: Client, target: IndexTarget, writer?: Writer) {
  const name = policyNameOf(target.pipeline);
  const plan = async () => planLifecycle(target, await observeLifecycle(client, name), Date.now());
  const first = await plan();
  if (!writer || first.steps.length === 0) return first;
  for (const step of first.steps) {
    for (const request of requestsOf(client, name, step)) {
      if (!writer.mayWrite()) return first;
      await request();
    }
    await writer.tell([{ reason: REASONS[step.kind], message: step.text }]);
  }
  return plan();
}
