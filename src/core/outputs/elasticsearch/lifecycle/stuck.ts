import { formatDuration } from '../../../../api/units.js';
import { type Finding, finding } from '../../../model/findings.js';
import type { LifecycleState } from './types.js';
import { countOf, namesOf } from './wording.js';

/** Moving shards to warm nodes may take hours, and ILM looks every ten minutes. */
const STUCK_AFTER = 6 * 3_600_000;

/** An index that has the policy still does not age while ILM waits in one step, as it does for a yellow index. */
export function stuckFindings({ progress = [] }: LifecycleState, now: number): Finding[] {
  const stuck = progress.filter(
    ({ step, since }) => step === 'ERROR' || (step !== 'complete' && now - since > STUCK_AFTER),
  );
  const [first] = stuck.toSorted((a, b) => a.since - b.since);
  if (!first) return [];
  const state =
    first.step === 'ERROR'
      ? 'has failed'
      : `has waited in the step ${namesOf([first.step])} for over ${formatDuration(STUCK_AFTER)}`;
  const index = namesOf([first.index]);
  const message =
    `ILM is stuck on ${countOf(stuck)}, which will not be deleted until that ends: ${index} ${state}. ` +
    `GET ${index}/_ilm/explain says why; often a shard has no node to go to.`;
  return [finding('LifecycleStuck', 'warning', message)];
}
