import type { SecretRef } from '../../api/fields.js';

export interface EnvVar {
  name: string;
  value?: string;
  valueFrom?: object;
}

export interface Container {
  name: string;
  env?: EnvVar[];
  resources?: { requests?: Record<string, string | number>; limits?: Record<string, string | number> };
  [field: string]: unknown;
}

export interface PodTemplate {
  metadata: { labels: Record<string, string>; annotations?: Record<string, string> };
  spec: { containers: Container[]; initContainers?: Container[]; [field: string]: unknown };
}

/** With `CONTAINER_SECURITY`, what the restricted Pod Security Standard asks. Both images run as user 1000. */
export const POD_SECURITY = {
  runAsNonRoot: true,
  runAsUser: 1000,
  runAsGroup: 1000,
  fsGroup: 1000,
  seccompProfile: { type: 'RuntimeDefault' },
};
export const CONTAINER_SECURITY = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

export const secretEnv = (name: string, ref: SecretRef | undefined): EnvVar[] =>
  ref ? [{ name, valueFrom: { secretKeyRef: { name: ref.name, key: ref.key } } }] : [];

/** The bytes that Kubernetes gives a container, if its template says so in a form that we know. */
export function memoryOf({ resources }: Container): number | undefined {
  const quantity = String(resources?.limits?.['memory'] ?? resources?.requests?.['memory']);
  const [, number, prefix, binary] = /^([0-9.]+(?:e[0-9]+)?)(?:([kKMGT])(i)?)?$/.exec(quantity) ?? [];
  if (number === undefined) return undefined;
  return Number(number) * (binary ? 1024 : 1000) ** (prefix ? 'KMGT'.indexOf(prefix.toUpperCase()) + 1 : 0);
}
