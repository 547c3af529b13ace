import type { Pipeline } from '../api/pipeline.js';
import { type Children, parseChild, type ParsedChild } from '../core/groups/children/own.js';
import { mountedConfigMaps, parseTarget, selectorText } from '../core/groups/children/target.js';
import type { LiveDeployment, LivePod, LiveReplicaSet } from '../core/pods/live.js';
import { LABELS, labelValue } from '../core/model/names.js';
import type { Kind } from '../core/model/objects.js';
import { MANAGED_BY } from '../core/model/metadata.js';
import type { Kube } from './kube/index.js';

export const OUR_CHILDREN = `${LABELS.managedBy}=${MANAGED_BY}`;

/** Each makes the next, so read in this order, a pod that is on its way shows in at least one of them. */
export const READER_KINDS: Kind[] = ['Deployment', 'ReplicaSet', 'Pod'];
export const CHILD_KINDS: Kind[] = [...READER_KINDS, 'ConfigMap', 'PodDisruptionBudget', 'StatefulSet'];

/** One pipeline's objects of these kinds, from the API server itself. */
export async function listChildren(kube: Kube, { metadata }: Pipeline, kinds: Kind[]): Promise<ParsedChild[]> {
  const labelSelector = `${OUR_CHILDREN},${LABELS.pipeline}=${labelValue(metadata.name)}`;
  const seen: ParsedChild[] = [];
  for (const kind of kinds)
    seen.push(...(await kube.list(kind, metadata.namespace, { labelSelector })).map(parseChild));
  return seen;
}

/** Adds the Deployments that `scaleTargetRef` names. They carry no label of ours, so no cache has them. */
export async function addTargets(kube: Kube, { metadata: { namespace }, spec }: Pipeline, children: Children) {
  for (const { name: group, scaleTargetRef: ref } of spec.groups ?? []) {
    const deployment = ref && (await kube.get<LiveDeployment>('Deployment', namespace, ref.name));
    if (!ref || !deployment) continue;
    const scope = { labelSelector: selectorText(deployment) };
    const replicaSets = await kube.list<LiveReplicaSet>('ReplicaSet', namespace, scope);
    const pods = await kube.list<LivePod>('Pod', namespace, scope);
    const configMaps = await Promise.all(
      mountedConfigMaps(deployment, ref).map((name) =>
        kube.get<{ data?: Record<string, string> }>('ConfigMap', namespace, name),
      ),
    );
    const files = configMaps.flatMap((configMap) => Object.values(configMap?.data ?? {}));
    const target = parseTarget(group, ref, { deployment, replicaSets, pods, files });
    if (!target) continue;
    children.workloads.set(group, target.workload);
    children.replicaSets.push(...target.replicaSets);
    children.pods.push(...target.pods);
  }
}
