import type { Pipeline } from '../../../../api/pipeline.js';
import { type Finding, finding } from '../../../model/findings.js';
import { policyNameOf } from './plan.js';
import type { Policy, Template } from './types.js';
import { describePhases, namesOf } from './wording.js';

/**
 * Our policies that still move or delete indices, and our templates, that no pipeline asks for. With a `namespace`,
 * `pipelines` need hold only those of it.
 */
export function leftoverFindings(
  { policies, templates }: { policies: Map<string, Policy>; templates: Template[] },
  pipelines: Pipeline[],
  namespace?: string,
): Finding[] {
  const wanted = new Set(pipelines.filter(({ spec }) => spec.elasticsearch?.lifecycle).map(policyNameOf));
  const ourTemplates = new Set(templates.filter(({ ours }) => ours).map(({ name }) => name));
  const prefix = `syncpipeline.${namespace ? `${namespace}.` : ''}`;
  return [...policies].flatMap(([name, { ours, phases, usedBy }]) => {
    if (!ours || wanted.has(name) || !name.startsWith(prefix)) return [];
    const acts = usedBy.length > 0 && (phases.warmAfter ?? phases.deleteAfter) !== undefined;
    if (!acts && !ourTemplates.has(name)) return [];
    const shown = namesOf([name]);
    const message =
      `No SyncPipeline in this Kubernetes cluster asks for the policy ${shown} (${describePhases(phases)}), but it is on ` +
      `${usedBy.length} of the indices${ourTemplates.has(name) ? ', and its template gives it to new ones' : ''}. ` +
      `To stop it, send ${ourTemplates.has(name) ? `DELETE _index_template/${shown} and ` : ''}PUT _ilm/policy/${shown} {"policy":{"phases":{}}}`;
    return finding('LifecycleLeftBehind', 'warning', message);
  });
}
