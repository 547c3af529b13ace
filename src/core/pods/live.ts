import type { KubeObject } from '../model/objects.js';
import type { EnvVar } from './parts.js';

/** Workload objects as the API server returns them, as far as we read them. */

export interface LivePodSpec {
  containers: { name: string; env?: EnvVar[]; volumeMounts?: { name: string }[] }[];
  volumes?: { name: string; configMap?: { name: string } }[];
}

export interface LiveTemplate {
  metadata?: { annotations?: Record<string, string> };
  spec: LivePodSpec;
}

interface LiveCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface LiveReplicaSet extends KubeObject {
  spec: { replicas?: number; template: LiveTemplate };
  status?: { replicas?: number; observedGeneration?: number };
}

export interface LiveDeployment extends KubeObject {
  spec: {
    replicas?: number;
    paused?: boolean;
    selector: {
      matchLabels?: Record<string, string>;
      matchExpressions?: { key: string; operator: string; values?: string[] }[];
    };
    template: LiveTemplate;
  };
  status?: {
    replicas?: number;
    updatedReplicas?: number;
    readyReplicas?: number;
    observedGeneration?: number;
    conditions?: LiveCondition[];
  };
}

interface ContainerStatus {
  name: string;
  state?: { waiting?: { reason?: string }; terminated?: { exitCode: number; message?: string } };
  lastState?: { terminated?: { exitCode: number } };
}

export interface LivePod extends KubeObject {
  spec: LivePodSpec;
  status?: {
    phase?: string;
    podIP?: string;
    conditions?: LiveCondition[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}
