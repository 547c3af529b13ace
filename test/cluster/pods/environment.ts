import type { Api } from '../api.js';

/** The keys of a ConfigMap or Secret. A missing one is an error, unless the reference is optional. */
export async function dataOf(api: Api, kind: 'ConfigMap' | 'Secret', { name, optional }) {
  const object = await api.get(kind, name);
  if (!object && !optional) throw new Error(`${kind.toLowerCase()} "${name}" not found`);
  const decode = (data, encoding) =>
    Object.entries<string>(data ?? {}).map(([key, value]) => [key, Buffer.from(value, encoding)] as const);
  return new Map([
    ...decode(object?.data, kind === 'Secret' ? 'base64' : 'utf8'),
    ...decode(object?.binaryData, 'base64'),
  ]);
}

/** A downward API field, such as `status.podIP` or `metadata.labels['app']`. */
export function fieldOf(pod, fieldPath: string): string {
  const [, path, key] = /^([\w.]+)(?:\['(.*)'\])?$/.exec(fieldPath);
  const value = path.split('.').reduce((object, field) => object?.[field], pod);
  return (key === undefined ? value : value?.[key]) ?? '';
}

/** Kubernetes' own expansion: `$(NAME)` when defined, and `$$` for a dollar. */
export const expand = (text: string, env: Record<string, string>) =>
  text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (name === undefined ? '$' : (env[name] ?? whole)));

export async function environmentOf(api: Api, pod, container) {
  const env: Record<string, string> = {};
  for (const { prefix = '', configMapRef, secretRef } of container.envFrom ?? []) {
    const data = await dataOf(api, secretRef ? 'Secret' : 'ConfigMap', secretRef ?? configMapRef);
    for (const [key, value] of data) env[prefix + key] = value.toString();
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const resolved = valueFrom ? await valueOf(api, pod, valueFrom) : expand(value, env);
    if (resolved !== undefined) env[name] = resolved;
  }
  return env;
}

async function valueOf(api: Api, pod, source) {
  if (source.fieldRef) return fieldOf(pod, source.fieldRef.fieldPath);
  const reference = source.secretKeyRef ?? source.configMapKeyRef;
  if (!reference) throw new Error(`The pod runner has no ${Object.keys(source)}`);
  const kind = source.secretKeyRef ? 'Secret' : 'ConfigMap';
  const value = (await dataOf(api, kind, reference)).get(reference.key);
  if (value || reference.optional) return value?.toString();
  throw new Error(`couldn't find key ${reference.key} in ${kind} ${pod.metadata.namespace}/${reference.name}`);
}
