import type { Kind } from '../../core/model/objects.js';
import { KubeError } from './errors.js';

interface Resource {
  plural: string;
  /** The newest first. */
  apiVersions: [string, ...string[]];
  /** Its CRD may not be installed. */
  custom?: boolean;
}

export const RESOURCES: Record<Kind, Resource> = {
  SyncPipeline: { plural: 'syncpipelines', apiVersions: ['syncpipeline.dev/v1alpha1'], custom: true },
  Deployment: { plural: 'deployments', apiVersions: ['apps/v1'] },
  ReplicaSet: { plural: 'replicasets', apiVersions: ['apps/v1'] },
  StatefulSet: { plural: 'statefulsets', apiVersions: ['apps/v1'] },
  Pod: { plural: 'pods', apiVersions: ['v1'] },
  ConfigMap: { plural: 'configmaps', apiVersions: ['v1'] },
  Secret: { plural: 'secrets', apiVersions: ['v1'] },
  PersistentVolumeClaim: { plural: 'persistentvolumeclaims', apiVersions: ['v1'] },
  PodDisruptionBudget: { plural: 'poddisruptionbudgets', apiVersions: ['policy/v1'] },
  Event: { plural: 'events', apiVersions: ['v1'] },
  Lease: { plural: 'leases', apiVersions: ['coordination.k8s.io/v1'] },
  HorizontalPodAutoscaler: { plural: 'horizontalpodautoscalers', apiVersions: ['autoscaling/v2'] },
  ScaledObject: { plural: 'scaledobjects', apiVersions: ['keda.sh/v1alpha1'], custom: true },
  KafkaTopic: {
    plural: 'kafkatopics',
    apiVersions: ['kafka.strimzi.io/v1', 'kafka.strimzi.io/v1beta2'],
    custom: true,
  },
};

/** A name from a spec must not reach another path, such as the list of all Secrets. */
function segment(name: string) {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new KubeError(400, 'BadRequest', `"${name}" is not a Kubernetes name`);
  return encodeURIComponent(name);
}

export function collectionPath(kind: Kind, namespace?: string, apiVersion = RESOURCES[kind].apiVersions[0]) {
  const scope = namespace === undefined ? '' : `/namespaces/${segment(namespace)}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${RESOURCES[kind].plural}`;
}

export const objectPath = (kind: Kind, namespace: string, name: string, apiVersion?: string) =>
  `${collectionPath(kind, namespace, apiVersion)}/${segment(name)}`;
