import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Api } from '../api.js';
import type { Mount } from '../image.js';
import { dataOf, fieldOf } from './environment.js';

export interface Folders {
  /** Goes with the Pod. */
  pod: string;
  /** Holds a folder for each claim, by uid, so that a re-created claim is empty. */
  claims: string;
}

/** Fills a container's volumes with what their sources hold now. They are not refreshed while it runs. */
export async function mountsOf(api: Api, pod, container, folders: Folders) {
  const mounts: Mount[] = [];
  for (const { name, mountPath, subPath = '', readOnly } of container.volumeMounts ?? []) {
    const volume = pod.spec.volumes.find((candidate) => candidate.name === name);
    const folder = volume.persistentVolumeClaim
      ? await bindClaim(api, volume.persistentVolumeClaim.claimName, folders.claims)
      : join(folders.pod, 'volumes', name);
    mkdirSync(folder, { recursive: true });
    const sources = sourcesOf(volume);
    for (const source of sources) {
      for (const [path, content] of await filesOf(api, pod, source)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content, { mode: 0o755 });
      }
    }
    const hostPath = join(folder, subPath);
    if (!existsSync(hostPath)) mkdirSync(hostPath, { recursive: true });
    mounts.push({ hostPath, mountPath, readOnly: readOnly || sources.length > 0 });
  }
  return mounts;
}

async function bindClaim(api: Api, name: string, claims: string) {
  const claim = await api.get('PersistentVolumeClaim', name);
  if (!claim) throw new Error(`persistentvolumeclaim "${name}" not found`);
  if (claim.status.phase !== 'Bound') {
    await api.patch('PersistentVolumeClaim', `${name}/status`, { status: { phase: 'Bound' } });
  }
  return join(claims, claim.metadata.uid);
}

function sourcesOf(volume) {
  if (volume.projected) return volume.projected.sources;
  if (volume.secret) return [{ secret: { ...volume.secret, name: volume.secret.secretName } }];
  if (volume.configMap || volume.downwardAPI) return [volume];
  if (volume.emptyDir || volume.persistentVolumeClaim) return [];
  throw new Error(`The pod runner cannot mount ${JSON.stringify(volume)}`);
}

async function filesOf(api: Api, pod, { configMap, secret, downwardAPI, serviceAccountToken }) {
  if (downwardAPI) return downwardAPI.items.map((item) => [item.path, fieldOf(pod, item.fieldRef.fieldPath)]);
  if (serviceAccountToken) {
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/serviceaccounts/${pod.spec.serviceAccountName}/token`;
    const { status } = await api.call('POST', path, { spec: { expirationSeconds: 86_400 } });
    return [[serviceAccountToken.path, status.token]];
  }
  const source = secret ?? configMap;
  const data = await dataOf(api, secret ? 'Secret' : 'ConfigMap', source);
  if (!source.items) return [...data];
  const missing = source.items.find(({ key }) => !data.has(key));
  if (missing && !source.optional) throw new Error(`"${source.name}" has no key ${missing.key}`);
  return source.items.filter(({ key }) => data.has(key)).map(({ key, path }) => [path, data.get(key)]);
}
