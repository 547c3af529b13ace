/** The parts of Kubernetes objects that we read or write, as plain JSON. */

export type Kind =
  | 'SyncPipeline'
  | 'Deployment'
  | 'ReplicaSet'
  | 'StatefulSet'
  | 'Pod'
  | 'ConfigMap'
  | 'Secret'
  | 'PersistentVolumeClaim'
  | 'PodDisruptionBudget'
  | 'Event'
  | 'Lease'
  | 'HorizontalPodAutoscaler'
  | 'ScaledObject'
  | 'KafkaTopic';

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  creationTimestamp?: string;
  deletionTimestamp?: string;
}

export interface KubeObject {
  apiVersion: string;
  kind: Kind;
  metadata: Metadata;
}

/** An object that we write, with whatever fields its kind has. */
export type Manifest = KubeObject & Record<string, unknown>;

/** Kubernetes takes 1 MiB in a ConfigMap. */
export const MOST_CONFIG_MAP_BYTES = 1_040_000;
